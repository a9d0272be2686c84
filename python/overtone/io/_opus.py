"""Bruker OPUS files: a directory of blocks, in which each block of values has one of parameters."""

import math
import struct
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ._errors import ReadError, option, quote
from ._formats import OPUS_MAGIC
from ._parts import MOST_VALUES, at_most, choose, contents, cut_short, menu, undecided
from ._spectra import Spectra

_MOST_BLOCKS = 10_000
_MOST_PARAMETERS = 1_000
# Bits of a block's type word.
_PARAMETERS, _OF_VALUES, _OF_SAMPLE, _AS_MEASURED = 0x3F0, 0x10, 0xA0, 0x40000000
_REFERENCE, _SERIES, _COMPACT = 2, 2, 4
_STAGES = {1: "single channel", 2: "interferogram", 3: "phase", 7: "trace", 22: "match"}
_RESULTS = {
    4: "absorbance", 5: "transmittance", 6: "kubelka-munk", 10: "raman", 11: "emission",
    12: "reflectance", 14: "power", 15: "log reflectance", 16: "atr", 17: "photoacoustic",
    18: "calculated transmittance", 19: "calculated absorbance",
}  # fmt: skip
_UNITS = {"WN": "cm-1", "MI": "µm", "NM": "nm", "MIN": "min", "SEC": "s"}

_Parameters = dict[str, float | str]


class _Block(NamedTuple):
    word: int
    data: memoryview
    stated: _Parameters

    @property
    def kind(self) -> int:
        return self.word >> 10 & 31

    @property
    def form(self) -> int:
        return self.word >> 19 & 7

    @property
    def is_reference(self) -> bool:
        return self.word >> 2 & 3 == _REFERENCE

    @property
    def signal(self) -> str:
        name = (_STAGES | _RESULTS).get(self.kind, f"type {self.kind}")
        return name + " derivative" * bool(self.word >> 17 & 3)

    @property
    def name(self) -> str:
        words = [self.signal]
        if self.kind <= 3 or self.is_reference:
            side = "reference" if self.is_reference else "sample"
            words = [side] if self.signal == _STAGES[1] else [side, self.signal]
        words += {1: ["real"], 2: ["imaginary"]}.get(self.word & 3, [])
        words += [f"channel {channel + 1}"] if (channel := self.word >> 15 & 3) else []
        words += ["series"] if self.form == _SERIES else []
        return "-".join(words).replace(" ", "-")

    @property
    def unit(self) -> str | None:
        return _UNITS.get(str(self.stated.get("DXU")))

    def number(self, name: str, otherwise: float | None = None) -> float:
        value = self.stated.get(name, otherwise)
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise cut_short(f"block {quote(self.name)} has no usable parameter {name}")
        return value

    def values(self) -> Floats:
        if self.form:
            layout = "a series of spectra" if self.form == _SERIES else "stored in compact form"
            raise ReadError(
                f"block {quote(self.name)} is {layout}, which is not read; extract single "
                "spectra in OPUS, or export it as SPC or JCAMP-DX"
            )
        points, held = int(self.number("NPT")), len(self.data) // 4
        at_most(points, MOST_VALUES, "values")
        if not 0 < points <= held:
            raise cut_short(f"block {quote(self.name)} declares {points:,} points and has {held:,}")
        kind = {1.0: "<f4", 2.0: "<i4"}.get(self.number("DPF", 1))
        if kind is None:
            raise ReadError(f"block {quote(self.name)} has an unknown number format (DPF)")
        stored: Floats = np.frombuffer(self.data, kind, points).astype(float)
        return stored * self.number("CSF", 1)


