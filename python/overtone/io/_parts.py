"""What the readers of formats share: limits, the choice of a part, and the spelling of units."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ._errors import ReadError, option, quote

MOST_VALUES = 500_000_000
MOST_BYTES = 1 << 32
MOST_MEMBERS = 1_000_000
DEEPEST = 32

_MOST_LISTED = 12
_UNITS = {
    "cm-1": r"cm\^?\{?[-\u2212]1|cm⁻¹|1/cm|wave ?numbers?|wn",
    "nm": "nm|nanomet(?:er|re)s?",
    "µm": "[µμu]m|microns?|micromet(?:er|re)s?",
    "keV": "keV",
    "eV": "eV",
    "ppm": "ppm",
    "THz": "THz",
    "Hz": "Hz",
    "m/z": "m/z",
    "min": "min|minutes",
    "s": "seconds",
}
_SIGNALS = {
    "absorbance": r"\babs(orbance)?\b",
    "reflectance": r"\breflectance\b|% ?R\b",
    "transmittance": r"\btransmittance\b|% ?T\b",
}


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ReadError(f"it has {count:,} {what}; the limit is {limit:,}")


def contents(path: Path, limit: int = MOST_BYTES) -> bytes:
    at_most(path.stat().st_size, limit, "bytes")
    return path.read_bytes()


def cut_short(what: str) -> ReadError:
    return ReadError(f"the file is cut short or damaged: {what}")


def size_of(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape)) or "1"


def menu(parts: Mapping[str, str]) -> str:
    """Names, each with its description."""
    shown = (
        ", ".join(f"{quote(name)} ({parts[name]})" for name in list(parts)[:_MOST_LISTED])
        or "nothing"
    )
    return (
        shown if len(parts) <= _MOST_LISTED else f"{shown} and {len(parts) - _MOST_LISTED:,} more"
    )


def choose(part: str, parts: Mapping[str, str]) -> str:
    """The name that is meant: matched exactly, else ignoring case."""
    if part in parts:
        return part
    found = [name for name in parts if name.casefold() == part.casefold()]
    if len(found) != 1:
        verdict = "several parts" if found else "no part"
        raise ReadError(f"{option('part')} {quote(part)} matches {verdict}; it holds {menu(parts)}")
    return found[0]


def undecided(parts: Mapping[str, str]) -> ReadError:
    return ReadError(f"it holds {menu(parts)}; choose one with {option('part')}")


def no_parts(part: str | None) -> None:
    if part is not None:
        raise ReadError(f"it has no parts to choose from; leave out {option('part')}")


def unit_in(label: str) -> str | None:
    """The unit that a label such as 'Wavenumbers (cm-1)' names."""
    for unit, form in _UNITS.items():
        if re.search(rf"(?<![a-z])(?:{form})(?![a-z])", label, re.IGNORECASE):
            return unit
    return None


def signal_in(label: str) -> str | None:
    """What a label such as 'Absorbance (AU)' says that the values are."""
    found = (name for name, form in _SIGNALS.items() if re.search(form, label, re.IGNORECASE))
    return next(found, None)


def cell(value: object) -> str:
    """A number as the shortest text that gives it back; empty if it is missing."""
    text = str(value)
    return "" if text == "nan" else text.removesuffix(".0")
