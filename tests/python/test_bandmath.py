"""Band math against NumPy for reals, and against Python's own integers."""

import math
import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import overtone as ot
from gpus import GPUS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DEVICES = ["cpu", "scalar", *GPUS]
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
REALS = ["float32", "float64"]
MOST = 2**63 - 1


@pytest.fixture(params=DEVICES, scope="module")
def run(request):
    return lambda text, **operands: ot.bandmath(text, operands, device=request.param)


def capped(value):
    return max(-MOST - 1, min(MOST, int(value)))


def awkward(dtype):
    """Every pair of some edge and some random values."""
    random = np.random.default_rng(0)
    if dtype in REALS:
        info = np.finfo(dtype)
        edges = [0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan, info.max, info.tiny / 4]
        values = np.array([*edges, *random.normal(0, 3, 16), *random.random(8)], dtype)
    else:
        info = np.iinfo(dtype)
        edges = [0, 1, 2, 7, info.max, info.max - 1, info.min, max(info.min, -1)]
        values = np.r_[np.array(edges, dtype), random.integers(info.min, info.max, 15, dtype)]
    return np.repeat(values, len(values)), np.tile(values, len(values))


WHOLE = {
    "a + b": operator.add,
    "a - b": operator.sub,
    "a * b": operator.mul,
    "a // b": lambda a, b: a // b if b else 0,
    "a % b": lambda a, b: a % b if b else 0,
    "a & b": operator.and_,
    "a | b": operator.or_,
    "~a": lambda a, b: ~a,
    "-a": lambda a, b: -a,
    "abs(a)": lambda a, b: abs(a),
    "a >> 3": lambda a, b: a >> 3,
    "a >> 40": lambda a, b: a >> 40,
    "a << 30": lambda a, b: a << 30,
    "a ** 3": lambda a, b: a**3,
    "min(a, b, 5)": lambda a, b: min(a, b, 5),
    "a < b": operator.lt,
    "a >= b": operator.ge,
    "a and not b": lambda a, b: bool(a and not b),
    "0 < a <= b": lambda a, b: 0 < a <= b,
    "where(a > b, a, -1)": lambda a, b: a if a > b else -1,
    "uint8(a)": lambda a, b: max(0, min(255, a)),
    "int32(a)": lambda a, b: max(-(2**31), min(2**31 - 1, a)),
}


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_and_stop_at_the_limits_of_int64(run, dtype):
    a, b = awkward(dtype)
    for (text, rule), found in zip(WHOLE.items(), run(", ".join(WHOLE), a=a, b=b), strict=True):
        expected = [capped(rule(capped(x), capped(y))) for x, y in zip(a, b, strict=True)]
        assert found.tolist() == expected, text


