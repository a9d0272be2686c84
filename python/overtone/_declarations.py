"""Signatures, docstrings, type stubs and reference pages, all from the methods' declarations.

The build runs this before the package exists, so it imports nothing of it.
"""

import re
import textwrap
from collections.abc import Container, Iterator
from inspect import Parameter, Signature
from typing import Any

Info = dict[str, Any]

_ANNOTATIONS = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "text": "str",
    "texts": "Sequence[str]",
    "interval": "float | tuple[float, float]",
    "whole interval": "int | tuple[int, int]",
    "method": "Estimator",
}
BASES = {
    "regressor": "Regressor",
    "classifier": "Classifier",
    "selector": "Selector",
    "splitter": "Splitter",
    "augmenter": "Augmenter",
    "filter": "Filter",
}
# These are written out in the base classes, since they take or give more than one array.
SPECIAL_OPERATIONS = {"split", "augment"}
PARTIAL_FIT_HELP = "Learn from these samples too, and return self. Bad input changes nothing."
_SELF = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)


def plain(value: Any) -> Any:
    """A default or example as users write it. scikit-learn wants defaults that cannot change."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(plain, value)) if isinstance(value, list) else value


def annotation(field: Info, array: str = "ArrayLike") -> str:
    names = [_ANNOTATIONS.get(name, array) for name in field["type"].split("|")]
    if field.get("default", "") is None:
        names.append("None")
    return " | ".join(dict.fromkeys(names))


def base_names(info: Info) -> list[str]:
    if info["kind"] == "augmenter" and all(field["name"] != "y" for field in info["inputs"]):
        return ["SpectrumAugmenter"]
    names = [BASES[info["kind"]]] if info["kind"] in BASES else []
    transforms = any(operation["name"] == "transform" for operation in info["operations"])
    if transforms and info["kind"] != "selector":
        names.append("Transformer")
    return names or ["Estimator"]


def constructor_signature(info: Info) -> Signature:
    """Only the first parameter may be positional, so that later releases can add others freely."""
    parameters = [
        Parameter(
            field["name"],
            Parameter.KEYWORD_ONLY if place else Parameter.POSITIONAL_OR_KEYWORD,
            default=plain(field["default"]),
            annotation=annotation(field),
        )
        for place, field in enumerate(info["parameters"])
    ]
    return Signature([_SELF, *parameters], return_annotation="None")


def data_signature(info: Info, result: str) -> Signature:
    """X, y, and the method's other inputs."""
    names = ["y", *(field["name"] for field in info["inputs"] if field["name"] != "y")]
    parameters = [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if name == "y" else Parameter.KEYWORD_ONLY,
            default=None,
            annotation="ArrayLike | None",
        )
        for name in names
    ]
    spectra = Parameter("X", Parameter.POSITIONAL_OR_KEYWORD, annotation="ArrayLike")
    return Signature([_SELF, spectra, *parameters], return_annotation=result)


def operation_signature(info: Info, operation: Info) -> Signature:
    if info["kind"] == "splitter":
        return data_signature(info, "NDArray[Any]")
    inputs = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation="ArrayLike")
        for name in ["X", *operation["inputs"]]
    ]
    return Signature([_SELF, *inputs], return_annotation="NDArray[Any]")


def shape_of(field: Info) -> str:
    return f"({', '.join(field['shape'])})" if field["shape"] else ""


def help_of(parameter: Info) -> str:
    limits = parameter["range"]
    return f"{parameter['help']} {limits[0].upper()}{limits[1:]}." if limits else parameter["help"]


def example_of(info: Info) -> str:
    arguments = ", ".join(f"{name}={plain(value)!r}" for name, value in info["example"].items())
    return f"ot.{info['family']}.{info['class_name']}({arguments})"


def sections(info: Info) -> dict[str, list[tuple[str, str, str]]]:
    more = [("partial_fit", "", PARTIAL_FIT_HELP)] if info["learns_more"] else []
    return {
        "Parameters": [
            (p["name"], f"{annotation(p, 'array')}, default={plain(p['default'])!r}", help_of(p))
            for p in info["parameters"]
        ],
        "Inputs": [
            (i["name"], "required" if i["required"] else "optional", i["help"])
            for i in info["inputs"]
        ],
        "Attributes": [
            (s["name"] + "_", shape_of(s) or annotation(s), s["help"]) for s in info["state"]
        ],
        "Methods": more + [(o["name"], shape_of(o), o["help"]) for o in info["operations"]],
    }


def docstring(info: Info) -> str:
    parts = [textwrap.fill(info["summary"], 96)]
    for title, entries in sections(info).items():
        lines = [
            f"{name}{' : ' if kind else ''}{kind}\n"
            + textwrap.indent(textwrap.fill(words, 92), "    ")
            for name, kind, words in entries
        ]
        if lines:
            parts.append("\n".join([title, "-" * len(title), *lines]))
    if info["citation"]:
        parts.append(f"References\n----------\n{textwrap.fill(info['citation'], 96)}")
    return "\n\n".join([*parts, f"Examples\n--------\n{example_of(info)}"])


def purpose(info: Info) -> str:
    """The summary's first sentence."""
    return re.split(r"(?<=\.) (?=[A-Z])", info["summary"], maxsplit=1)[0]


def reference(info: Info, explained: Container[tuple[str, str, str]] = ()) -> str:
    """The method's section of the reference page. Rows `explained` elsewhere are only named."""
    source = f" {info['citation']}." if info["citation"] else ""
    lines = [f"### {info['name']}", "", f"`{example_of(info)}`", "", info["summary"] + source]
    common = []
    for title, entries in sections(info).items():
        common += [f"`{entry[0]}`" for entry in entries if entry in explained]
        lines += table(title, [entry for entry in entries if entry not in explained])
    if common:
        lines += ["", f"[In common](#in-common): {', '.join(dict.fromkeys(common))}."]
    return "\n".join(lines)


def table(title: str, entries: list[tuple[str, str, str]]) -> list[str]:
    rows = [
        f"| `{name}` | {kind.replace('|', 'or')} | {words.replace('|', '&#124;')} |"
        for name, kind, words in entries
    ]
    return ["", f"| {title} | | |", "| --- | --- | --- |", *rows] if rows else []


def _class_stub(info: Info) -> Iterator[str]:
    yield f"class {info['class_name']}({', '.join(base_names(info))}):"
    yield textwrap.indent(f'"""{docstring(info)}\n"""', "    ")
    for field in info["parameters"]:
        yield f"    {field['name']}: {annotation(field)}"
    for field in info["state"]:
        yield f"    {field['name']}_: {annotation(field, 'NDArray[Any]')}"
    yield f"    def __init__{constructor_signature(info)}: ..."
    for name in ("fit", "partial_fit") if info["learns_more"] else ("fit",):
        yield f"    def {name}{data_signature(info, info['class_name'])}: ..."
    for operation in info["operations"]:
        if operation["name"] not in SPECIAL_OPERATIONS:
            yield f"    def {operation['name']}{operation_signature(info, operation)}: ..."


def stub(family: list[Info]) -> str:
    header = [
        "from collections.abc import Sequence",
        "from typing import Any",
        "from numpy.typing import ArrayLike, NDArray",
        "from ._estimator import Estimator",
        f"from ._kinds import {', '.join(BASES.values())}, SpectrumAugmenter, Transformer",
    ]
    return "\n".join([*header, *(line for info in family for line in _class_stub(info)), ""])
