"""What a sweep of a BLAS routine covers."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._native import core

SIZES = (32, 64, 128, 256, 512, 1024, 1280, 2048, 4096, 8192, 16384)
STRIDES = (4, 5, 32, 33, 255, 256)
PADDINGS = (0, 1, 8, 16, 32, 48, 64, 128)
SWEEPS = ("stride", "trans", "uplo", "lda", "diag", "layout")

# The options that each routine has, besides strides, layout and a leading dimension.
_OPTIONS = dict.fromkeys(
    ("asum", "axpy", "copy", "dot", "nrm2", "rot", "rotm", "scal", "swap", "iamax"), ""
) | {
    "gemv": "trans",
    "ger": "",
    "symv": "uplo",
    "syr": "uplo",
    "syr2": "uplo",
    "trmv": "trans uplo diag",
    "trsv": "trans uplo diag",
    "gemm": "trans",
    "gemmtr": "trans uplo",
    "symm": "uplo",
    "syrk": "trans uplo",
    "syr2k": "trans uplo",
    "trmm": "trans uplo diag",
    "trsm": "trans uplo diag",
}


class Routine(NamedTuple):
    stem: str
    dtype: str

    @property
    def arrays(self) -> list[str]:
        return [name for name in core.blas_arrays(self.stem) if name]

    @property
    def level(self) -> int:
        vectors = [name.islower() for name in self.arrays]
        return 1 if all(vectors) else 2 if any(vectors) else 3

    @property
    def written(self) -> list[str]:
        first, _, last = core.blas_arrays(self.stem)
        return [first, last] if self.stem in ("rot", "rotm", "swap") else [last] if last else []

    @property
    def triangle(self) -> str | None:
        """The array of which only a triangle counts."""
        if not self.has("uplo"):
            return None
        return self.written[0] if self.stem.startswith(("syr", "gemmtr")) else "A"

    def has(self, option: str) -> bool:
        return option in _OPTIONS.get(self.stem, "")


ROUTINES = {
    (f"i{letter}amax" if stem == "iamax" else letter + stem): Routine(stem, dtype)
    for stem in _OPTIONS
    for letter, dtype in (("s", "float32"), ("d", "float64"))
} | {"cscal": Routine("cscal", "complex64")}


@dataclass(frozen=True)
class Setting:
    """The defaults are those of the plain case, from which each sweep departs."""

    stride: int = 1
    trans: bool = False
    uplo: str = "lower"
    padding: int = 0
    diag: str = "non-unit"
    layout: str = "column-major"


def settings_of(routine: Routine, sweep: str) -> dict[str, Setting]:
    """By their labels. There are none if the routine lacks the option."""
    plain = Setting()

    def each(field: str, *values: Any) -> dict[str, Setting]:
        return {str(value): replace(plain, **{field: value}) for value in values}

    transposes = {"no": plain} | ({"yes": Setting(trans=True)} if routine.has("trans") else {})
    if sweep == "stride":
        return each("stride", 1, *STRIDES) if routine.level < 3 else {}
    if routine.level == 1:
        return {}
    if sweep == "lda":
        return {
            f"+{padding}{' T' * own.trans}": replace(own, padding=padding)
            for own in transposes.values()
            for padding in PADDINGS
        }
    if sweep == "layout":
        return each("layout", "column-major", "row-major")
    if sweep == "trans":
        return transposes if routine.has("trans") else {}
    words = ("lower", "upper") if sweep == "uplo" else ("non-unit", "unit")
    return each(sweep, *words) if routine.has(sweep) else {}
