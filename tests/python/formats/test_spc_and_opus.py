import numpy as np
import pytest
from format_files import opus, read, spc
from numpy.testing import assert_array_equal

from overtone.io._errors import ReadError

ROWS = np.arange(-6, 6).reshape(4, 3)
ABSORBANCE, TRANSMITTANCE, RAMAN, SAMPLE, REFERENCE = 0x100F, 0x140F, 0x280F, 0x407, 0x40B


@pytest.fixture
def parse(tmp_path):
    def parse(data, part=None):
        path = tmp_path / ("a.0" if data.startswith(b"\n\n") else "a.spc")
        path.write_bytes(data)
        return read(path, part)

    return parse


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("kind", "flags", "own", "scale"), [("f4", 4, -128, 1), ("i4", 4, 31, 0.5), ("i2", 5, 18, 4)]
)
def test_spc_number_types(parse, order, kind, flags, own, scale):
    found = parse(spc(ROWS.astype(kind), order, flags, exponent=3, own=own))
    assert_array_equal(found.X, ROWS * scale)
    assert_array_equal(found.wavelengths, [900, 950, 1000])
    assert (found.columns, found.notes) == ({"z (s)": ["5", "7", "9", "11"]}, [])


def test_spc_planes(parse):
    found = parse(spc(ROWS.astype("f4"), planes=2))
    assert found.columns == {"z (s)": ["5", "7", "5", "7"], "w": ["0", "0", "10", "10"]}


def test_spc_headers_that_disagree_with_the_rest_are_noted(parse):
    rows = ROWS.astype("f4")
    untyped = parse(spc(rows, own=0))
    assert_array_equal(untyped.X, ROWS)
    assert "float" in untyped.notes[0]
    assert "88 bytes after the last declared subfile" in parse(spc(rows, count=2)).notes[0]


def test_other_formats_that_end_in_spc(parse):
    with pytest.raises(ReadError, match="Shimadzu"):
        parse(b"\xd0\xcf\x11\xe0" + bytes(600))


def test_opus_padding_is_dropped_and_the_scale_applied(parse):
    found = parse(opus((ABSORBANCE, [1, 2, 3, 4, 0, 0]), NPT=4, CSF=0.5))
    assert found.X.tolist() == [[0.5, 1, 1.5, 2]]
    assert found.wavelengths.tolist() == [4000, 3000, 2000, 1000]


@pytest.mark.parametrize(
    ("words", "part", "signal"),
    [
        ([REFERENCE, SAMPLE, TRANSMITTANCE], "transmittance", "transmittance"),
        ([TRANSMITTANCE, ABSORBANCE | 1 << 30, ABSORBANCE], "absorbance", "absorbance"),
        ([ABSORBANCE | 1 << 17, ABSORBANCE | 1 << 30], "absorbance", "absorbance"),
        ([REFERENCE, SAMPLE], "sample", "single channel"),
    ],
)
def test_opus_says_which_block_it_took(parse, words, part, signal):
    found = parse(opus(*((word, [i, i]) for i, word in enumerate(words, 1))))
    assert (found.part, found.signal, found.X[0, 0]) == (part, signal, len(words))
    assert f"'{part}' ({signal}), with the axis in cm-1" in found.notes[0]
    assert len(found.parts) == len(words)


@pytest.mark.parametrize(
    ("data", "part", "message"),
    [
        (opus((RAMAN, [1]), (TRANSMITTANCE, [1])), None, r"'raman' \(1 points\), 'trans.*--part"),
        (opus((ABSORBANCE, [1]), (ABSORBANCE, [2])), None, "'absorbance-2'"),
        (opus((ABSORBANCE, [1])), "AB", "'AB' matches no part; it holds 'absorbance'"),
        (opus((ABSORBANCE, [1, 2]), NPT=3), None, "declares 3 points and has 2"),
        (opus((SAMPLE, [1]), (ABSORBANCE | 0x500000, [1])), None, "a series of spectra"),
        (opus((ABSORBANCE, [1, 2]))[:-4], None, "cut short"),
    ],
    ids=range(6),
)
def test_opus_refusals(parse, data, part, message):
    with pytest.raises(ReadError, match=message):
        parse(data, part)
