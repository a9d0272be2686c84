"""What each column is taken to be: a channel, an id, a reference value or a label."""

import numpy as np
import pytest

from overtone.io import ReadError, read

AXIS = "1100,1102,1104,1106,1108"


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "spectra.csv"
        path.write_text(text, encoding="utf-8")
        return read(path, **options)

    return load


def under(header):
    """Two rows of numbers below a header."""
    columns = range(header.count(",") + 1)
    rows = [",".join(f"{0.1 + (7 * i + row) % 5:g}" for i in columns) for row in range(2)]
    return "\n".join([header, *rows])


def with_column(*cells):
    return f"id,Fat,{AXIS}\n" + "".join(f"s{i},{c},1,3,2,5,4\n" for i, c in enumerate(cells, 1))


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("{}", None),
        ("X{}", None),
        ("{} nm", "nm"),
        ("{}NM", "nm"),
        ("NIR.{} nm", "nm"),
        ("NIR.{}.nm", "nm"),
        ("{} (cm^-1)", "cm-1"),
        ("{} um", "µm"),
    ],
)
def test_header_styles(load, form, unit):
    names = [form.format(value) for value in (900, 902.5, 905)]
    data = load(under(",".join(["fat", *names])))
    assert data.wavelengths.tolist() == [900, 902.5, 905]
    assert (data.channel_names, data.axis_unit) == (names, unit)


@pytest.mark.parametrize(
    ("header", "description"),
    [
        ("1104 nm,1102 nm,1100 nm", "3 channels, 1104 to 1100 nm, step 2"),
        ("998,1 000,1\u202f002", "3 channels, 998 to 1002, step 2"),
        ("900,902,904,1400,1402,1404", "6 channels, 900 to 1404, uneven steps of 2 to 496"),
        ("1880,1882,1884,1950,1952,1954", "6 channels, 1880 to 1954, uneven steps of 2 to 66"),
        ("1445,1680,1722,1734,1759,1940", "6 channels, 1445 to 1940, uneven steps of 12 to 235"),
        ("2019,2020,2021,2022,2023", "5 channels, 2019 to 2023, step 1"),
        ("900,903.33,906.67,910", "4 channels, 900 to 910, step 3.33333"),
    ],
)
def test_legal_axes(load, header, description):
    assert load(under(header)).describe_axis() == description


@pytest.mark.parametrize(
    "header", [f"2023,{AXIS}", f"{AXIS},2023", f"2023,fat,{AXIS}", f"2022,2023,{AXIS}"]
)
def test_a_year_beside_the_spectra_is_not_a_channel(load, header):
    data = load(under(header))
    assert data.wavelengths.tolist() == [1100, 1102, 1104, 1106, 1108]
    assert data.table["2023"].dtype == np.float64
    assert "'2023'" in data.notes[0]


def test_a_year_before_a_descending_axis_is_not_a_channel(load):
    assert load(under("2023,1108,1106,1104")).wavelengths.tolist() == [1108, 1106, 1104]


@pytest.mark.parametrize(
    ("header", "channels", "count"),
    [
        ("2014,2016,2018,2020,2023", "2014:2020", 4),
        (f"{AXIS},2022,2023", "1100:1108", 5),
        (f"0,{AXIS}", (1100, 1108), 5),
        (f"{AXIS},1500", ("1100", "1500"), 6),
        (f"{AXIS},1105,1107,1109", "1100:1109", 8),
        (f"{AXIS},111O,1112,1114", "1100:1108", 5),
        ("1100 nm,1102,1104,1106", "1100:1106", 4),
    ],
)
def test_an_ambiguous_axis_is_settled_by_channels(load, header, channels, count):
    with pytest.raises(ReadError, match=r"channels= \(--channels\)"):
        load(under(header))
    assert len(load(under(header), channels=channels).wavelengths) == count


def test_channels_without_numeric_headers(load):
    text = "V1,V2,V3,fat,id\n1,2,3,4,a\n"
    with pytest.raises(ReadError, match="--channels"):
        load(text)
    data = load(text, channels="v1:v3")
    assert (data.X.tolist(), data.wavelengths, data.ids) == ([[1, 2, 3]], None, ["a"])
    assert data.describe_axis() == "3 channels, V1 to V3"


