import os
from pathlib import Path

import pytest
from hypothesis import settings

import overtone as ot

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

TECATOR = Path(ot.__file__).parent / "data" / "tecator.csv"


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("OVERTONE_DATA")
    if not folder:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OVERTONE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def tecator():
    return ot.read(TECATOR)
