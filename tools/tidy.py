"""Runs clang-tidy on every C++ file of the project that a build compiled: tidy.py BUILD_FOLDER."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def tidy(file: str) -> bool:
    command = ["clang-tidy", "--quiet", "-p", sys.argv[1], file]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        print(run.stdout, run.stderr, sep="", flush=True)
    return run.returncode == 0


def main() -> None:
    commands = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    folders = tuple(f"{ROOT / name}/" for name in ("src", "python", "tests", "benchmarks"))
    compiled = {entry["file"] for entry in commands}
    files = sorted(file for file in compiled if file.startswith(folders) and file.endswith(".cpp"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(tidy, files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    sys.exit(0 if files and clean == len(files) else 1)


if __name__ == "__main__":
    main()
