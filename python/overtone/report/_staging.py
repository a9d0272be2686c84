"""Replacing files only once all their successors are complete."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def staged(*paths: Path) -> Iterator[list[Path]]:
    """A draft to write for each path of one folder. They take the paths' places on success."""
    try:
        with TemporaryDirectory(prefix=".overtone-", dir=paths[0].parent) as folder:
            drafts = [Path(folder, path.name) for path in paths]
            yield drafts
            for draft, path in zip(drafts, paths, strict=True):
                draft.replace(path)
    except OSError as error:
        # A draft's name would mean nothing to the caller.
        if error.errno is None:
            raise OSError(re.sub(r"\.overtone-\w+/", "", str(error))) from None
        raise OSError(error.errno, error.strerror, str(paths[0])) from None
