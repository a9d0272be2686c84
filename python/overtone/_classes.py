"""Makes a class of each method's declaration."""

from collections.abc import Callable
from functools import cache
from inspect import Signature
from typing import Any

from . import _declarations, _kinds
from ._declarations import Info
from ._estimator import Estimator
from ._native import core


def _method(
    info: Info, name: str, signature: Signature, words: str, body: Callable[..., Any]
) -> Callable[..., Any]:
    """A function with this signature, which passes all its arguments to `body` by name."""
    names = list(signature.parameters)
    positional = [n for n, p in signature.parameters.items() if p.kind != p.KEYWORD_ONLY]
    defaults = {n: p.default for n, p in signature.parameters.items() if p.default is not p.empty}

    def method(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(positional, args, strict=False), **kwargs)
        arguments = defaults | given
        # Signature.bind takes a tenth as long as a small fit, so it only words the errors.
        if len(given) != len(args) + len(kwargs) or arguments.keys() != set(names):
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{method.__qualname__}() {error}") from None
        return body(**arguments)

    method.__name__, method.__qualname__ = name, f"{info['class_name']}.{name}"
    method.__doc__ = words
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method


def _store_parameters(self: Estimator, **parameters: Any) -> None:
    self.__dict__.update(parameters)


def _fit(self: Estimator, **inputs: Any) -> Estimator:
    self._fit(**inputs)
    return self


def _partial_fit(self: Estimator, **inputs: Any) -> Estimator:
    self._partial_fit(**inputs)
    return self


def _operation(info: Info, operation: Info) -> Callable[..., Any]:
    def body(self: Any, **inputs: Any) -> Any:
        if info["kind"] == "splitter":
            return self._run(operation["name"], **inputs)
        return self._apply(operation, **inputs)

    signature = _declarations.operation_signature(info, operation)
    return _method(info, operation["name"], signature, operation["help"], body)


def _state(field: Info) -> property:
    def get(self: Estimator) -> Any:
        return self._present(field, self._fitted().state(field["name"]))

    return property(get, doc=field["help"])


@cache
def class_of(name: str) -> type[Estimator]:
    info = core.method_info(name)
    constructor = _declarations.constructor_signature(info)
    fit = _declarations.data_signature(info, info["class_name"])
    members = {
        "__module__": f"overtone.{info['family']}",
        "__doc__": _declarations.docstring(info),
        "_info": info,
        "__init__": _method(info, "__init__", constructor, "", _store_parameters),
        "fit": _method(info, "fit", fit, "Learn from these samples, and return self.", _fit),
    }
    if info["learns_more"]:
        words = _declarations.PARTIAL_FIT_HELP
        members["partial_fit"] = _method(info, "partial_fit", fit, words, _partial_fit)
    for operation in info["operations"]:
        if operation["name"] not in _declarations.SPECIAL_OPERATIONS:
            members[operation["name"]] = _operation(info, operation)
    members.update({f"{field['name']}_": _state(field) for field in info["state"]})
    bases = tuple(getattr(_kinds, base) for base in _declarations.base_names(info))
    return type(info["class_name"], bases, members)


def export_family(namespace: dict[str, Any]) -> None:
    """Fills a family's module with its classes."""
    family = namespace["__name__"].rpartition(".")[2]
    names = [name for name in core.methods() if core.method_info(name)["family"] == family]
    classes = {class_of(name).__name__: class_of(name) for name in names}
    namespace.update(classes, __all__=sorted(classes))


def restore(stored: dict[str, Any]) -> Estimator:
    step = core.Step.restore(stored)
    parameters = {
        name: restore(value) if isinstance(value, dict) else value
        for name, value in step.store()["parameters"].items()
    }
    estimator = class_of(stored["method"])(**parameters)
    if step.n_features > 0:
        estimator._step, estimator._metadata = step, stored["metadata"]
    return estimator
