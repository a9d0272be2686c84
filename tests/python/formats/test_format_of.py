import os

import pytest
from format_files import opus

from overtone.io._errors import ReadError
from overtone.io._formats import format_of, read_format


def test_by_ending_in_any_case(tmp_path):
    expected = {"a.JDX": "JCAMP-DX", "a.Spc": "SPC", "a.mat": "MAT", "a.NPZ": "NumPy"}
    expected |= {"a.HDR": "ENVI", "a.csv": None, "a": None, "absent.0": None}
    assert {name: format_of(tmp_path / name) for name in expected} == expected


def test_a_numeric_ending_needs_the_magic_bytes(tmp_path):
    (tmp_path / "a.12").write_bytes(opus())
    (tmp_path / "a.001").write_text("1,2\n")
    assert (format_of(tmp_path / "a.12"), format_of(tmp_path / "a.001")) == ("OPUS", None)


def test_values_beside_an_envi_header(tmp_path):
    expected = {"a": "ENVI", "a.DAT": "ENVI", "b.cube": "ENVI", "a.csv": None, "c.dat": None}
    for name, text in {"a.hdr": "ENVI\n", "b.cube.HDR": "ENVI\n", "c.hdr": "other"}.items():
        (tmp_path / name).write_text(text)
    for name in expected:
        (tmp_path / name).touch()
    assert {name: format_of(tmp_path / name) for name in expected} == expected


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.0")
    assert format_of(tmp_path / "a.0") is None
    with pytest.raises(ReadError, match="regular file"):
        read_format(tmp_path / "a.0", "SPC", None, "utf-8")
