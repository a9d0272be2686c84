"""Where a command's files go."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

_LONGEST_STEM = 50  # At four bytes a character, still within a file system's 255.


def file_stem(target: str) -> str:
    stem = re.sub(r"[^\w.-]+", "_", target)[:_LONGEST_STEM].strip("._-") or "model"
    # Windows keeps these names for devices, with any ending, and model files travel.
    return f"_{stem}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem) else stem


def plan_outputs(
    folder: Path, target: str, inputs: Sequence[Path], endings: Sequence[str] = (".ovt", ".html")
) -> list[Path]:
    """A path for each ending, once it is known that they can be written."""
    paths = [folder / f"{file_stem(target)}{ending}" for ending in endings]
    check_writable(paths, inputs)
    return paths


def check_writable(paths: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuses paths, all in one folder, that cannot be written or would replace an input."""
    folder = paths[0].parent
    for path in paths:
        # Resolved first, since "new/.." exists only once the folder has been made.
        real = Path(os.path.realpath(path))
        if real.is_dir():
            raise ValueError(f"cannot write {path}: it is a folder; choose another --out")
        if real.exists() and any(real.samefile(source) for source in inputs if source.exists()):
            raise ValueError(f"cannot write {path}: it is an input; choose another --out")
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"cannot write in {folder}: {error.strerror}; choose another --out") from None
