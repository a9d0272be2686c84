"""`ot.blas` against NumPy and SciPy, on spectra. The C++ tests hold the error bounds."""

import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_triangular

import overtone as ot
from gpus import GPUS, coarseness
from overtone import blas

devices = pytest.mark.parametrize("device", ["cpu", *GPUS])


def cases(X):
    """Each routine's arguments and options, and its result."""
    x, y = X[0, :40], X[7, 60:]
    A, B, C = X[:40, :40] + 200 * np.eye(40, dtype=X.dtype), X[40:80, 50:90], X[90:130, 10:50]
    wide, lower = X[130:170], np.tri(40, dtype=bool)
    whole = np.where(lower, A, A.T)
    unit = np.triu(A, 1) + np.eye(40)
    return [
        ("asum", (x - 2.7,), {}, np.abs(x - 2.7).sum()),
        ("dot", (x, y), {}, x @ y),
        ("nrm2", (x,), {}, np.linalg.norm(x)),
        ("iamax", (-y,), {}, y.argmax()),
        ("axpy", (2, x, y), {}, 2 * x + y),
        ("copy", (x,), {}, x),
        ("copy", (wide,), {}, wide),
        ("scal", (-3, x), {}, -3 * x),
        ("swap", (x, y), {}, (y, x)),
        ("rot", (x, y, 0.6, 0.8), {}, (0.6 * x + 0.8 * y, 0.6 * y - 0.8 * x)),
        ("rotm", (x, y, [-1, 1, 2, 3, 4]), {}, (x + 3 * y, 2 * x + 4 * y)),
        ("gemv", (wide, x), {"trans": True, "alpha": 2}, 2 * x @ wide),
        ("gemv", (A, x, y), {"beta": -1}, A @ x - y),
        ("ger", (x, X[3]), {}, np.outer(x, X[3])),
        ("symv", (A, x, y), {}, whole @ x + y),
        ("syr", (x, C), {"uplo": "Upper"}, C + np.triu(np.outer(x, x))),
        ("syr2", (x, y), {}, np.tril(np.outer(x, y) + np.outer(y, x))),
        ("trmv", (A, x), {"uplo": "upper", "diag": "unit", "trans": True}, x @ unit),
        ("trsv", (A, x), {}, solve_triangular(A, x, lower=True)),
        ("gemm", (wide, B), {"trans_a": True, "trans_b": True}, wide.T @ B.T),
        ("gemm", (A, B, C), {"alpha": 2, "beta": 3}, 2 * A @ B + 3 * C),
        ("gemmtr", (A, B, C), {"beta": 0}, np.where(lower, A @ B, C)),
        ("symm", (A, wide.T), {"side": "right"}, wide.T @ whole),
        ("syrk", (wide,), {"trans": True}, np.tril(wide.T @ wide)),
        ("syr2k", (A, B, C), {}, C + np.tril(A @ B.T + B @ A.T)),
        ("trmm", (A, wide), {"alpha": 2}, 2 * np.tril(A) @ wide),
        ("trsm", (A, B), {"side": "right"}, solve_triangular(A, B.T, 1, lower=True).T),
    ]


@devices
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", ["array", "Fortran", "handle"])
def test_every_routine(tecator, device, dtype, form):
    convert = {
        "array": np.array,
        "Fortran": np.asfortranarray,
        "handle": lambda a: ot.to_device(a, device),
    }[form]
    all_cases = cases(tecator.X.astype(dtype))
    assert {case[0] for case in all_cases} | {"cscal"} == set(blas.__all__)
    for name, arguments, options, expected in all_cases:
        given = [convert(own) if isinstance(own, np.ndarray) else own for own in arguments]
        with ot.trace() as calls:
            found = getattr(blas, name)(*given, **options, device=device)
        assert [call.device for call in calls if call.kernel == "blas"] == [device]
        tolerance = (
            100
            * (coarseness(device) if dtype == np.float64 else 1)
            * np.finfo(dtype).eps
            * np.abs(expected).max()
        )
        assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=name)
        if np.ndim(expected):
            first = found[0] if isinstance(found, tuple) else found
            assert isinstance(first, ot.DeviceArray if form == "handle" else np.ndarray)
            assert first.dtype == dtype
        for own, original in zip(given, arguments, strict=True):
            assert_array_equal(own, original)


@devices
def test_cscal(device):
    x = np.array([1 + 2j, 0, -3j, 4], np.complex64)
    assert_array_equal(blas.cscal(2j, x[::-1], device=device), 2j * x[::-1], strict=True)
    assert_array_equal(blas.cscal(2j, ot.to_device(x, device)), 2j * x)
    with pytest.raises(ValueError, match="must not be complex"):
        ot.bandmath("x + 1", x=ot.to_device(x, device))


@devices
def test_out_works_in_place_on_strided_views(device):
    values = np.arange(64.0).reshape(8, 8)
    expected = values.copy()
    expected[::-2, 7] = np.triu(values[:4, :4].T) @ values[::-2, 7]
    handle = ot.to_device(values, device)
    for whole in (handle.view(), values):
        x = whole[::-2, 7]
        assert blas.trmv(whole[:4, :4].T, x, uplo="upper", out=x, device=device) is x
    assert_array_equal(values, expected)
    assert_array_equal(handle, expected)


