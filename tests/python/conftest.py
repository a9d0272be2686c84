import functools
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import overtone as ot

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

TECATOR = Path(ot.__file__).parent / "data" / "tecator.csv"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["OVERTONE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("OVERTONE_DATA")
    if not folder:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OVERTONE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def tecator():
    return ot.read(TECATOR)


@pytest.fixture(scope="session")
def meat(tecator):
    """Tecator's standard split: spectra and fat to train on, then to test on."""
    X, y = tecator.X, tecator.reference("fat")
    return X[:172], y[:172], X[172:], y[172:]


@pytest.fixture(scope="session")
def public(data_dir):
    return functools.cache(lambda name: ot.read(data_dir / "calibration" / name))


@pytest.fixture(scope="session")
def distinct_meat(tecator):
    """Tecator's spectra and fat without the duplicates, in random order."""
    rows = np.unique(tecator.X, axis=0, return_index=True)[1]
    rows = np.random.default_rng(0).permutation(rows)
    return tecator.X[rows], tecator.reference("fat")[rows]


@pytest.fixture(scope="session")
def mixtures():
    """Makes noisy mixtures of six bands, and the amount of the first."""

    def make(samples, channels=120, seed=0):
        random = np.random.default_rng(seed)
        axis = np.linspace(0, 1, channels)
        bands = np.exp(-(((axis - np.linspace(0.1, 0.9, 6)[:, None]) / 0.12) ** 2))
        amounts = random.normal(1, 0.2, (samples, 6))
        X = amounts @ bands + random.normal(0, 0.01, (samples, channels))
        return X, amounts[:, 0] + random.normal(0, 0.02, samples)

    return make


@pytest.fixture(scope="session")
def meats(tecator):
    """The standard split with three responses."""
    Y = np.column_stack([tecator.reference(name) for name in ("water", "fat", "protein")])
    return tecator.X[:172], Y[:172], tecator.X[172:], Y[172:]


@pytest.fixture(scope="session")
def grades(meat):
    """The standard split with three classes of fat."""
    X, y, new, y_new = meat
    names = np.array(["lean", "medium", "rich"])
    return X, names[np.digitize(y, [10, 25])], new, names[np.digitize(y_new, [10, 25])]


@pytest.fixture(scope="session")
def lean(distinct_meat):
    """Few enough samples and channels for scikit-learn to repeat a whole search."""
    X, y = distinct_meat
    return np.ascontiguousarray(X[:60, 2::6]), y[:60]
