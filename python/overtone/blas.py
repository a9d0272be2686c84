"""BLAS on the CPU or a GPU. docs/blas.md has the rules.

Arrays are NumPy's, handles from `to_device`, their views, or CuPy's or PyTorch's on the GPU, all of
float32 or all of float64. Strides and layout come from the arrays. No argument changes unless it is
also given as `out`. Without `out` the result is new, and is a handle if any argument is one.
"""

import numbers
from collections.abc import Sequence
from typing import Any, Literal

from ._blas_call import call as _call
from ._blas_call import real_number as _real_number

__all__ = [
    "asum",
    "axpy",
    "copy",
    "cscal",
    "dot",
    "gemm",
    "gemmtr",
    "gemv",
    "ger",
    "iamax",
    "nrm2",
    "rot",
    "rotm",
    "scal",
    "swap",
    "symm",
    "symv",
    "syr",
    "syr2",
    "syr2k",
    "syrk",
    "trmm",
    "trmv",
    "trsm",
    "trsv",
]

Uplo = Literal["lower", "upper"]
Diag = Literal["non-unit", "unit"]
Side = Literal["left", "right"]


def _given(name: str, array: Any) -> dict[str, Any]:
    return {} if array is None else {name: array}


def asum(x: Any, *, device: str = "auto") -> float:
    """The sum of the magnitudes."""
    return float(_call("asum", {"x": x}, None, device))


def axpy(alpha: float, x: Any, y: Any, *, out: Any = None, device: str = "auto") -> Any:
    """alpha x + y"""
    return _call("axpy", {"x": x, "y": y}, out, device, alpha=alpha)


def copy(x: Any, *, out: Any = None, device: str = "auto") -> Any:
    """It also takes matrices, with any strides, and complex64, and moves them between devices."""
    return _call("copy", {"x": x}, out, device)


def dot(x: Any, y: Any, *, device: str = "auto") -> float:
    """x'y"""
    return float(_call("dot", {"x": x, "y": y}, None, device))


def nrm2(x: Any, *, device: str = "auto") -> float:
    """The Euclidean length, even where the squares would overflow or underflow."""
    return float(_call("nrm2", {"x": x}, None, device))


def rot(x: Any, y: Any, c: float, s: float, *, out: Any = None, device: str = "auto") -> Any:
    """The pair (c x + s y, c y - s x). `out` is a pair too."""
    factors = {"alpha": _real_number("rot: c", c), "beta": _real_number("rot: s", s)}
    return _call("rot", {"x": x, "y": y}, out, device, **factors)


def rotm(x: Any, y: Any, param: Sequence[float], *, out: Any = None, device: str = "auto") -> Any:
    """The pair (h11 x + h12 y, h21 x + h22 y). `param` is the flag, h11, h21, h12 and h22.

    A flag of -1 takes all four. 0 sets h11 and h22 to 1, 1 sets h12 to 1 and h21 to -1, and -2
    changes nothing.
    """
    if not hasattr(param, "__len__") or len(param) != 5:
        raise ValueError(f"rotm: param must be five numbers; got {param!r}")
    five = [_real_number("rotm: each of param", value) for value in param]
    return _call("rotm", {"x": x, "y": y}, out, device, param=five)


def scal(alpha: float, x: Any, *, out: Any = None, device: str = "auto") -> Any:
    """alpha x"""
    return _call("scal", {"x": x}, out, device, alpha=alpha)


def cscal(alpha: complex, x: Any, *, out: Any = None, device: str = "auto") -> Any:
    """alpha x, for complex64."""
    if not isinstance(alpha, numbers.Complex):
        raise TypeError(f"cscal: alpha must be a number; got {alpha!r}")
    return _call("cscal", {"x": x}, out, device, alpha=alpha.real, beta=alpha.imag)


def swap(x: Any, y: Any, *, out: Any = None, device: str = "auto") -> Any:
    """The pair (y, x). `out=(x, y)` exchanges their values."""
    return _call("swap", {"x": x, "y": y}, out, device)


def iamax(x: Any, *, device: str = "auto") -> int:
    """The index of the first NaN, or else of the first largest magnitude. -1 if empty."""
    return int(_call("iamax", {"x": x}, None, device))


