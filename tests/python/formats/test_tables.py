"""Spectra in columns, folders, workbooks and Parquet, and references from a second table."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

import overtone as ot
from overtone.io import _blocks

IDS = ["007", "b", "c c"]


@pytest.fixture(scope="module")
def X(tecator):
    return tecator.X[:3, :20]


@pytest.fixture(scope="module")
def rows(X):
    return [["id", *range(850, 890, 2)], *([n, *x] for n, x in zip(IDS, X.tolist(), strict=True))]


@pytest.fixture(scope="module")
def columns(rows):
    return [["Wavelength (nm)", *IDS], *map(list, list(zip(*rows, strict=True))[1:])]


def text_of(table, separator=",", decimal="."):
    lines = (separator.join(str(cell).replace(".", decimal) for cell in row) for row in table)
    return "\n".join(lines) + "\n"


def saved(path, table, *dialect):
    path.write_text(text_of(table, *dialect))
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    book.save(path)
    return path


def holds(data, X, ids=IDS):
    assert_equal(data.X, X)
    assert data.X.flags.c_contiguous
    assert (data.ids, data.wavelengths.tolist()) == (ids, list(range(850, 890, 2)))
    return True


@pytest.mark.parametrize("dialect", [",.", ";,", "\t.", "\t,"])
@pytest.mark.parametrize("above", [[], [["Export of Monday"], []]])
def test_columns_give_what_rows_give(tmp_path, columns, X, dialect, above):
    data = ot.read(saved(tmp_path / "a.csv", above + columns, *dialect))
    assert holds(data, X)
    assert (data.layout, data.axis_unit) == ("columns", "nm")


def test_an_axis_before_each_spectrum_must_be_the_same(tmp_path, columns, X):
    paired = [[cell for value in row[1:] for cell in (row[0], value)] for row in columns]
    assert holds(ot.read(saved(tmp_path / "a.csv", paired)), X)
    paired[5][2] += 1
    with pytest.raises(ot.ReadError, match="not a set of spectra on one axis"):
        ot.read(saved(tmp_path / "a.csv", paired))


def test_a_gap_in_a_column_is_named_or_its_spectrum_left_out(tmp_path, columns, X):
    broken = [row.copy() for row in columns]
    broken[7][2] = ""
    with pytest.raises(ot.ReadError, match="line 8, column 3"):
        ot.read(saved(tmp_path / "a.csv", broken))
    assert holds(ot.read(tmp_path / "a.csv", drop_incomplete=True), X[::2], IDS[::2])


def test_a_row_of_units_is_no_spectrum(tmp_path, columns, X):
    assert holds(ot.read(saved(tmp_path / "a.csv", [columns[0], ["-"] * 4, *columns[1:]])), X)


def test_a_single_spectrum_is_not_misread(tmp_path, columns):
    table = [["Wavelength", "Absorbance"], *(row[:2] for row in columns[1:])]
    with pytest.raises(ot.ReadError, match="the axis seems to be 'Wavelength'"):
        ot.read(saved(tmp_path / "a.csv", [row[::-1] for row in table]))
    table[1][1] = ""
    with pytest.raises(ot.ReadError, match="line 2, column 2: the cell is empty"):
        ot.read(saved(tmp_path / "a.csv", table))


@pytest.mark.parametrize("dialect", [",.", ";,", " .", "\t."])
def test_a_folder_has_a_spectrum_in_each_file(tmp_path, columns, X, dialect):
    for place, name in enumerate(IDS, 1):
        saved(tmp_path / f"{name}.txt", [[row[0], row[place]] for row in columns[1:]], *dialect)
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    assert holds(ot.read(tmp_path), X)
    saved(tmp_path / "d.txt", [[row[0] + 1, row[1]] for row in columns[1:]], *dialect)
    with pytest.raises(ot.ReadError, match=r"one axis.*'d.txt'"):
        ot.read(tmp_path)


@pytest.mark.parametrize("layout", ["rows", "columns"])
@pytest.mark.parametrize("margin", [0, 2])
def test_a_sheet_gives_what_text_gives(tmp_path, request, X, layout, margin):
    table = [[]] * margin + [[None] * margin + row for row in request.getfixturevalue(layout)]
    assert holds(ot.read(workbook(tmp_path / "a.XLSX", notes=[["Read me"]], scans=table)), X)


def test_an_error_names_the_row_of_the_sheet(tmp_path, rows):
    table = [[], [], *rows[:2], [*rows[2][:-1], "high"]]
    with pytest.raises(ot.ReadError, match=r"line 5, sample 'b'.*'high'"):
        ot.read(workbook(tmp_path / "a.xlsx", scans=table))


def test_sheets_are_chosen_and_joined_by_name(tmp_path, rows, X):
    lab = [["Sample", "fat"], ["b", 2.5], ["007", 1.5]]
    path = workbook(tmp_path / "a.xlsx", old=rows[:2], new=rows, lab=lab)
    with pytest.raises(ot.ReadError, match=r"part=.*'old'|'old'.*part="):
        ot.read(path)
    data = ot.read(path, part="NEW", references_part="lab")
    assert holds(data, X)
    assert_equal(data.reference("fat"), [1.5, 2.5, np.nan])


def test_parquet_keeps_every_digit(tmp_path, rows, X):
    frame = pd.DataFrame(rows[1:], columns=list(map(str, rows[0]))).set_index("id")
    (frame / 3).to_parquet(tmp_path / "a.parquet")
    assert holds(ot.read(tmp_path / "a.parquet"), X / 3)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet"])
def test_a_damaged_table_is_refused(tmp_path, rows, name):
    whole = workbook(tmp_path / "whole.xlsx", scans=rows).read_bytes()
    for content in b"", b"id,850\n", whole[: len(whole) // 2]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ot.ReadError, match=name):
            ot.read(tmp_path / name)


def test_references_are_joined_by_name_and_the_rest_listed(tmp_path, rows):
    lab = [["Lab report"], ["Sample", "fat"], ["C C", 3.5], ["7", 9.5], ["b", "<0.1"]]
    data = ot.read(
        saved(tmp_path / "a.csv", rows), references=saved(tmp_path / "lab.csv", lab, ";", ",")
    )
    assert data.unmatched == {"spectra": ["007"], "references": ["7"]}
    assert data.labels("fat", allow_empty=True) == ["", "<0,1", "3,5"]
    assert len(data.notes) == 2
    with pytest.raises(ot.ReadError, match=r"lab.csv: line 5, sample 'b'"):
        data.reference("fat")


def test_replicates_share_their_reference(tmp_path, rows):
    lab = saved(tmp_path / "lab.csv", [["id", "fat"], ["b", 2], ["007", 1], ["c c", 3]])
    data = ot.read(saved(tmp_path / "a.csv", rows + rows[1:]), references=lab)
    assert data.reference("fat").tolist() == [1, 2, 3, 1, 2, 3]


@pytest.mark.parametrize(
    ("lab", "cause"),
    [
        ([["id", "fat"], ["b", 1], ["b", 2]], "'b' has several rows"),
        ([["id", "fat"], ["x", 1], ["y", 2]], "no name matches"),
        ([["007", 1], ["b", 2]], "add a row of column names"),
    ],
)
def test_references_that_cannot_be_joined_are_refused(tmp_path, rows, lab, cause):
    with pytest.raises(ot.ReadError, match=cause):
        ot.read(saved(tmp_path / "a.csv", rows), references=saved(tmp_path / "lab.csv", lab))


@pytest.mark.parametrize("block", [1, 97, 4000])
def test_the_size_of_a_block_changes_nothing(tmp_path, monkeypatch, tecator, block):
    X = np.tile(tecator.X[:, :20], (2, 1))
    ids = [f"s,{row}\n!" if row % 101 == 0 else f"é{row}" for row in range(len(X))]
    text = pd.DataFrame(X, ids, range(850, 890, 2)).to_csv(index_label="id", lineterminator="\r\n")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    monkeypatch.setattr(_blocks, "BLOCK", block)
    data = ot.read(tmp_path / "a.csv.gz")
    assert holds(data, X, [ids[row] if row % 101 else data.ids[row] for row in range(len(X))])
    assert data.ids[303].split() == ["s,303", "!"]


PUBLIC = [
    ("text/FTIR_Spectra_instant_coffee.csv", (56, 286), 811, 1911),
    ("text/avocado", (4, 228), 902, 1701),
    ("text/OceanView.txt", (1, 2389), 188, 2117),
    ("xlsx/micronir_forensic_T_avg.xlsx", (71, 125), 908, 1676),
    ("xlsx/datspir.xlsx", (12, 700), 1100, 2498),
    ("opus/peach_juice.dpt", (1, 1816), 4000, 500),
    ("spc/Ft-ir.spc.txt", (1, 1776), 4000, 450),
    ("spc/nir.spc", (20, 700), 1100, 2498),
    ("jcamp/blckpac1.jdx", (5, 176), 700, 350),
    ("mat/dso.mat", (20, 426), 2210, 1800),
]


@pytest.mark.parametrize(("name", "shape", "first", "last"), PUBLIC)
def test_public_files_have_their_published_sizes(data_dir, name, shape, first, last):
    data = ot.read(data_dir / "formats" / name)
    assert data.X.shape == shape
    assert_allclose(data.wavelengths[[0, -1]], [first, last], atol=1)


def test_public_exports_agree_with_plain_readers(data_dir):
    folder = data_dir / "formats/text"
    coffee = folder / "FTIR_Spectra_instant_coffee.csv"
    assert_equal(ot.read(coffee).X, np.loadtxt(coffee, delimiter=",", skiprows=3)[:, 1:].T)
    raman = ot.read(folder / "labspec_raman")
    for name, spectrum in zip(raman.labels("file"), raman.X, strict=True):
        assert_equal(
            spectrum, np.loadtxt(folder / "labspec_raman" / name, encoding="latin-1")[:, 1]
        )
    fruit = ot.read(folder / "avocado")
    for name, spectrum in zip(fruit.labels("file"), fruit.X, strict=True):
        assert_equal(
            spectrum, np.loadtxt(folder / "avocado" / name, delimiter=",", skiprows=22)[:, 1]
        )


def test_public_references_are_joined(data_dir, public, tecator):
    folder = data_dir / "formats"
    text = ot.read(folder / "text/datspir_X.csv", references=folder / "text/datspir_Y.csv")
    book = ot.read(folder / "xlsx/datspir.xlsx", references_part="Y")
    assert_allclose(book.X, text.X, atol=1e-6)
    assert_allclose(book.reference("cp"), text.reference("cp"), atol=0.005)
    cane = ot.read(folder / "text/Micronir1700rep1.CSV", references=folder / "text/References.csv")
    assert np.isfinite(cane.reference("IVOMD")).sum() == 60
    corn = ot.read(folder / "mat/corn.mat", part="mp5spec", references_part="propvals")
    assert_allclose(corn.X, public("corn_mp5.csv").X)
    assert_allclose(corn.reference("oil"), public("corn_mp5.csv").reference("oil"))
    meat = ot.read(folder / "mat/TecatorX.mat", references=folder / "mat/TecatorY.mat")
    assert_allclose(meat.X[:215], tecator.X)
    assert_allclose(meat.table.iloc[:215, -1], tecator.reference("fat"))
