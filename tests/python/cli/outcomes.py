"""What a command printed and wrote."""

import csv
import io
import json
from pathlib import Path

import pytest

FIT = "calibrate train.csv --target fat --max-components 8"


def document(result):
    assert result.status == 0, result.err
    return json.loads(result.out, parse_constant=pytest.fail)


def rows(result):
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def refused(result, *words):
    assert result.status in (1, 2)
    assert len(result.err.splitlines()) == 1
    for word in words:
        assert word in result.err


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
