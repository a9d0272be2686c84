"""Maps as PNG."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ._wording import number

# From dark to light, so that the order survives grey print and colour blindness.
_RAMP = np.array([(20, 24, 82), (31, 102, 173), (46, 168, 150), (176, 214, 84), (255, 244, 170)])
_MASKED = 255


def write_picture(path: Path, values: NDArray[Any], whole_range: bool) -> tuple[float, float]:
    """Returns the values at the ends of the scale. NaN is transparent.

    Unless it has the `whole_range`, the scale leaves out the outer 1% at each end.
    """
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [1, 99]) if len(finite) else (0, 1)
    if len(finite) and (whole_range or low == high):
        low, high = finite.min(), finite.max()
    if np.isin(finite, (0, 1)).all():
        low, high = 0, 1
    shades = np.interp(values, [low, high], [0, _MASKED - 1]).round()
    image = Image.fromarray(np.where(np.isnan(values), _MASKED, shades).astype(np.uint8))
    places = np.linspace(0, len(_RAMP) - 1, _MASKED)
    colours = [np.interp(places, np.arange(len(_RAMP)), part) for part in _RAMP.T]
    image.putpalette(np.column_stack(colours).astype(np.uint8).tobytes() + bytes(3))
    info = PngInfo()
    info.add_text("Description", f"From {number(low)} (dark) to {number(high)} (light)")
    image.save(path, "PNG", transparency=_MASKED, pnginfo=info)
    return float(low), float(high)