def test_a_mistyped_end_header_is_noted(load):
    data = load("id,11OO,1102,1104\na,0.51,0.52,0.54\nb,0.71,0.72,0.74\n")
    assert "'11OO', was not read as a channel" in data.notes[0]


@pytest.mark.parametrize("header", ["Wavelength,101,102,103", ",1,2,3", ",101,102,103", "nm,a,b,c"])
def test_spectra_in_columns_are_not_taken_for_rows(load, header):
    text = header + "".join(f"\n{1100 + 2 * i},0.1,0.3,0.2" for i in range(12))
    if header == ",101,102,103" or header == ",1,2,3":
        with pytest.raises(ReadError, match="layout="):
            load(text)
    data = load(text, layout="columns" if header[0] == "," else None)
    assert (data.X[:, 0].tolist(), data.ids) == ([0.1, 0.3, 0.2], header.split(",")[1:])


def test_wavelengths_below_channel_numbers_are_not_a_spectrum(load):
    with pytest.raises(ReadError, match="keep one header row"):
        load("id,1,2,3\n,1100,1102,1104\na,0.1,0.3,0.2\n")


@pytest.mark.parametrize(
    ("header", "first", "second", "options", "ids"),
    [
        ("Sample ID", "0100", "0101", {}, ["0100", "0101"]),
        ("sample,id", "1,a", "1,b", {}, ["a", "b"]),
        (",id", "0,a", "1,b", {}, ["a", "b"]),
        ('"id"', '"1","a"', '"2","b"', {}, ["a", "b"]),
        ("Probe", "a", "b", {}, ["a", "b"]),
        ("fat", "10", "11", {}, ["1", "2"]),
        ("fat,lot", "3,07", "4,08", {"id_column": "LOT"}, ["07", "08"]),
        ("0", "07", "08", {"id_column": "0"}, ["07", "08"]),
    ],
)
def test_ids(load, header, first, second, options, ids):
    data = load(f"{header},{AXIS}\n{first},1,3,2,5,4\n{second},2,1,3,4,5\n", **options)
    assert (data.ids, data.X.shape) == (ids, (2, 5))


def test_empty_and_repeated_ids_are_noted(load):
    data = load(with_column(1, 2, 3).replace("s2", "s1").replace("s3", ""))
    assert data.notes == ["The id is empty in 1 of 3 rows.", "Some ids occur more than once: 's1'."]


def test_reference_reads_percentages_and_missing_marks(load):
    data = load(with_column("12.3%", "4 %", "5", "n/a", "NA", ""))
    expected = [12.3, 4, 5, np.nan, np.nan, np.nan]
    np.testing.assert_array_equal(data.reference(" fat "), expected)
    np.testing.assert_array_equal(data.table["Fat"], expected)


@pytest.mark.parametrize("cell", ["<0.05", "high", "n.d.", "-999", "-9999.0", "inf", "1,234"])
def test_reference_names_the_cell_it_refuses(load, cell):
    data = load(with_column("1.5", f'"{cell}"'))
    with pytest.raises(ReadError, match=f"line 3, sample 's2', column 'Fat': '{cell}'"):
        data.reference("Fat")


def test_reference_refuses_fractions_among_percentages(load):
    with pytest.raises(ReadError, match="fraction among percentages"):
        load(with_column("12.3%", "0.125")).reference("Fat")


def test_a_column_with_any_text_stays_text(load):
    assert load(with_column("1.50", "<0.05")).table["Fat"].tolist() == ["1.50", "<0.05"]


def test_column_names_match_exactly_before_ignoring_case(load):
    data = load(f"fat,Fat,{AXIS}\n1,2,1,3,2,5,4\n")
    assert data.reference("Fat").tolist() == [2]
    with pytest.raises(ReadError, match="could mean 'fat', 'Fat'"):
        data.reference("FAT")
    with pytest.raises(ReadError, match="no column 'oil'; the columns are 'fat', 'Fat'"):
        data.labels("oil")


def test_labels_are_as_typed(load):
    labels = load(with_column("01", "1", "caf\u00e9", "cafe\u0301")).labels("fat")
    assert labels == ["01", "1", "café", "café"]


@pytest.mark.parametrize("cell", ["", "Train", "train."])
def test_labels_refuse_an_empty_cell_or_a_second_spelling(load, cell):
    with pytest.raises(ReadError, match="line 3, sample 's2', column 'Fat'"):
        load(with_column("train", cell)).labels("Fat")