def gemv(
    A: Any,
    x: Any,
    y: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    trans: bool = False,
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha op(A) x + beta y"""
    return _call(
        "gemv", {"A": A, "x": x} | _given("y", y), out, device, alpha=alpha, beta=beta, trans=trans
    )


def ger(
    x: Any, y: Any, A: Any = None, *, alpha: float = 1.0, out: Any = None, device: str = "auto"
) -> Any:
    """alpha x y' + A"""
    return _call("ger", {"x": x, "y": y} | _given("A", A), out, device, alpha=alpha)


def symv(
    A: Any,
    x: Any,
    y: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    uplo: Uplo = "lower",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha A x + beta y, from one triangle of a symmetric A."""
    return _call(
        "symv", {"A": A, "x": x} | _given("y", y), out, device, alpha=alpha, beta=beta, uplo=uplo
    )


def syr(
    x: Any,
    A: Any = None,
    *,
    alpha: float = 1.0,
    uplo: Uplo = "lower",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha x x' + A, in one triangle."""
    return _call("syr", {"x": x} | _given("A", A), out, device, alpha=alpha, uplo=uplo)


def syr2(
    x: Any,
    y: Any,
    A: Any = None,
    *,
    alpha: float = 1.0,
    uplo: Uplo = "lower",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha (x y' + y x') + A, in one triangle."""
    return _call("syr2", {"x": x, "y": y} | _given("A", A), out, device, alpha=alpha, uplo=uplo)


def trmv(
    A: Any,
    x: Any,
    *,
    uplo: Uplo = "lower",
    trans: bool = False,
    diag: Diag = "non-unit",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """op(A) x, for a triangular A."""
    return _call("trmv", {"A": A, "x": x}, out, device, uplo=uplo, trans=trans, diag=diag)


def trsv(
    A: Any,
    x: Any,
    *,
    uplo: Uplo = "lower",
    trans: bool = False,
    diag: Diag = "non-unit",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """The z of op(A) z = x, for a triangular A."""
    return _call("trsv", {"A": A, "x": x}, out, device, uplo=uplo, trans=trans, diag=diag)


def gemm(
    A: Any,
    B: Any,
    C: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    trans_a: bool = False,
    trans_b: bool = False,
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha op(A) op(B) + beta C"""
    return _call(
        "gemm",
        {"A": A, "B": B} | _given("C", C),
        out,
        device,
        alpha=alpha,
        beta=beta,
        trans_a=trans_a,
        trans_b=trans_b,
    )


def gemmtr(
    A: Any,
    B: Any,
    C: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    uplo: Uplo = "lower",
    trans_a: bool = False,
    trans_b: bool = False,
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha op(A) op(B) + beta C, in one triangle."""
    return _call(
        "gemmtr",
        {"A": A, "B": B} | _given("C", C),
        out,
        device,
        alpha=alpha,
        beta=beta,
        uplo=uplo,
        trans_a=trans_a,
        trans_b=trans_b,
    )


def symm(
    A: Any,
    B: Any,
    C: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    side: Side = "left",
    uplo: Uplo = "lower",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha A B + beta C, from one triangle of a symmetric A. On the right, it is B A."""
    return _call(
        "symm",
        {"A": A, "B": B} | _given("C", C),
        out,
        device,
        alpha=alpha,
        beta=beta,
        side=side,
        uplo=uplo,
    )


def syrk(
    A: Any,
    C: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    uplo: Uplo = "lower",
    trans: bool = False,
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha op(A) op(A)' + beta C, in one triangle."""
    return _call(
        "syrk",
        {"A": A} | _given("C", C),
        out,
        device,
        alpha=alpha,
        beta=beta,
        uplo=uplo,
        trans=trans,
    )


def syr2k(
    A: Any,
    B: Any,
    C: Any = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    uplo: Uplo = "lower",
    trans: bool = False,
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha (op(A) op(B)' + op(B) op(A)') + beta C, in one triangle."""
    return _call(
        "syr2k",
        {"A": A, "B": B} | _given("C", C),
        out,
        device,
        alpha=alpha,
        beta=beta,
        uplo=uplo,
        trans=trans,
    )


def trmm(
    A: Any,
    B: Any,
    *,
    alpha: float = 1.0,
    side: Side = "left",
    uplo: Uplo = "lower",
    trans: bool = False,
    diag: Diag = "non-unit",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """alpha op(A) B, for a triangular A. On the right, it is B op(A)."""
    return _call(
        "trmm",
        {"A": A, "B": B},
        out,
        device,
        alpha=alpha,
        side=side,
        uplo=uplo,
        trans=trans,
        diag=diag,
    )


def trsm(
    A: Any,
    B: Any,
    *,
    alpha: float = 1.0,
    side: Side = "left",
    uplo: Uplo = "lower",
    trans: bool = False,
    diag: Diag = "non-unit",
    out: Any = None,
    device: str = "auto",
) -> Any:
    """The Z of op(A) Z = alpha B, for a triangular A. On the right, it is Z op(A)."""
    return _call(
        "trsm",
        {"A": A, "B": B},
        out,
        device,
        alpha=alpha,
        side=side,
        uplo=uplo,
        trans=trans,
        diag=diag,
    )
