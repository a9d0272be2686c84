"""Spectra read a chunk at a time, here and on a cluster, against the same spectra in memory."""

import os
import signal
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_equal

import overtone as ot
from envi_files import write_cube

pytestmark = pytest.mark.filterwarnings("ignore:About .* have a near-identical one")


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, host="127.0.0.1", **options) as cluster, Client(cluster) as own:
        yield own


@pytest.fixture(scope="module")
def soil(public, tmp_path_factory):
    data = public("nirsoil.csv.gz")
    known = ~np.isnan(data.reference("Nt"))
    X, y = np.ascontiguousarray(data.X[known, ::5]), data.reference("Nt")[known]
    path = tmp_path_factory.mktemp("soil") / "X.npy"
    np.save(path, X)
    return X, y, path


def source(kind, X, path):
    if kind == "dask":
        return da.from_array(X, chunks=(70, 50))
    return np.load(path, mmap_mode="r") if kind == "mapped" else path


def assert_close(first, second, y):
    assert_allclose(first, second, rtol=0, atol=1e-6 * y.std())


@pytest.mark.parametrize("spread", [False, True])
@pytest.mark.parametrize("kind", ["path", "mapped", "dask"])
def test_cross_validation_is_that_in_memory(soil, kind, spread, request):
    X, y, path = soil
    client = request.getfixturevalue("client") if spread else None
    rows = ot.chunked.condense(source(kind, X, path), y, 3, client=client, chunk_rows=32)
    assert len(rows.X) <= 3 * (X.shape[1] + 2) < len(X)
    expected = ot.cross_validate(X, y, 3, 20)
    assert_close(rows.cross_validate(20).rmse, expected.rmse, y)
    assert rows.cross_validate(20).n_components == expected.n_components


def test_a_large_offset_costs_no_digits(meats):
    X, Y = meats[0] + 1e5, meats[1] + 1e6
    own = ot.chunked.condense(X, Y, 2, chunk_rows=7).cross_validate(scale=True)
    assert_close(own.rmse, ot.cross_validate(X, Y, 2, scale=True).rmse, Y[:, 2])


def test_steps_and_groups_are_honoured(soil):
    X, y, path = soil
    groups, steps = np.arange(len(y)) // 5, "snv | savgol(window_length=7, deriv=1)"
    own = ot.chunked.condense(path, y, 4, steps=steps, groups=groups, chunk_rows=100)
    expected = ot.cross_validate(ot.Pipeline(steps).fit_transform(X), y, 4, groups=groups)
    assert_close(own.cross_validate().rmse, expected.rmse, y)


@pytest.mark.parametrize(("kind", "spread"), [("mapped", False), ("path", True), ("dask", True)])
def test_the_search_is_that_in_memory(soil, kind, spread, request):
    X, y, path = soil
    client = request.getfixturevalue("client") if spread else None
    own = ot.chunked.calibrate(source(kind, X, path), y, folds=4, client=client, chunk_rows=40)
    expected = ot.calibrate(X, y, folds=4, linear_only=True)
    assert_close(own.held_out, expected.held_out, y)
    assert_close(own.assess(X).upper, expected.assess(X).upper, y)
    assert_equal(own.assess(X).in_domain, expected.assess(X).in_domain)
    assert own.fingerprint == expected.fingerprint


def test_components_stop_where_smoothing_leaves_no_rank(meat):
    X, y = np.ascontiguousarray(meat[0][:, :40]), meat[1]
    own, expected = ot.chunked.calibrate(X, y, chunk_rows=50), ot.calibrate(X, y, linear_only=True)
    assert_close(own.held_out, expected.held_out, y)


def test_subsets_are_shared_among_workers(soil, client):
    X, y, path = soil
    masks = np.random.default_rng(0).random((100, X.shape[1])) < 0.3
    rows = ot.chunked.condense(path, y, 5)
    expected = ot.score_subsets(X, y, masks, rows.sample_fold_ids, 10)
    assert_close(ot.chunked.score_subsets(rows, masks, 10, client=client), expected, y)


@pytest.mark.parametrize("kind", ["array", "mapped", "dask", "bsq", "bil"])
def test_cubes_are_shared_among_workers(soil, client, tmp_path, kind):
    X, y, path = soil
    model, cube = ot.calibrate(X, y, linear_only=True, folds=3), X.reshape(43, 15, -1)
    given = {
        "array": lambda: cube,
        "mapped": lambda: np.load(path, mmap_mode="r").reshape(cube.shape),
        "dask": lambda: da.from_array(cube, chunks=(10, 7, 50)),
    }.get(kind, lambda: write_cube(tmp_path / "cube", cube, kind))()
    expected = model.assess_cube(cube)
    for own in model.assess_cube(given, client=client), model.assess_cube(given):
        for name in expected.layers:
            assert_close(own[name], expected[name], y)
    assert_close(model.predict_cube(given, client=client), expected["value"], y)


def kill_once(block, mark, block_id=None):
    if block_id[0] == 5 and not Path(mark).exists():
        Path(mark).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return block


def test_a_worker_killed_midway_changes_nothing(soil, client, tmp_path):
    X, y, _ = soil

    def deadly(array, mark):
        lazy = da.from_array(array, chunks=(len(array) // 8, *array.shape[1:]))
        return lazy.map_blocks(kill_once, str(tmp_path / mark), meta=array[:0])

    own = ot.chunked.calibrate(deadly(X, "rows"), y, folds=3, client=client, chunk_rows=20)
    expected = ot.calibrate(X, y, folds=3, linear_only=True)
    assert_close(own.held_out, expected.held_out, y)
    values = own.predict_cube(deadly(X.reshape(43, 15, -1), "lines"), client=client)
    assert_close(values.ravel(), expected.predict(X), y)
    assert {path.name for path in tmp_path.iterdir()} == {"rows", "lines"}


@pytest.mark.parametrize("spread", [False, True])
def test_a_gap_is_named_by_its_row_in_the_whole(meat, spread, request):
    X = meat[0].copy()
    X[150, 3] = np.nan
    client = request.getfixturevalue("client") if spread else None
    with pytest.raises(ValueError, match="sample 150, column 3"):
        ot.chunked.condense(X, meat[1], client=client, chunk_rows=16)


def test_bad_input_is_named(meat):
    X, y = meat[:2]
    with pytest.raises(ValueError, match="msc"):
        ot.chunked.calibrate(X, y, preprocess="msc")
    with pytest.raises(ValueError, match="y has 10 samples"):
        ot.chunked.condense(X, y[:10])
    with pytest.raises(TypeError, match="client must be"):
        ot.chunked.condense(X, y, client="localhost")
