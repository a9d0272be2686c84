"""A folder of files as one set of spectra."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ._errors import ReadError, listing, naming, option, quote
from ._files import read_file
from ._formats import envi_header, format_of
from ._parts import MOST_MEMBERS, MOST_VALUES, at_most
from ._request import Request
from ._spectra import Spectra
from ._tables import stem_of

_HIDDEN = re.compile(r"\.|~\$|thumbs\.db$|desktop\.ini$", re.IGNORECASE)


def read_folder(folder: Path, request: Request, references: Path | None) -> tuple[str, Spectra]:
    """The files' format, and their spectra in the order of their names."""
    paths = [path for path in folder.iterdir() if not _HIDDEN.match(path.name)]
    at_most(len(paths), MOST_MEMBERS, "files")
    paths = [p for p in paths if not (references and p.resolve() == references.resolve())]
    files = sorted((p for p in paths if p.is_file() and not envi_header(p)), key=_natural)
    # A text export beside the instrument's own file is the same spectrum again.
    originals = {name for p in files if format_of(p) for name in (p.stem, p.name)}
    skipped = [p.name for p in paths if p.is_dir()]
    members: dict[Path, Spectra] = {}
    failures: dict[Path, ReadError] = {}
    formats, values = Counter[str](), 0
    for path in files:
        if path.stem in originals and not format_of(path):
            skipped.append(path.name)
            continue
        try:
            with naming(path.name):
                name, members[path] = read_file(
                    path, replace(request, id_column=None, channels=None)
                )
        except ReadError as error:
            failures[path] = error
            continue
        formats[name] += 1
        at_most(values := values + members[path].X.size, MOST_VALUES, "values or more")

    endings = {_ending(path) for path in members}
    for path, failure in failures.items():
        if not members or _ending(path) in endings or format_of(path):
            raise ReadError(
                f"{failure}. If that file holds no spectra, move it away or give it as "
                f"{option('references')}"
            )
    if not members:
        raise ReadError("the folder holds no files; those in folders within it are not read")
    found = _stacked(members)
    if skipped := sorted(skipped + [path.name for path in failures]):
        found.notes.append(f"Skipped, as no spectra or a copy of some: {listing(skipped, 10)}.")
    return f"folder of {' and '.join(formats)}", found


def _natural(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]{1,18})", path.name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _ending(path: Path) -> str:
    return "0" if path.suffix[1:].isdecimal() else path.suffix.lower()


def _check_alike(first: Spectra, other: Spectra, names: str) -> None:
    a, b = first.wavelengths, other.wavelengths
    same = first.X.shape[1] == other.X.shape[1] and (a is None) == (b is None)
    if same and a is not None and b is not None:
        # Writers round an axis differently from one file to the next.
        same = bool(np.abs(a - b).max() <= (1e-3 * np.abs(np.diff(a)).min() if len(a) > 1 else 0))
    if not same:
        raise ReadError(f"it is not a set of spectra on one axis: the axes of {names} differ")


def _stacked(members: dict[Path, Spectra]) -> Spectra:
    start, first = next(iter(members.items()))
    ids: list[str] = []
    files: list[str] = []
    for path, own in members.items():
        _check_alike(first, own, f"{quote(start.name)} and {quote(path.name)}")
        numbered = [f"{stem_of(path)} {row + 1}" for row in range(len(own.X))]
        named = own.ids if own.layout != "rows" or own.id_name else None
        single = len(own.X) == 1 and not (own.layout == "rows" and named)
        ids += [stem_of(path)] if single else named or numbered
        files += [path.name] * len(own.X)
    every = members.values()
    stated = {}
    for name, words in ("axis_unit", "units"), ("signal", "signals"), ("decimal", "decimal marks"):
        relevant = [own for own in every if name != "decimal" or own.columns]
        stated[name] = kinds = sorted({getattr(own, name) for own in relevant} - {None})
        if len(kinds) > 1:
            raise ReadError(f"the files differ in their {words}: {listing(kinds)}")
    names = dict.fromkeys(name for own in every for name in own.columns if name != own.id_name)
    columns = {
        name: [text for own in every for text in own.columns.get(name, [""] * len(own.X))]
        for name in names
    }
    said = Counter(note for own in every for note in own.notes)
    notes = [note for note, count in said.items() if count == len(members)]
    for path, own in members.items():
        notes += [f"{path.name}: {note}" for note in own.notes if said[note] < len(members)]
    return replace(
        first,
        X=np.concatenate([own.X for own in every]),
        axis_unit=next(iter(stated["axis_unit"]), None),
        signal=next(iter(stated["signal"]), None),
        decimal=next(iter(stated["decimal"]), "."),
        ids=ids,
        columns={"file": files} | columns,
        notes=notes,
        id_name=None,
        lines=None,
        layout=None,
    )
