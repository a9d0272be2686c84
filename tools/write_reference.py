"""Prints docs/methods.md, from the methods' declarations."""

from collections import Counter
from itertools import groupby

import overtone as ot
from overtone._declarations import purpose, reference, sections, table
from overtone._native import core

INTRODUCTION = """# Methods

Made from the declarations by `python tools/write_reference.py > docs/methods.md`.
[Using overtone from Python](python.md#methods) explains how each kind is called, and
[Before the model](preprocessing.md) how steps are chosen and chained.

## In common

Where a method names one of these, it has this meaning."""
COMMON = ("wavelengths", "random_state", "device", "scope", "groups", "sample_weight")


def main() -> None:
    infos = sorted(map(core.method_info, ot.methods()), key=lambda info: info["family"])
    print(INTRODUCTION)
    explained = []
    for title in "Parameters", "Inputs":
        rows = Counter(row for info in infos for row in sections(info)[title] if row[0] in COMMON)
        usual = {row[0]: row for row, _ in reversed(rows.most_common())}
        print("\n".join(table(title, sorted(usual.values()))))
        explained += usual.values()
    for family, group in groupby(infos, key=lambda info: info["family"]):
        members = list(group)
        print(f"\n## {family}\n")
        for info in members:
            print(f"- [{info['name']}](#{info['name']}): {purpose(info)}")
        for info in members:
            print(f"\n{reference(info, explained)}")


if __name__ == "__main__":
    main()
