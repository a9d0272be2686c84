import numpy as np
import pytest
from format_files import read
from numpy.testing import assert_array_equal

from envi_files import write_cube
from overtone.io import _envi
from overtone.io._errors import ReadError

CUBE = np.arange(1, 25, dtype="int16").reshape(3, 2, 4)
PIXELS = CUBE.reshape(6, 4)
AXIS = [1.0, 1.5, 2.0, 2.5]


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_pixels_without_bad_bands(tmp_path, monkeypatch, interleave):
    monkeypatch.setattr(_envi, "_STRIP_BYTES", 32)
    fields = {"wavelength": AXIS, "wavelength_units": "Micrometers", "bbl": [1, 0, 1, 1]}
    header = write_cube(tmp_path / "c", CUBE, interleave, big_endian=True, **fields)
    for found in map(read, (header, header.with_suffix(".img"))):
        assert_array_equal(found.X, PIXELS[:, [0, 2, 3]])
        assert (found.wavelengths.tolist(), found.axis_unit) == ([1, 2, 2.5], "µm")
        assert found.columns == {"line": list("001122"), "sample": list("010101")}
        assert "Left out 1 of 4 bands" in found.notes[0]


@pytest.mark.parametrize(("kind", "mark"), [("int16", -1), ("float32", -9.9)])
def test_no_data_and_scaling(tmp_path, kind, mark):
    cube = CUBE.astype(kind)
    cube[0, 1] = cube[2, 1, 3] = mark
    fields = {"data_gain_values": [2] * 4, "data_offset_values": [0, 0, 0, 4]}
    fields |= {"data_ignore_value": mark, "reflectance_scale_factor": 8}
    found = read(write_cube(tmp_path / "c", cube, **fields))
    expected = (2 * PIXELS[[0, 2, 3, 4, 5]] + [0, 0, 0, 4]) / 8
    expected[-1, -1] = np.nan
    assert_array_equal(found.X, expected)
    assert found.columns["line"] == list("01122")
    assert "Left out 1 of 6 spectra" in found.notes[0] and len(found.notes) == 5


def test_spectral_library(tmp_path):
    fields = {"file_type": "ENVI Spectral Library", "spectra_names": ["dry oak", "ash"]}
    header = write_cube(tmp_path / "c", PIXELS[:2, :, None], "bsq", wavelength=AXIS, **fields)
    data = header.with_suffix(".img").rename(tmp_path / "c.sli")
    for found in map(read, (header, data)):
        assert_array_equal(found.X, PIXELS[:2])
        assert (found.ids, found.wavelengths.tolist()) == (["dry oak", "ash"], AXIS)
        assert not found.columns


def test_the_named_data_file_is_the_one_read(tmp_path):
    header = write_cube(tmp_path / "c", CUBE, band_names=list("abcd"))
    (tmp_path / "c.raw").write_bytes(bytes(CUBE.nbytes))
    found = read(tmp_path / "c.raw")
    assert not found.X.any() and found.channel_names == list("abcd")
    with pytest.raises(ReadError, match=r"^its values could be in any of"):
        read(header)
