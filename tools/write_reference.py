"""Prints docs/methods.md, from the methods' declarations."""

from itertools import groupby

import overtone as ot
from overtone._declarations import reference
from overtone._native import core

INTRODUCTION = """# Methods

Made from the declarations by `python tools/write_reference.py > docs/methods.md`.
[Using overtone from Python](python.md#methods) explains what all methods have in common."""


def main() -> None:
    infos = sorted(map(core.method_info, ot.methods()), key=lambda info: info["family"])
    print(INTRODUCTION)
    for family, members in groupby(infos, key=lambda info: info["family"]):
        print(f"\n## {family}")
        for info in members:
            print(f"\n{reference(info)}")


if __name__ == "__main__":
    main()
