from itertools import groupby

import numpy as np
import pytest
from format_files import jcamp, read
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from overtone.io._errors import ReadError

NAN = np.nan
WAVE = [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("jcamp") / "a.jdx"

    def parse(text, part=None, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read(path, part, encoding)

    return parse


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("1 1 2 3 3 2 1 0 -1 -2 -3", WAVE),
        ("1+1+2+3+3+2+1+0-1-2-3", WAVE),
        ("1ABCCBA@abc", WAVE),
        ("1AJJ%jjjjjj", WAVE),
        ("1AJT%jX\n10c", WAVE),
        ("1AJT\n3CTjV\n8ajT $$ a comment\n10c", WAVE),
        ("1AS23", [1] * 123),
        ("1AJS2\n13A3", range(1, 14)),
        ("1As", [1] * 9),
        ("1 1 ? 3\n4 ?", [1, NAN, 3, NAN]),
        ("1A?TDJ\n5E", [1, NAN, NAN, 4, 5]),
        ("1 1.5E2 2e-1, 3E+00", [150, 0.2, 3]),
        ("1E12E13\n3e14", [512, 513, -514]),
        ("1E12", [512]),
        ("1A.5J.25\n2B.75", [1.5, 2.75]),
    ],
)
def test_forms_of_a_table(parse, table, values):
    found = parse(jcamp(table, len(values)))
    assert_array_equal(found.X, [values])
    assert_array_equal(found.wavelengths, np.arange(len(values)) + 1)
    assert not found.notes


@given(st.lists(st.sampled_from([0, 0, 1, 1, -1, 57, -123456]), min_size=1), st.integers(1, 30))
def test_differences_and_repeats_come_back(parse, steps, width):
    def coded(value, letters):
        digits = str(abs(value))
        return letters[9 + int(np.sign(value)) * int(digits[0])] + digits[1:]

    values = np.cumsum([500, *steps])
    lines = []
    for start in [*range(0, len(steps), width), len(steps)]:
        line = f"{start + 1}{coded(values[start], 'ihgfedcba@ABCDEFGHI')}"
        for step, run in groupby(steps[start : start + width]):
            line += coded(step, "rqponmlkj%JKLMNOPQR")
            line += coded(count, " " * 10 + "STUVWXYZs") if (count := len(list(run))) > 1 else ""
        lines.append(line)
    assert_array_equal(parse(jcamp("\n".join(lines), len(values))).X[0], values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (jcamp("1 1 2 3", 4), "holds 3 points, but NPOINTS declares 4"),
        (jcamp("1AS23", 4), "holds 123 points, but NPOINTS declares 4"),
        (jcamp("1,2 3", 2, "XYPOINTS=(XY..XY)"), "holds 1.5 points"),
        (jcamp("1AJJ\n3DJ", 4), "line 8: the check value is 4, but the line before ends in 3"),
        (jcamp("1J", 1), "difference 'J' follows no value"),
        (jcamp("1?J", 2), "difference 'J' follows no value"),
        (jcamp("1T", 2), "repeat count 'T' is misplaced"),
        (jcamp("1 1 * 3", 3), r"line 7: '\*' is not part of a number"),
        (jcamp("1 1 2\n9 3 4", 4), "line 8 opens at 9, but FIRSTX and LASTX put it at 3"),
        (jcamp("1 1 2", 2, YFACTOR="x"), "usable YFACTOR; got 'x'"),
        (jcamp("1 1 2", 2, FIRSTX=""), "usable FIRSTX; its block has none"),
        (jcamp("1,2,3", 1, "PEAK TABLE=(XYW..XYW)"), r"form '\(XYW..XYW\)' are not read"),
        (jcamp("1 1 2", 2).removesuffix("##END=\n"), "cut short.*no ##END="),
        (jcamp("1 1 2", 2) + jcamp("2 1 2", 2, FIRSTX=2, LASTX=3), "axes differ"),
        (jcamp("1 1", 1, YUNITS="A") + jcamp("1 1", 1, YUNITS="T"), "signals differ"),
        ("##TITLE=a\n##END=", "holds no spectrum"),
        ("1,2,3", "not JCAMP-DX"),
    ],
)
def test_refusals(parse, text, message):
    with pytest.raises(ReadError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("ending", "encoding"), [("\r", "cp1252"), ("\r\n", "utf-16"), ("\n", "utf-8")]
)
def test_line_endings_encodings_and_spelling_of_labels(parse, ending, encoding):
    text = jcamp("1 1 2", 2, TITLE="blé", y_Factor="0,5 $$ half", XUNITS="MICROMETERS")
    found = parse("\ufeff" * (encoding == "utf-8") + text.replace("\n", ending), None, encoding)
    assert (found.ids, found.axis_unit, found.X.tolist()) == (["blé"], "µm", [[0.5, 1]])


def test_blocks_in_sequence_carry_concentrations(parse):
    first = jcamp("1 1 2", 2, CONCENTRATIONS="(NCU)\n(<fat>, 3.5, %)\n(dry matter, 88, %)")
    second = jcamp("1 3 4", 2, TITLE="b", CONCENTRATIONS="(NCU)\n(fat, 4.25, %)")
    found = parse(first + second)
    assert (found.ids, found.X.tolist()) == (["a", "b"], [[1, 2], [3, 4]])
    assert found.columns == {"fat": ["3.5", "4.25"], "dry matter": ["88", ""]}
    assert parse(first + first, "2").parts == ["1", "2"]


def test_peaks_give_way_to_the_spectrum_and_missing_blocks_are_noted(parse):
    peaks = "##NPOINTS=1\n##PEAK TABLE=(XY..XY)\n2,9\n##END="
    both = jcamp("1 1 9 1", 3).replace("##END=", peaks)
    found = parse(f"##TITLE=link\n##BLOCKS=2\n{both}##END=")
    assert found.X.tolist() == [[1, 9, 1]]
    assert "declares 2 blocks; there are 1" in found.notes[0] and "peaks" in found.notes[1]
    assert "table of peaks" in parse("##TITLE=a\n" + peaks).notes[0]


def test_ntuples_pages(parse):
    text = """##TITLE=run
##NTUPLES=INFRARED SPECTRUM
##SYMBOL=X, Y, T
##VAR_DIM=3, 3, 2
##UNITS=1/CM, ABSORBANCE, SECONDS
##FIRST=10, 0, 0
##LAST=30, 0, 5
##FACTOR=10, 0.5, 1
##PAGE=T=0
##DATA TABLE=(X++(Y..Y)), XYDATA
1BDF
##PAGE=T=5
##DATA TABLE=(XY..XY), XYPOINTS
1,8; 2,10; 3,12
##END NTUPLES=INFRARED SPECTRUM
##END="""
    found = parse(text)
    assert (found.ids, found.signal) == (["run T=0", "run T=5"], "absorbance")
    assert (found.X.tolist(), found.wavelengths.tolist()) == ([[1, 2, 3], [4, 5, 6]], [10, 20, 30])
