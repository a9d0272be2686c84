"""Runs clang-tidy on every C++ file of the project that a build compiled: tidy.py BUILD_FOLDER.

Most of its time goes to the standard headers, so files of one folder and flags are checked as one.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def units(build: Path) -> list[tuple[list[str], tuple[str, ...]]]:
    """Files and their flags, the longest lists first."""
    folders = tuple(f"{ROOT / name}/" for name in ("src", "python", "tests", "benchmarks"))
    found = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = entry["file"], shlex.split(entry["command"])
        if file.startswith(folders) and file.endswith(".cpp"):
            found[Path(file).parent, tuple(words[1 : words.index("-o")])].append(file)
    # Programs that are built against an installed copy.
    headers = f"-I{ROOT}/include"
    programs = [
        ([str(file)], ("-xc", headers))
        for file in (
            file
            for name in ("benchmarks", "examples", "tests")
            for file in (ROOT / name).rglob("*.c")
        )
    ]
    programs += [([str(file)], ("-std=c++20", headers)) for file in ROOT.glob("examples/*.cpp")]
    built = sorted(
        ((files, flags) for (_, flags), files in found.items()), key=lambda u: -len(u[0])
    )
    return built + programs


def tidy(unit: Path, files: list[str], flags: tuple[str, ...]) -> bool:
    lines = (f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files)
    unit.write_text("".join(lines))
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit, "--", *flags]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        print(run.stdout, run.stderr, sep="", flush=True)
    return run.returncode == 0


def main() -> None:
    build = Path(sys.argv[1])
    work = [(build / f"tidy_{i}.cpp", *unit) for i, unit in enumerate(units(build))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(lambda unit: tidy(*unit), work))
    print(f"clang-tidy: {clean} of {len(work)} groups of files are clean")
    sys.exit(0 if work and clean == len(work) else 1)


if __name__ == "__main__":
    main()
