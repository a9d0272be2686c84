"""Stores each method's example that tests/python/stored lacks at its state version, with results.

Run it before a release, with a new file name: store_examples.py tests/python/stored/NAME.examples
"""

import sys
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests" / "python"
sys.path.insert(0, str(TESTS))

import overtone as ot  # noqa: E402
from overtone._native import core  # noqa: E402
from stored_examples import fitted_example, outcomes, read_examples  # noqa: E402


def main() -> None:
    if Path(sys.argv[1]).exists():
        sys.exit("a stored file is never rewritten; choose another name")
    known = {(e["step"]["method"], e["step"]["state_version"]) for e in read_examples()}
    steps = [fitted_example(name) for name in ot.methods()]
    examples = [
        {"step": stored, "results": outcomes(step)}
        for step, stored in ((step, step._stored()) for step in steps)
        if (stored["method"], stored["state_version"]) not in known
    ]
    core.write_model(sys.argv[1], "examples", {"examples": examples})


if __name__ == "__main__":
    main()
