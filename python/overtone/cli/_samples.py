"""The rows of a table that a command works on."""

import argparse
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import overtone as ot

from .._arrays import Flags, Floats
from .._targets import holds_labels, present
from ..report._wording import counted
from ._console import in_flags, remark

if TYPE_CHECKING:
    from ..io import Dataset

_FEWEST_VALUES = 5
_POSITION = re.compile(r"sample (\d+), column \d+ \(counting from 0\)")


@dataclass(frozen=True, eq=False)
class Samples:
    """Spectra that have a reference value. The API takes it in place of a Dataset."""

    X: Floats
    wavelengths: Floats | None
    channel_names: list[str]
    axis_unit: str | None
    signal: str | None
    ids: list[str]
    rows: list[int]
    lines: list[int] | None
    target: str
    y: NDArray[Any]
    groups: list[str] | None
    path: Path
    files: list[Path]  # that one, and any that was joined to it
    axis: str
    without_target: int
    notes: list[str]

    @property
    def classes(self) -> bool:
        return self.y.dtype.kind == "U"

    @property
    def description(self) -> str:
        return f"{counted(len(self.ids), 'sample')} of {self.path.name}: {self.axis}"

    def line(self, row: int) -> int | None:
        return self.lines[row] if self.lines else None

    def source(self, checksums: Mapping[Path, str]) -> dict[str, Any]:
        """Where they came from, for a JSON document."""
        return {
            "file": str(self.path),
            "sha256": checksums.get(self.path),
            "n_samples": len(self.ids),
            "n_channels": self.X.shape[1],
            "axis": self.axis,
            "rows_without_target": self.without_target,
        }


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def checksums_of(paths: Sequence[Path]) -> dict[Path, str]:
    # A pipe cannot be read a second time.
    return {path: _sha256(path) for path in dict.fromkeys(paths) if path.is_file()}


def read_table(
    path: str, args: argparse.Namespace, *, part: str | None = None, references: str | None = None
) -> "Dataset":
    """`part` takes the place of --part. An empty `references` leaves out --references-part too."""
    return ot.read(
        path,
        separator=args.separator,
        decimal=args.decimal,
        encoding=args.encoding,
        id_column=args.id_column,
        channels=args.channels,
        drop_incomplete=args.drop_incomplete,
        layout=args.layout,
        part=part or args.part,
        references=references or None,
        references_part=None if references == "" else getattr(args, "references_part", None),
    )


def remark_on_reading(data: "Dataset", notes: Sequence[str] | None = None) -> None:
    count = counted(len(data.ids), "spectrum", "spectra")
    remark(f"Read {count} of {data.path.name}: {data.describe_axis()}")
    for note in data.notes if notes is None else notes:
        remark(f"Note: {in_flags(note)}")


def holds_classes(data: "Dataset", target: str) -> bool:
    """Whether the column holds words, other than those for a missing value, and no number."""
    try:
        data.reference(target)
    except ot.ReadError:
        return holds_labels(data._column(target)[1])
    return False


def _classes(data: "Dataset", target: str) -> NDArray[Any]:
    """A mark for a missing value becomes empty. A minus sign is a class beside a plus sign."""
    from ..io._cells import MISSING

    labels = data.labels(target, allow_empty=True)
    marks = MISSING - {"-"} if "+" in labels else MISSING
    return np.array(["" if label.casefold() in marks else label for label in labels])


def _on_zeros(y: Floats, target: str) -> list[str]:
    others = y[y != 0]
    if len(others) == len(y) or len(set(others)) < _FEWEST_VALUES or others.min() <= np.ptp(others):
        return []
    return [
        f"{target} is exactly 0 in {counted(len(y) - len(others), 'row')}, far from its other "
        "values. If that means missing, leave those cells empty."
    ]


def samples_of(
    data: "Dataset",
    target: str,
    groups: list[str] | None = None,
    rows: Flags | None = None,
    *,
    classes: bool = False,
) -> Samples:
    """Those of `rows`, or of all the rows, that have a value for the target."""
    y = _classes(data, target) if classes else data.reference(target)
    target = data._column(target)[0]
    wanted = np.ones(len(y), dtype=bool) if rows is None else rows
    keep = wanted & present(y)
    if not keep.any():
        raise ValueError(f"{data.path}: the column {target!r} has no values")
    notes = [in_flags(note) for note in data.notes]
    if missing := int(wanted.sum() - keep.sum()):
        notes.append(f"Left out {missing} of {wanted.sum()} rows that have no value for {target}.")
    if not classes:
        notes += _on_zeros(y[keep], target)
    return Samples(
        X=data.X if keep.all() else data.X[keep],
        wavelengths=data.wavelengths,
        channel_names=data.channel_names,
        axis_unit=data.axis_unit,
        ids=list(compress(data.ids, keep)),
        signal=data.signal,
        rows=np.flatnonzero(keep).tolist(),
        lines=data._lines and list(compress(data._lines, keep)),
        target=target,
        y=y[keep],
        groups=None if groups is None else list(compress(groups, keep)),
        path=data.path,
        files=list(dict.fromkeys([data.path, *(own.path for own in data._origins.values())])),
        axis=data.describe_axis(),
        without_target=missing,
        notes=notes,
    )


@contextmanager
def blaming(source: "Samples | Dataset") -> Iterator[None]:
    """Makes a refusal name the file and the sample, whose position the library only counts."""
    try:
        yield
    except ValueError as error:
        message = _POSITION.sub(lambda at: f"sample {source.ids[int(at[1])]!r}", str(error))
        # What the reader assumed, such as a mistyped header being no channel, may be the cause.
        message = ". Note: ".join([message, *(note.rstrip(".") for note in source.notes)])
        raise ValueError(f"{source.path}: {message}") from None