EXACT = ["a + b", "a - b", "a * b", "a / b", "-a", "abs(a)", "sqrt(a)", "floor(a)", "ceil(a)"]
EXACT += ["round(a)", "minimum(a, b)", "maximum(a, b)", "a < b", "a != b", "isnan(a)", "a % b"]
EXACT += ["isfinite(a)", "where(a, b, 2)", "clip(a, -1, 2)", "a * b + a", "a ** 2", "0.1 * a"]
ROUNDED = [
    f"{name}(a)"
    for name in ["exp", "log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
]
ROUNDED += ["arcsin(a)", "arccos(a)", "arctan(a)", "arctan2(a, b)", "a ** b", "a ** -1.5"]


@pytest.mark.parametrize("real", REALS)
@pytest.mark.parametrize("dtype", INTEGERS[:6])
def test_sums_and_differences_of_counts_are_exact_before_they_become_real(run, dtype, real):
    a, b = awkward(dtype)
    gap, total = a.astype(np.int64) - b, a.astype(np.int64) + b
    found = run(f"{real}(a - b), {real}(a + b), a - b, {real}(a * b)", a=a, b=b)
    assert_array_equal(found[2], gap)
    for own, whole in zip(found[:2], (gap, total), strict=True):
        assert own.tobytes() == whole.astype(real).tobytes()
    assert not np.signbit(found[3][found[3] == 0]).any()


@pytest.mark.parametrize("dtype", REALS)
def test_reals_follow_numpy(run, dtype):
    a, b = awkward(dtype)
    names = vars(np) | {"a": a, "b": b}
    for text in EXACT:
        assert_array_equal(run(text, a=a, b=b), eval(text, names), text, strict=True)
    info = np.finfo(dtype)
    for text in ROUNDED:
        found = run(text, a=a, b=b)
        assert found.dtype == dtype
        assert_allclose(found, eval(text, names), 4 * info.eps, info.tiny, err_msg=text)
    usual = (np.abs(a) < 100) & ((np.abs(b) > 1e-3) | (b == 0))
    assert_array_equal(run("a // b", a=a[usual], b=b[usual]), (a // b)[usual])


@pytest.mark.parametrize("dtype", REALS)
def test_logarithms_hold_over_the_whole_range(run, dtype):
    info = np.finfo(dtype)
    a = np.r_[np.geomspace(info.smallest_subnormal, info.max / 2, 9999), np.linspace(0.5, 2, 9999)]
    a = a.astype(dtype)
    for name in ("log", "log2", "log10"):
        expected = getattr(np, name)(a.astype(np.longdouble))
        assert_allclose(run(f"{name}(a)", a=a), expected, 2 * info.eps)


@pytest.mark.parametrize("target", INTEGERS)
@pytest.mark.parametrize("dtype", REALS)
def test_casts_cut_towards_zero_and_do_not_wrap(run, dtype, target):
    a = np.array([np.nan, np.inf, -np.inf, -1.9, 1.9, 300, 2.0**31, -(2.0**31), 2.0**63], dtype)
    low, high = np.iinfo(target).min, capped(np.iinfo(target).max)
    expected = [0 if math.isnan(x) else int(max(low, min(high, x))) for x in a.tolist()]
    assert_array_equal(run(f"{target}(a)", a=a), np.array(expected, target), strict=True)


@pytest.mark.parametrize(
    ("text", "first", "second", "result"),
    [
        ("a - b", "uint16", "uint16", "int32"),
        ("a * b", "uint16", "uint16", "int64"),
        ("a + b", "int32", "uint8", "int64"),
        ("a / b", "uint8", "uint8", "float64"),
        ("a / b", "float32", "uint16", "float32"),
        ("a / b", "float32", "int32", "float64"),
        ("a * 0.5 + 10 ** 12", "float32", "bool", "float32"),
        ("float32(a) / b", "uint16", "uint16", "float32"),
        ("(a > 1) & b", "float64", "bool", "bool"),
        ("a + b", "bool", "bool", "int32"),
        ("a", "uint8", "bool", "uint8"),
        ("sum(a)", "float32", "bool", "float64"),
        ("sum(b)", "float32", "bool", "int64"),
        ("max(a)", "uint16", "bool", "uint16"),
    ],
)
def test_result_types(text, first, second, result):
    assert ot.bandmath(text, a=np.ones(3, first), b=np.ones(3, second)).dtype == result


@pytest.mark.parametrize("size", [1, 31, 33, 255, 257, 512, 4097, 300_001])
def test_every_element_counts_at_any_size(run, size):
    random = np.random.default_rng(size)
    a, b = random.integers(0, 65536, (2, size + 1), np.uint16)[:, 1:]
    maps = "d = a - b; r = d / (a + b + 1); up = d > 0"
    found = run(f"{maps}; n = sum(d); s = sum(r); lo = min(r); hi = max(d)", a=a, b=b)
    d = a.astype(int) - b
    r = d / (a.astype(int) + b + 1)
    assert list(found) == ["d", "r", "up", "n", "s", "lo", "hi"]
    for name, expected in {"d": d, "r": r, "up": d > 0, "lo": r.min(), "hi": d.max()}.items():
        assert_array_equal(found[name], expected)
    assert found["n"] == d.sum()
    assert found["s"] == pytest.approx(math.fsum(r), abs=1e-10)


def test_totals_at_the_edges(run):
    assert run("sum(a)", a=np.array([MOST, MOST, -MOST, -5])) == MOST - 5
    assert run("sum(a), sum(-a)", a=np.full(5000, MOST)) == (MOST, -MOST - 1)
    assert run("sum(a)", a=np.full(2**25 + 1, 1, np.float32)) == 2**25 + 1
    a = np.arange(9000.0)
    a[5000] = np.nan
    assert np.isnan(run("sum(a), min(a), max(a)", a=a)).all()
    total, empty = run("sum(a), a + 1", a=a[:0])
    assert (total, empty.shape) == (0, (0,))
    with pytest.raises(ValueError, match="empty array has no minimum"):
        run("min(a)", a=a[:0])


def trees(children):
    signs = st.sampled_from(["+", "-", "*", "//", "%", "&", "|", "<", "==", "min", "max"])
    return st.tuples(signs, children, children) | st.tuples(st.just("where"), *[children] * 3)


def spelled(tree):
    if not isinstance(tree, tuple):
        return str(tree)
    sign, *parts = tree[0], *map(spelled, tree[1:])
    return f"{sign}({', '.join(parts)})" if sign.isalpha() else f"({f' {sign} '.join(parts)})"


def value_of(tree, names):
    if not isinstance(tree, tuple):
        return capped(names.get(tree, tree))
    sign, a, b, *c = tree[0], *(value_of(part, names) for part in tree[1:])
    if sign == "where":
        return b if a else c[0]
    rule = {"min": min, "max": max, "==": operator.eq}.get(sign) or WHOLE[f"a {sign} b"]
    return capped(rule(a, b))


@settings(max_examples=200)
@given(
    st.lists(
        st.recursive(st.sampled_from(["a", "b", 0, 3, -1, 2**31, 10**18]), trees, max_leaves=12),
        min_size=2,
        max_size=3,
    ),
    st.tuples(*[st.sampled_from(INTEGERS)] * 2),
)
def test_random_expressions(run, forest, dtypes):
    a, b = awkward(dtypes[0])[0][::7], awkward(dtypes[1])[1][::7]
    found = run(", ".join(["a + b", *map(spelled, forest)]), a=a, b=b)[1:]
    for tree, own in zip(forest, found, strict=True):
        assert own.tolist() == [value_of(tree, {"a": x, "b": y}) for x, y in zip(a, b, strict=True)]


def test_precedence_is_pythons():
    for text in [
        "-2 ** 2",
        "2 ** 3 ** 2",
        "2 ** -1",
        "7 - 2 - 1",
        "1 + 6 // 4 * 2 << 1 | 1",
        ".5e+1",
    ]:
        assert ot.bandmath(text) == eval(text)


def test_many_bands_and_long_chains(run):
    bands = {f"b{k}": np.arange(700, dtype=np.int16) + k for k in range(300)}
    assert_array_equal(run(" + ".join(bands), **bands), sum(b.astype(int) for b in bands.values()))


def test_forms_of_output():
    a = np.arange(3)
    assert list(ot.bandmath("_t = a + 1\n\nu = _t * 2;\nv = (u +\n 1)\n", a=a)) == ["u", "v"]
    assert ot.bandmath("t = a + 1; t * t", a=a).tolist() == [1, 4, 9]
    assert ot.bandmath("device * grün", {"device": a}, grün=2).tolist() == [0, 2, 4]


def test_operands_as_users_have_them():
    cube = np.arange(24.0).reshape(2, 3, 4)
    masked = np.ma.masked_equal([1, 2], 2)
    assert_array_equal(ot.bandmath("a - b", a=cube.T, b=[1, 2]), cube.T - [1, 2])
    assert_array_equal(ot.bandmath("a + 0", a=cube.astype(">f4")[..., 1]), cube[..., 1])
    assert_array_equal(ot.bandmath("a + k", a=masked, k=np.float32(1)), [2, np.nan])
    assert ot.bandmath("sum(a)", a=np.array([0, 2, 255], np.uint8).view(bool)) == 2
    with pytest.raises(ValueError, match=r"a is \(2, 3, 4\), b is \(3,\)"):
        ot.bandmath("a - b", a=cube, b=[1, 2, 3])
    for bad in (["x"], np.ones(2, complex), None):
        with pytest.raises(TypeError, match="a must hold"):
            ot.bandmath("a", a=bad)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends where a name or a number"),
        ("(a + 1", r"ends where '\)'"),
        ("a + * 2", r"'\*' at character 5"),
        ("a ^ 2", r"write \*\* for a power"),
        ("a + c", "uses 'c', which was not given; there are a, n"),
        ("root(a)", "no function 'root'"),
        ("sqrt(a, a)", "sqrt takes 1 argument; got 2"),
        ("1.2.3", "decimal number"),
        ("a / max(a)", "must be a whole output"),
        ("sum(a) / 2", "must be a whole output"),
        ("s = sum(a); a / s", "must be a whole output"),
        ("x = a; x = n", "twice"),
        ("_x = a", "no output"),
        ("a & 1", "not reals"),
        ("n > 1 & n < 3", "bind tighter"),
        ("n << n", "fixed number of places"),
        ("__import__('os').getcwd()", "at character 12"),
        ("a.__class__", "at character 2"),
        pytest.param("(" * 5000 + "a" + ")" * 5000, "nested more than", id="brackets"),
        pytest.param("-" * 5000 + "a", "nested more than", id="signs"),
        pytest.param("a+" * 40000 + "a", "more than 30000 operations", id="operations"),
        pytest.param("a+" * 60000 + "a", "longer than", id="length"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(ValueError, match=cause):
        ot.bandmath(text, a=np.ones(3), n=np.arange(3))


def test_trace_counts_shared_work_once_and_unused_work_not_at_all():
    with ot.trace() as calls:
        ot.bandmath("_u = sin(a); x = (a - 1) / (a - 1 + 2 * 3)", a=np.ones(100))
    assert [(call.kernel, call.operations) for call in calls] == [("band_math", 300)]


def test_same_bits_from_any_number_of_threads(run):
    a = np.random.default_rng(0).normal(size=400_000)
    with ThreadPoolExecutor(4) as pool:
        totals = set(pool.map(lambda _: run("sum(a * a)", a=a), range(8)))
    try:
        ot.set_num_threads(1)
        assert totals == {run("sum(a * a)", a=a)}
    finally:
        ot.set_num_threads(None)