@devices
def test_out_may_be_another_array_anywhere(device):
    x, y = np.arange(4.0), np.ones(4)
    out = ot.to_device(np.full(4, np.nan), device)
    blas.axpy(2, x, y, out=out)
    assert_array_equal(out, 2 * x + 1)
    assert blas.copy(x, out=x) is x
    blas.swap(x, y, out=(x, y), device=device)
    assert_array_equal([x, y], [np.ones(4), np.arange(4)])
    square = np.full((4, 4), np.nan)
    blas.syr(y, out=square, device=device)
    assert_array_equal(square, np.where(np.tri(4), np.outer(y, y), np.nan))


@devices
def test_a_method_sees_what_was_written_to_a_handle(meat, device):
    X, y = meat[:2]
    handle = ot.to_device(X, device)
    before = ot.create("pls", n_components=3).fit(handle, y).coef_
    flat = handle.view().reshape(-1)
    blas.scal(2, flat, out=flat)
    assert_allclose(ot.create("pls", n_components=3).fit(handle, y).coef_, before / 2, rtol=1e-7)


@devices
def test_a_view_shows_and_pickles_its_own_part(device):
    values = np.arange(24).reshape(2, 3, 4)
    for dtype in (np.float32, np.int16):
        whole = ot.to_device(values.astype(dtype), device).view()
        for key in (np.s_[1:, ::-2], np.s_[..., 1], np.s_[1, 2, 3], np.s_[0, 1:1]):
            assert_array_equal(pickle.loads(pickle.dumps(whole[key])).to_numpy(), values[key])


def test_empty_arrays():
    none = np.empty(0)
    assert (blas.asum(none), blas.dot(none, none), blas.iamax(none)) == (0, 0, -1)
    assert_array_equal(blas.gemv(np.empty((2, 0)), none, np.ones(2), beta=3), [3, 3])
    assert_array_equal(blas.gemm(np.empty((2, 0)), np.empty((0, 3))), np.zeros((2, 3)))


A, x = np.ones((4, 4)), np.ones(4)
frozen = np.broadcast_to(np.ones(4), 4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: blas.gemv(A, x[:3]), "gemv: x must have 4 elements; got 3"),
        (lambda: blas.gemv(A, x, x[:2]), "y must have 4 elements"),
        (lambda: blas.gemv(x, x), "A must be a matrix"),
        (lambda: blas.gemm(A, A[:3]), "B must be 4 x 4; got 3 x 4"),
        (lambda: blas.trsv(A[:3], x), "A must be square"),
        (lambda: blas.trsm(A, A[:3]), "B must be 4 x 4"),
        (lambda: blas.gemv(A[::2, ::2], x[:2]), "A needs a stride of one"),
        (lambda: blas.gemv(A[::-1], x), "A needs a leading dimension"),
        (lambda: blas.dot(x, np.broadcast_to(1.0, 4)), "y has a stride of zero"),
        (lambda: blas.dot(x, x.astype(np.float32)), "y holds float32, but x holds float64"),
        (lambda: blas.nrm2(np.arange(3)), "x must hold float32 or float64"),
        (lambda: blas.cscal(1j, x), "x must hold complex64"),
        (lambda: blas.scal(1j, x), "alpha must be a real number"),
        (lambda: blas.gemv(A, x, out=x), "out overlaps x"),
        (lambda: blas.trmv(A, x, out=A[0]), "out overlaps A"),
        (lambda: blas.scal(2, x, out=x[::-1]), "out overlaps x"),
        (lambda: blas.scal(2, x, out=frozen), "out is read-only"),
        (lambda: blas.scal(2, x, out=[0.0] * 4), "out must be a NumPy array"),
        (lambda: blas.copy(A[:2, :2], out=as_strided(x, (2, 2), (8, 8))), "out overlaps itself"),
        (lambda: blas.swap(x, A[0], out=x), "out must be a pair"),
        (lambda: blas.symv(A, x, uplo="L"), "uplo must be 'lower' or 'upper'"),
        (lambda: blas.trmv(A, x, trans="N"), "trans must be True or False"),
        (lambda: blas.rotm(x, A[0], [3, 0, 0, 0, 0]), "param must begin with a flag"),
    ],
)
def test_an_error_names_the_argument_and_changes_nothing(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()
    assert A.sum() + x.sum() == 20


@pytest.mark.skipif("cuda" not in GPUS, reason="set OVERTONE_TEST_CUDA where there is a GPU")
def test_cupy_arrays_are_used_where_they_lie():
    cupy = pytest.importorskip("cupy")
    matrix = cupy.arange(36.0).reshape(6, 6)
    expected = cupy.tril(matrix[:3, :3]) @ matrix[::2, 5]
    with ot.trace() as calls:
        blas.trmv(matrix[:3, :3], matrix[::2, 5], out=matrix[::2, 5], device="cuda")
    assert (matrix[::2, 5] == expected).all()
    assert calls[0].bytes_to_device == 0
