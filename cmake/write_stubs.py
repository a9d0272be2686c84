"""Writes a type stub for each family of methods: write_stubs.py LIBRARIES DECLARATIONS FOLDER."""

import importlib
import runpy
import sys
from pathlib import Path


def main() -> None:
    # Not through PYTHONPATH, by which pip supplies an isolated build with its packages.
    sys.path.insert(0, sys.argv[1])
    core = importlib.import_module("_core")
    stub = runpy.run_path(sys.argv[2])["stub"]
    infos = [core.method_info(name) for name in core.methods()]
    folder = Path(sys.argv[3])
    folder.mkdir(exist_ok=True)
    for family in {info["family"] for info in infos}:
        members = [info for info in infos if info["family"] == family]
        (folder / f"{family}.pyi").write_text(stub(members), encoding="utf-8")


if __name__ == "__main__":
    main()
