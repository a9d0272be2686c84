"""JCAMP-DX: blocks of labelled records, alone, linked, in sequence or with NTUPLES pages."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ._cells import number
from ._errors import ReadError, quote
from ._jcamp_tables import MOST_POINTS, Mark, Table, ordinates, pairs
from ._parts import DEEPEST, MOST_MEMBERS, at_most, contents, cut_short, unit_in
from ._spectra import Spectra
from ._traces import Trace, gather

_MOST_BYTES = 1 << 30
_LONGEST_FIELD = 10_000
_RECORD = re.compile(r"^[ \t]*##([^=\n]*)=?", re.MULTILINE)
_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_LABELS = {
    "TITLE", "NPOINTS", "FIRSTX", "LASTX", "FIRSTY", "XFACTOR", "YFACTOR", "XUNITS", "YUNITS",
    "CONCENTRATIONS", "BLOCKS", "SYMBOL", "VARNAME", "VARDIM", "FIRST", "LAST", "FACTOR", "UNITS",
}  # fmt: skip
_EVEN = re.compile(r"\((\w)\+\+\((\w+)\.\.\2\)\)")
_PAIRS = re.compile(r"\((\w)(\w)(?:\.\.\1\2)?\)")
_CONCENTRATION = re.compile(r"\(\s*<?([^(),<>\s][^(),<>]{0,200})>?\s{0,20},([^(),]*)[,)]")
_SIGNALS = {
    "a": "absorbance",
    "abs": "absorbance",
    "log(1/r)": "absorbance",
    "t": "transmittance",
    "%t": "transmittance",
    "transmission": "transmittance",
    "%r": "reflectance",
    "arbitrary units": "",
}


class _Member(NamedTuple):
    fields: Mapping[str, str]
    form: str  # such as (X++(Y..Y))
    text: str
    line: int
    is_peaks: bool


@dataclass
class _Block:
    fields: dict[str, str] = field(default_factory=dict)
    page: dict[str, str] = field(default_factory=dict)
    children: int = 0
    has_table: bool = False


def read(path: Path, part: str | None, encoding: str) -> Spectra:
    text = contents(path, _MOST_BYTES).decode(encoding, errors="replace")
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not _RECORD.search(text):
        raise ReadError("it is not JCAMP-DX text: no line starts with ##")
    notes: list[str] = []
    members = _members(text, notes)
    if not members:
        raise ReadError("it holds no spectrum: there is no XYDATA, XYPOINTS or PEAK TABLE record")
    curves = [member for member in members if not member.is_peaks]
    if not curves:
        notes.append("This is a table of peaks, not a continuous spectrum.")
    elif len(curves) < len(members):
        notes.append(f"Tables of peaks were left out: {len(members) - len(curves)}.")
    doubts: dict[str, str] = {}
    traces = [_trace(member, doubts) for member in curves or members]
    if len({trace.name for trace in traces} - {""}) < len(traces):
        traces = [replace(trace, name=str(i)) for i, trace in enumerate(traces, 1)]
    spectra = gather(traces, part, notes)
    spectra.notes.extend(doubts.values())
    return spectra


def _records(text: str) -> Iterator[tuple[str, str, int]]:
    """Each label in its standard spelling, its value without comments, and its line."""
    line, counted = 1, 0
    match = _RECORD.search(text)
    while match:
        line += text.count("\n", counted, match.start())
        counted = match.start()
        following = _RECORD.search(text, match.end())
        value = text[match.end() : following.start() if following else None]
        yield re.sub(r"[\s/_-]", "", match[1]).upper(), re.sub(r"\$\$.*", "", value), line
        match = following


def _members(text: str, notes: list[str]) -> list[_Member]:
    members: list[_Member] = []
    blocks: list[_Block] = []  # those that are open, outermost first
    for label, value, line in _records(text):
        if label == "TITLE":
            at_most(len(blocks) + 1, DEEPEST, "levels of nested blocks")
            blocks.append(_Block())
        if not blocks:
            if label in _TABLES:
                raise ReadError(f"line {line}: the table is in no block; one opens with ##TITLE=")
            continue
        block = blocks[-1]
        if label == "END":
            declared = number(blocks.pop().fields.get("BLOCKS", ""))
            if declared and block.children < declared:
                notes.append(f"BLOCKS declares {declared:g} blocks; there are {block.children}.")
            if blocks:
                blocks[-1].children += 1
        elif label in _TABLES:
            at_most(len(members) + 1, MOST_MEMBERS, "tables")
            form, _, rows = value.partition("\n")
            form = "".join(form[:_LONGEST_FIELD].upper().split())
            fields = _page(block.fields, block.page, form) if label == "DATATABLE" else block.fields
            is_peaks = label == "PEAKTABLE" or form.endswith("PEAKS")
            members.append(_Member(fields, form, rows, line + 1, is_peaks))
            block.has_table = True
        elif label == "PAGE":
            block.page = {label: value[:_LONGEST_FIELD].strip()}
        else:
            if block.has_table and label in block.fields and not block.page:
                # Restated for a second table, so the first keeps its own.
                block.fields, block.has_table = dict(block.fields), False
            if label in _LABELS:
                (block.page or block.fields)[label] = value[:_LONGEST_FIELD].strip()
    if blocks:
        raise cut_short(f"block {quote(blocks[-1].fields['TITLE'])} has no ##END=")
    return members


def _page(block: dict[str, str], page: dict[str, str], form: str) -> Mapping[str, str]:
    """The fields of an NTUPLES page, under the labels that a simple block would use."""
    stated = ChainMap(page, block)
    symbols = [symbol.strip() for symbol in stated.get("SYMBOL", "").upper().split(",")]
    match = _EVEN.match(form) or _PAIRS.match(form)
    if not match or not set(match.groups()) <= set(symbols):
        raise ReadError(f"the table {quote(form)} does not pair two of the variables in SYMBOL")

    def entry(label: str, symbol: str) -> str:
        cells, place = stated.get(label, "").split(","), symbols.index(symbol)
        return cells[place].strip() if place < len(cells) else ""

    x, y = match.groups()
    return {
        "TITLE": f"{block['TITLE']} {page.get('PAGE', '')}".strip(),
        "NPOINTS": page.get("NPOINTS") or entry("VARDIM", y),
        "FIRSTX": entry("FIRST", x),
        "LASTX": entry("LAST", x),
        "XFACTOR": entry("FACTOR", x),
        "YFACTOR": entry("FACTOR", y),
        "XUNITS": entry("UNITS", x),
        # The real and the imaginary page share their units, and are not two samples.
        "YUNITS": entry("VARNAME" if {"R", "I"} <= set(symbols) else "UNITS", y),
    }


def _trace(member: _Member, doubts: dict[str, str]) -> Trace:
    fields = member.fields
    points = _stated(member, "NPOINTS")
    if points < 1 or not points.is_integer():
        raise ReadError(f"line {member.line - 1}: NPOINTS is {quote(fields['NPOINTS'])}")
    at_most(int(points), MOST_POINTS, "points in one spectrum")
    title, x_unit, signal = (
        " ".join(fields.get(label, "").split()) for label in ("TITLE", "XUNITS", "YUNITS")
    )
    amounts = _CONCENTRATION.findall(fields.get("CONCENTRATIONS", ""))
    return Trace(
        title,
        int(points),
        unit_in(x_unit) or x_unit.lower() or None,
        _SIGNALS.get(signal.lower(), signal.lower()) or None,
        partial(_load, member, Table(member.text, member.line, int(points)), doubts),
        title,
        {name.strip(): amount.strip() for name, amount in amounts},
    )


def _stated(member: _Member, label: str, otherwise: float | None = None) -> float:
    text = member.fields.get(label, "").partition("\n")[0].strip()
    value = number(text) if text else otherwise
    if value is None or (value == 0 and label.endswith("FACTOR")):
        got = f"got {quote(text)}" if text else "its block has none"
        raise ReadError(f"line {member.line - 1}: the table needs a usable {label}; {got}")
    return value


def _load(member: _Member, table: Table, doubts: dict[str, str]) -> tuple[Floats, Floats]:
    x_factor, y_factor = (_stated(member, label, 1.0) for label in ("XFACTOR", "YFACTOR"))
    if _PAIRS.match(member.form):
        x, y = pairs(table)
        x *= x_factor
    elif _EVEN.match(member.form):
        y, marks = ordinates(table)
        x = np.linspace(_stated(member, "FIRSTX"), _stated(member, "LASTX"), len(y))
        _check_marks(marks, x, x_factor, doubts)
    else:
        raise ReadError(
            f"line {member.line - 1}: tables of the form {quote(member.form)} are not read, "
            "only (X++(Y..Y)) and (XY..XY)"
        )
    y *= y_factor
    text = member.fields.get("FIRSTY", "")
    if (first := number(text)) is not None:
        slack = max(abs(y_factor), _last_digit(text), 1e-3 * np.fmax.reduce(np.abs(y)))
        if abs(first - y[0]) > slack:
            doubts.setdefault(
                "FIRSTY",
                f"The table at line {member.line} starts with {y[0]:.6g}, but FIRSTY says "
                f"{first:.6g}; the table and its YFACTOR were followed.",
            )
    return x, y


def _check_marks(marks: list[Mark], x: Floats, factor: float, doubts: dict[str, str]) -> None:
    """Each line opens with its own abscissa, which many writers round or place one point off."""
    span = abs(float(x[-1] - x[0]))
    slack = 1.5 * span / max(1, len(x) - 1)
    for mark in marks:
        if mark.point < len(x) and mark.text != "?":
            written, due = float(mark.text) * factor, float(x[mark.point])
            excess = abs(written - due) - slack
            if excess > 0 and (excess := excess - abs(factor) * _last_digit(mark.text)) > 0:
                doubt = f"{mark.line} opens at {written:.8g}, but FIRSTX and LASTX put it at "
                if excess > 0.01 * span:
                    raise ReadError(f"line {doubt}{due:.8g}; the axis is uneven or misstated")
                doubts.setdefault("X", f"Line {doubt}{due:.8g}; those were followed.")


def _last_digit(text: str) -> float:
    """What a unit in the last place of a written number is worth."""
    digits, _, exponent = text.lower().replace(",", ".").partition("e")
    return float(f"1e{exponent or 0}") * 0.1 ** len(digits.partition(".")[2])
