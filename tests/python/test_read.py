"""Files as they are saved: dialects, broken files, limits and the public data sets."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overtone.io import ReadError, _blocks, _in_rows, _layout, read

CLEAN = """\
id,set,fat,850,852,854,856
007,train,22.5,0.25,0.5,0.125,-1.5e-2
008,train,,0.75,0.1,0.375,2.0
009,test,8.4,0.3,0.7,0.2,3.0
"""
X = [[0.25, 0.5, 0.125, -0.015], [0.75, 0.1, 0.375, 2.0], [0.3, 0.7, 0.2, 3.0]]
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def save(folder, content, name="spectra.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def quoted(text, separator):
    return "".join('"' + line.replace(separator, '","') + '"\n' for line in text.splitlines())


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal comma": EUROPEAN,
    "decimal comma and tabs": EUROPEAN.replace(";", "\t"),
    "decimal comma in quotes": quoted(EUROPEAN, ";"),
    "decimal comma in the spectra only": EUROPEAN.replace("22,5", "22.5"),
    "all quoted": quoted(CLEAN, ","),
    "text quoted": CLEAN.replace("train", '"train"'),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": quoted(CLEAN, ",").replace(",", " , "),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": LINES[0] + "\n" + ",\n".join([*LINES[1:], ""]),
    "empty first column": "".join(f",{line}\n" for line in LINES),
    "title": "Meat; spring batch,,,,,,\n\nExported,2024\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "unnamed ids": CLEAN.removeprefix("id"),
    "header one short": CLEAN.removeprefix("id,"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_data(tmp_path, form):
    data = read(save(tmp_path, SAVED_AS[form]))
    assert data.X.tolist() == X
    assert data.X.flags.c_contiguous and data.X.flags.writeable and data.X.dtype == np.float64
    assert data.wavelengths.tolist() == [850, 852, 854, 856]
    assert data.ids == data.table["id"].tolist() == ["007", "008", "009"]
    assert list(data.table) == ["id", "set", "fat"]
    assert data.labels("set") == ["train", "train", "test"]
    np.testing.assert_array_equal(data.reference("fat"), [22.5, np.nan, 8.4])


def test_gzip(tmp_path):
    assert read(save(tmp_path, gzip.compress(CLEAN.encode()), "A.CSV.GZ")).X.tolist() == X


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(tmp_path, encoding):
    path = save(tmp_path, CLEAN.replace("007", "blé").encode(encoding))
    with pytest.raises(ReadError, match=r"encoding= \(--encoding\)"):
        read(path)
    assert read(path, encoding=encoding).ids[0] == "blé"


def test_quoted_text_keeps_separators_quotes_and_line_breaks(tmp_path):
    text = CLEAN.replace("007", '"a,""b""\nc"').replace("009,test,8.4", '5" pan,test,low')
    data = read(save(tmp_path, text))
    assert data.ids == ['a,"b"\nc', "008", '5" pan']
    with pytest.raises(ReadError, match="line 5"):
        data.reference("fat")


@pytest.mark.parametrize(("separator", "mark"), [("\t", ","), (";", ".")])
def test_a_possible_thousands_separator_needs_the_decimal_option(tmp_path, separator, mark):
    text = "id 850 852 854\na 1_234 2_345 1_100\n".replace(" ", separator).replace("_", mark)
    path = save(tmp_path, text)
    with pytest.raises(ReadError, match="--decimal"):
        read(path)
    assert read(path, decimal=mark).X.tolist() == [[1.234, 2.345, 1.1]]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "inf", "1e999", "#DIV/0!", "1_0", '"0,1"'])
def test_a_bad_spectral_cell_is_named_or_dropped_on_request(tmp_path, cell):
    path = save(tmp_path, CLEAN.replace("0.75,0.1", f"0.75,{cell}"))
    with pytest.raises(ReadError, match="line 3, sample '008', column '852'"):
        read(path)
    data = read(path, drop_incomplete=True)
    assert data.X.tolist() == [X[0], X[2]]
    assert data.ids == ["007", "009"]
    assert data.reference("fat").tolist() == [22.5, 8.4]
    assert "Left out 1 of 3 rows" in data.notes[0]


def test_dropping_keeps_row_numbers_and_needs_a_survivor(tmp_path):
    assert read(save(tmp_path, "850,852\n1,x\n2,1\n"), drop_incomplete=True).ids == ["2"]
    with pytest.raises(ReadError, match="all 1 spectra"):
        read(save(tmp_path, "850,852\n1,x\n"), drop_incomplete=True)


def test_a_missing_value_code_in_a_spectrum_is_noted(tmp_path):
    data = read(save(tmp_path, CLEAN.replace("0.375", "-9999")))
    assert "line 3, sample '008', column '854'" in data.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n,,,\n", "empty"),
        (LINES[0], "no spectra"),
        ("\n".join(LINES[1:]), "no header"),
        ("a,2.617,2.618,2.621,2.63\nb,2.834,2.838,2.842,2.85\n", "no header"),
        (CLEAN.replace("852", "850"), "duplicate header '850' in columns 4 and 5"),
        (CLEAN.replace("set", "fat"), "duplicate header 'fat'"),
        (CLEAN.replace(",0.375", ""), "line 3, starting '008', has 6 cells"),
        (CLEAN.replace("0.375", "0,375"), "line 3, starting '008', has 8 cells"),
        (CLEAN.replace(",856", ""), "line 2, starting '007', has 7 cells"),
        ("lot,fat,850,852\na,9,0.51,0.52,0.54\nb,8,0.71,0.72,0.74\n", "may lack its last name"),
        (CLEAN.replace("008", '"008'), "line 3 has a quotation mark"),
        (CLEAN.replace("007", '"007').replace("008", '008"'), "line 2 has a quotation mark"),
        (CLEAN + CLEAN, "line 5 repeats the header"),
        (CLEAN + "Total,,30.9,1.3,1.3,0.7,4.985\n", "line 5, 'Total', looks like a summary"),
        (CLEAN + "Mean,,9,1,1,1,1\nCV,,9,1,1,1,1\n", "line 5, 'Mean', looks like a summary"),
        (CLEAN.replace(",", "|"), "--separator"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        ("id;1.100;1.102;1.104\na;0,5;0,2;0,3\n", "thousands separator"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, content, cause):
    path = save(tmp_path, content)
    with pytest.raises(ReadError) as error:
        read(path)
    assert cause in str(error.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "is truncated"),
        ("a.csv.gz", CLEAN.encode(), "not valid gzip"),
        ("a.XLSX", b"PK\x03\x04", "not a workbook"),
        ("a.jdx", b"##TITLE=a", "no ##END="),
    ],
    ids=["truncated", "not gzip", "excel", "jcamp"],
)
def test_a_bad_container_is_named(tmp_path, name, content, cause):
    with pytest.raises(ReadError, match=cause):
        read(save(tmp_path, content, name))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("separator", "|"),
        ("decimal", ";"),
        ("encoding", "hex"),
        ("id_column", "code"),
        ("id_column", "850"),
        ("channels", "850"),
        ("channels", "850:900"),
    ],
)
def test_a_bad_option_is_named(tmp_path, name, value):
    with pytest.raises(ReadError, match=f"{name}="):
        read(save(tmp_path, CLEAN), **{"channels": "850:856", name: value})


def test_a_missing_file_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (_blocks, "MAX_CHARACTERS", 500),
        (_blocks, "MAX_LINE_LENGTH", 30),
        (_blocks, "MAX_LINES", 50),
        (_layout, "MAX_COLUMNS", 6),
        (_in_rows, "MAX_VALUES", 100),
        (_in_rows, "MAX_TABLE_CELLS", 100),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    path = save(tmp_path, gzip.compress((CLEAN + f"{LINES[1]}\n" * 100).encode()), "a.csv.gz")
    with pytest.raises(ReadError, match=f"limit of {value} "):
        read(path)


def test_memory_stays_near_the_size_of_the_matrix(tmp_path):
    header, row = ",".join(map(str, range(1000, 2000))), ",".join(["0.123456"] * 1000)
    path = save(tmp_path, header + f"\n{row}" * 2000)
    tracemalloc.start()
    try:
        data = read(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert data.X.shape == (2000, 1000)
    assert peak < 1.5 * data.X.nbytes


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.floats(-1e300, 1e300), min_size=4, max_size=4),
    st.sampled_from(["{!r}", "{:.25e}", "{:.18f}"]),
    st.sampled_from([",.", ";,", "\t."]),
)
def test_values_are_correctly_rounded(tmp_path_factory, values, form, dialect):
    separator, mark = dialect
    cells = [form.format(value) for value in values]
    text = f"850 852 854 856\n{' '.join(cells)}".replace(".", mark).replace(" ", separator)
    data = read(save(tmp_path_factory.getbasetemp(), text), decimal=mark)
    assert data.X.tolist() == [[float(cell) for cell in cells]]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.sampled_from(list(SAVED_AS.values())),
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 12), st.text(',;\t\n". -e019X%'))),
    st.booleans(),
)
def test_a_damaged_file_is_read_consistently_or_refused(tmp_path_factory, text, edits, drop):
    for start, length, insert in edits[:3]:
        text = text[:start] + insert + text[start + length :]
    path = save(tmp_path_factory.getbasetemp(), text)
    try:
        data = read(path, drop_incomplete=drop)
    except ReadError as error:
        assert str(error).startswith(str(path))
    else:
        assert np.isfinite(data.X).all()
        assert data.X.shape == (len(data.ids), len(data.wavelengths))
        assert len(data.table) == len(data.ids)


@pytest.mark.parametrize(
    ("name", "rows", "axis"),
    [
        ("calibration/corn_glass_standards.csv", 11, "700 channels, 1100 to 2498, step 2"),
        ("calibration/corn_m5.csv", 80, "700 channels, 1100 to 2498, step 2"),
        ("calibration/corn_mp5.csv", 80, "700 channels, 1100 to 2498, step 2"),
        ("calibration/corn_mp6.csv", 80, "700 channels, 1100 to 2498, step 2"),
        ("calibration/gasoline.csv", 60, "401 channels, 900 to 1700, step 2"),
        ("calibration/mayonnaise.csv", 162, "351 channels, 1100 to 2500, step 4"),
        ("calibration/nirsoil.csv.gz", 825, "700 channels, 1100 to 2498, step 2"),
        ("calibration/raman_tablets.csv.gz", 120, "3401 channels, 3600 to 200, step 1"),
        ("calibration/tecator.csv", 215, "100 channels, 850 to 1048, step 2"),
        ("formats/text/datspir_X.csv", 12, "700 channels, 1100 to 2498, step 2"),
        ("formats/text/Micronir1700rep1.CSV", 60, "125 channels, 908.1 to 1676.2, step 6.19435"),
        ("formats/text/foss_xds_wheat2_sensAIfood.csv", 2, "1050 channels, 400 to 2498, step 2"),
    ],
)
def test_public_data_sets_agree_with_pandas(data_dir, name, rows, axis):
    data = read(data_dir / name)
    assert (len(data.X), data.describe_axis(), data.notes) == (rows, axis, [])
    separator = ";" if "datspir" in name or "Micronir" in name else ","
    cells = pd.read_csv(data_dir / name, sep=separator, dtype=str, keep_default_na=False).to_numpy()
    spectra = cells[:, -data.X.shape[1] :]
    assert data.X.tolist() == [[float(c.replace(",", ".")) for c in row] for row in spectra]
    assert data.ids == [cell.strip() for cell in cells[:, 0]]
