"""What the reader of any format hands back."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ._errors import ReadError, listing


@dataclass(frozen=True, eq=False)
class Spectra:
    """n spectra on one axis, in file order. A value that the file marks as missing is NaN."""

    X: NDArray[np.float64]  # (n, p), C-contiguous
    wavelengths: NDArray[np.float64] | None = None  # (p,)
    axis_unit: str | None = None
    # In lower case, such as "absorbance", if the file says.
    signal: str | None = None
    # None if the file does not name its spectra.
    ids: list[str] | None = None
    # Other facts about each spectrum, n cells to a name.
    columns: dict[str, list[str]] = field(default_factory=dict)
    # The headers of the channels, if the file has any.
    channel_names: list[str] | None = None
    # The block or variable that was read, and all that could be, if the file has a choice.
    part: str | None = None
    parts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The column that holds the ids.
    id_name: str | None = None
    # Where each spectrum starts, if it is a row of text.
    lines: list[int] | None = None
    # The mark of the numbers in `columns`.
    decimal: str = "."
    # "rows" or "columns" for a table.
    layout: str | None = None


def left_out(dropped: list[str], kept: int) -> list[str]:
    """The note on incomplete spectra, of which not all may be."""
    if not kept:
        raise ReadError(f"all {len(dropped)} spectra have a missing or non-numeric cell")
    note = (
        f"Left out {len(dropped)} of {len(dropped) + kept} rows for a missing or non-numeric cell "
        f"in the spectrum: {listing(dropped, 10)}."
    )
    return [note] if dropped else []