def read(path: Path, part: str | None, encoding: str) -> Spectra:
    entries = _directory(contents(path))
    blocks = _blocks(entries, encoding)
    parts = {name: f"{block.stated.get('NPT', 'unknown')} points" for name, block in blocks.items()}
    name = _default(blocks, parts) if part is None else choose(part, parts)
    block = blocks[name]
    values = block.values()
    axis = np.linspace(block.number("FXV"), block.number("LXV"), len(values))
    if not np.isfinite(axis).all():
        raise cut_short("the axis is not finite")

    notes = []
    if part is None:
        note = f"Read block {quote(name)} ({block.signal}), with the axis in "
        note += f"{block.unit or block.stated.get('DXU', 'no stated unit')}."
        if others := {other: text for other, text in parts.items() if other != name}:
            note += f" {option('part')} chooses another: {menu(others)}."
        notes.append(note)
    about = [data for word, data in entries if word & 0xFFFFF0 == _OF_SAMPLE]
    sample = str(_parameters(about[-1], encoding).get("SNM", "")) if about else ""
    return Spectra(
        values[None],
        axis,
        block.unit,
        block.signal,
        ids=[sample] if sample else None,
        part=name,
        parts=list(parts),
        notes=notes,
    )


def _directory(data: bytes) -> list[tuple[int, memoryview]]:
    if not data.startswith(OPUS_MAGIC) or len(data) < 24:
        raise ReadError("it does not start as an OPUS file does")
    start, count = struct.unpack_from("<I4xI", data, 12)
    at_most(count, _MOST_BLOCKS, "blocks")
    if start + 12 * count > len(data):
        raise cut_short("its directory runs past its end")
    entries = []
    for word, length, place in struct.iter_unpack("<III", data[start : start + 12 * count]):
        if word and place + 4 * length > len(data):
            raise cut_short(f"the block at byte {place:,} runs past its end")
        entries.append((word, memoryview(data)[place : place + 4 * length]))
    return entries


def _parameters(data: memoryview, encoding: str) -> _Parameters:
    found: _Parameters = {}
    place = 0
    for _ in range(_MOST_PARAMETERS):
        if place + 8 > len(data) or bytes(data[place : place + 3]) == b"END":
            return found
        key, kind, length = struct.unpack_from("<3sxHH", data, place)
        raw = bytes(data[place + 8 : place + 8 + min(2 * length, 256)])
        place += 8 + 2 * length
        layout = {0: "<i", 1: "<d"}.get(kind)
        if place > len(data) or (layout and len(raw) < struct.calcsize(layout)):
            raise cut_short("a parameter is incomplete")
        found[key.decode("latin-1")] = (
            struct.unpack_from(layout, raw)[0]
            if layout
            else raw.partition(b"\0")[0].decode(encoding, errors="replace").strip()
        )
    raise ReadError(f"a block has more than {_MOST_PARAMETERS:,} parameters, which is the limit")


def _blocks(entries: list[tuple[int, memoryview]], encoding: str) -> dict[str, _Block]:
    """The blocks of values by name. Blocks of one type meet their parameters in file order."""
    described = defaultdict(list)
    for word, data in entries:
        if word & _PARAMETERS == _OF_VALUES:
            described[word ^ _OF_VALUES].append(data)
    blocks = []
    for word, data in entries:
        block = _Block(word, data, {})
        if word & 15 and not word & _PARAMETERS and block.form in (0, _SERIES, _COMPACT):
            if described[word]:
                block.stated.update(_parameters(described[word].pop(0), encoding))
            blocks.append(block)

    treated = {block.name for block in blocks if not block.word & _AS_MEASURED}
    seen: Counter[str] = Counter()
    named = {}
    for block in blocks:
        name = block.name + "-raw" * bool(block.word & _AS_MEASURED and block.name in treated)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name}-{seen[name]}"] = block
    return named


def _default(blocks: dict[str, _Block], parts: dict[str, str]) -> str:
    """The sample's final result; failing any, its single channel."""
    if not blocks:
        raise ReadError("it holds no spectrum")
    own = {name: b for name, b in blocks.items() if not b.is_reference and "-raw" not in name}
    choices = (
        [name for name, block in own.items() if block.signal == "absorbance"]
        or [name for name, block in own.items() if block.kind in _RESULTS]
        or [name for name, block in own.items() if block.kind == 1]
        or list(blocks)
    )
    if len(choices) > 1:
        raise undecided(parts)
    return choices[0]
