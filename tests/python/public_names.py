"""Every public name with its signature. To record additions:

python tests/python/public_names.py > tests/python/stored/public-names.txt
"""

import argparse
import dataclasses
import importlib
import inspect
import re
from pathlib import Path

import overtone as ot
from overtone.cli import _parser

MODULES = [
    "",
    ".augment",
    ".blas",
    ".chunked",
    ".diagnostics",
    ".io",
    ".models",
    ".outliers",
    ".plot",
]
MODULES += [".preprocess", ".report", ".select", ".split", ".transfer"]


def parameters(name, function):
    """A line for each, so that adding one takes no line away."""
    yield name
    for place, own in enumerate(inspect.signature(function).parameters.values()):
        where = "" if own.kind in (own.KEYWORD_ONLY, own.VAR_KEYWORD) else f"{place}: "
        if own.name != "self" and not own.name.startswith("_"):
            yield f"{name}({where}{own.replace(annotation=own.empty)})"


def of_class(name, kind):
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{f.name}" for f in dataclasses.fields(kind) if f.name[0] != "_")
    elif not issubclass(kind, BaseException):
        yield from parameters(name, kind)
    for base in (base for base in kind.__mro__ if base.__module__.startswith("overtone")):
        for key, member in vars(base).items():
            if key[0] != "_" and getattr(kind, key, None) is member and not key.startswith("set_"):
                own = f"{name}.{key}"
                yield from parameters(own, member) if inspect.isfunction(member) else [own]


def of_python():
    for module in (importlib.import_module(f"overtone{name}") for name in MODULES):
        for key in module.__all__:
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            yield name
            if inspect.isclass(value):
                yield from of_class(name, value)
            elif inspect.isfunction(value):
                yield from parameters(name, value)
    yield from (f"overtone.create({name!r})" for name in ot.methods())


def of_command(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from of_command(command)
        else:
            for word in action.option_strings or [action.metavar or action.dest]:
                yield f"{parser.prog} {word}" + f" = {action.default}" * bool(action.default)


def of_c():
    folder = Path(__file__).parents[2] / "include/overtone"
    header = "".join(path.read_text() for path in folder.glob("c_*.h"))
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.S)
    found = re.findall(r"^\w[\w *]+ overtone_\w+\([^;]*|OVERTONE_\w+ = \d+", header, re.M)
    return (" ".join(declaration.split()) for declaration in found)


def public_names():
    return {*of_python(), *of_command(_parser()), *of_c()}


if __name__ == "__main__":
    print(*sorted(public_names()), sep="\n")
