"""What the reader of an instrument's or a program's own format hands back."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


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
    # Other facts about each spectrum, n cells to a name; numbers have a decimal point.
    columns: dict[str, list[str]] = field(default_factory=dict)
    # For values without an axis whose columns have names, as reference values do.
    channel_names: list[str] | None = None
    # The block or variable that was read, and all that could be, if the file has a choice.
    part: str | None = None
    parts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
