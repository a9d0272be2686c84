"""Files written by instruments and their programs."""

import numpy as np
import pandas as pd
import pytest
from format_files import read
from numpy.testing import assert_allclose, assert_array_equal

from overtone.io._errors import ReadError

T, A, R = "transmittance", "absorbance", "reflectance"
# The shape, the ends of the axis, its unit, the signal and the first value.
FILES = {
    "jcamp/BRUKER1.JCM": ((1, 3735), 4000.655, 400.162, "cm-1", T, 91.064453),
    "jcamp/BRUKER2.JCM": ((1, 3735), 4000.655, 400.162, "cm-1", A, 0.04052734),
    "jcamp/LABCALC.DX": ((1, 3435), 249.741, 3699.742, "cm-1", T, 0.971056),
    "jcamp/PE1800.DX": ((1, 3301), 4000, 700, "cm-1", T, 1.016),
    "jcamp/blckpac1.jdx": ((5, 176), 700, 350, "nm", A, -0.00613606),
    "jcamp/dupdec1.jdx": ((1, 3951), 4400, 450, "cm-1", T, 82.25),
    "jcamp/jtpolys.jdx": ((1, 1844), 447.484, 4002.284, "cm-1", T, 0.9816335),
    "jcamp/jtpolysd.jdx": ((1, 1844), 447.484, 4002.284, "cm-1", T, 0.9833762),
    "jcamp/tannic_acid.jdx": ((1, 1949), 100.595, 2854.713, "cm-1", None, 42.644),
    "spc/nir.spc": ((20, 700), 1100, 2498, "nm", "kubelka-munk", 0.000200484),
    "spc/RAMAN.SPC": ((1, 3632), 3996.823, -3005.956, "cm-1", "rmn intensity", 0.01710212),
    "spc/Ft-ir.spc": ((1, 1776), 4000, 450, "cm-1", T, 95.137497),
    "spc/m_ordz.spc": ((10, 857), 698.23, 4000.355, "cm-1", A, 0.02219367),
    "spc/s_xy.spc": ((1, 512), 1.086667, 6.017167, "min", None, 45333),
    "opus/MMP_2107_Test1.001": ((1, 1899), 11540, 3948, "cm-1", A, 0.07139988),
    "opus/BF_lo_01_soil_cal.1": ((1, 1716), 3997.397, 499.675, "cm-1", A, 0.12397847),
    "opus/test_spectra.0": ((1, 4819), 7498.292, 599.921, "cm-1", R, 0.5243432),
    "opus/peach_juice.0": ((1, 1816), 4000.116, 499.532, "cm-1", R, 0.9060335),
    "envi/corn-kernel-hyperspectral.hdr": ((1333, 580), 366.551, 1048.421, "nm", None, 22),
    "envi/4_noimage_agg256.hdr": ((64, 9), 1990.178, 2113.6, None, None, 1.3126681),
    "mat/dso.mat": ((20, 426), 2210.059, 1800.253, "cm-1", None, 9.1202557e-05),
}


@pytest.fixture
def folder(data_dir):
    return data_dir / "formats"


@pytest.mark.parametrize("name", FILES)
def test_shape_axis_and_signal(folder, name):
    shape, first, last, unit, signal, value = FILES[name]
    found = read(folder / name)
    assert (found.X.shape, found.axis_unit, found.signal) == (shape, unit, signal)
    assert_allclose(found.wavelengths[[0, -1]], [first, last], rtol=2e-6)
    assert found.X[0, 0] == pytest.approx(value, rel=3e-5)
    assert found.X.dtype == float and found.X.flags.c_contiguous and found.X.flags.writeable
    assert np.isfinite(found.X).all()


def test_plain_and_difference_forms_give_the_same_integers(folder):
    plain, packed = (read(folder / "jcamp" / name) for name in ("jtpolys.jdx", "jtpolysd.jdx"))
    assert_array_equal(np.rint(plain.X / 2.384185791e-09), np.rint(packed.X / 2.3884185791e-09))
    assert not plain.notes
    assert "FIRSTY says 0.981633" in packed.notes[0]


def test_one_sample_as_transmittance_and_as_absorbance(folder):
    percent, absorbance = (read(folder / f"jcamp/BRUKER{i}.JCM") for i in (1, 2))
    clear = percent.X > 10
    assert_allclose(absorbance.X[clear], 2 - np.log10(percent.X[clear]), atol=1e-3)
    assert "in percent" in percent.notes[0]


def test_blocks_with_differing_axes(folder):
    path = folder / "jcamp/compound.jdx"
    with pytest.raises(ReadError, match=r"5 spectra whose axes differ.*--part.*'block 3' \(3951"):
        read(path)
    members = [read(path, str(i)) for i in range(1, 6)]
    assert [member.X.shape[1] for member in members] == [1976, 1976, 3951, 1976, 3951]
    assert_allclose([m.X[0, 0] for m in members], [0.0467, 0.0554, 0.5607, 0.378, 0.5385])
    assert read(path, "BLOCK 3").part == members[2].part == members[2].parts[2] == "block 3"


@pytest.mark.parametrize("name", ["Ft-ir.spc", "s_xy.spc"])
def test_spc_equals_its_text_export(folder, name):
    found = read(folder / "spc" / name)
    assert_allclose(np.c_[found.wavelengths, found.X[0]], np.loadtxt(folder / f"spc/{name}.txt"))
    assert any("chromatogram" in note for note in found.notes) == (name == "s_xy.spc")


def test_spc_subfiles_have_their_own_number_type_and_time(folder):
    mixed, old = read(folder / "spc/nir.spc"), read(folder / "spc/m_ordz.spc")
    assert_allclose(mixed.X.max(axis=1)[:4], [4.04, 4.04, 3.11, 4.28], atol=0.01)
    assert old.columns["z (min)"][:2] == ["18.977196", "21.411097"]
    assert np.median(np.abs(np.diff(old.X))) < 1e-3  # swapped words would give noise


def test_mass_spectra_with_an_axis_each(folder):
    with pytest.raises(ReadError, match=r"512 mass spectra whose axes differ.*'1' \(8 points"):
        read(folder / "spc/m_xyxy.spc")
    first = read(folder / "spc/m_xyxy.spc", "1")
    assert (first.axis_unit, len(first.parts)) == ("m/z", 512)
    assert_allclose([first.wavelengths[:2], first.X[0, :2]], [[43.9, 42.9], [6823, 3188]])


def test_opus_reads_the_treated_block_and_offers_the_raw(folder):
    axis, exported = np.loadtxt(folder / "opus/peach_juice.dpt", comments=["#", ";"]).T
    treated = read(folder / "opus/peach_juice.0")
    assert_allclose(treated.X[0], exported, rtol=0, atol=5.1e-6)
    assert_allclose(treated.wavelengths, axis, rtol=0, atol=1e-5)
    assert treated.ids == ["Peach juice colorful spot"]
    assert all(word in treated.notes[0] for word in ("'reflectance'", "cm-1", "'reflectance-raw'"))
    raw = read(folder / "opus/peach_juice.0", "Reflectance-Raw")
    assert np.abs(raw.X[0] - exported).max() == pytest.approx(0.017, abs=1e-3)


def test_opus_blocks_have_their_own_axes(folder):
    path = folder / "opus/MMP_2107_Test1.001"
    assert {name: read(path, name).X.size for name in read(path).parts} == {
        "absorbance": 1899,
        "sample": 1862,
        "reference": 1868,
        "sample-interferogram": 15044,
        "reference-interferogram": 15044,
        "match": 1862,
        "match-channel-2": 1862,
    }


def test_envi_pixels(folder):
    kernel = read(folder / "envi/corn-kernel-hyperspectral.raw")
    assert (kernel.X.min(), kernel.X.max(), kernel.X.sum()) == (0, 2887, 465077677)
    row = 15 * 43 + 21
    assert (kernel.columns["line"][row], kernel.columns["sample"][row]) == ("15", "21")
    assert kernel.X[row, 290] == 2478
    assert "no byte order" in kernel.notes[0] and "no header offset" in kernel.notes[1]
    assert read(folder / "envi/4_noimage_agg256.dat").X.mean() == pytest.approx(0.949810, abs=1e-6)


@pytest.mark.parametrize("instrument", ["m5", "mp5", "mp6"])
def test_corn_equals_its_tables(data_dir, folder, instrument):
    table = pd.read_csv(data_dir / f"calibration/corn_{instrument}.csv")
    spectra, values = (read(folder / "mat/corn.mat", p) for p in (f"{instrument}spec", "propvals"))
    assert_allclose(spectra.X, table.iloc[:, 5:], rtol=1e-12)
    assert_array_equal(spectra.wavelengths, table.columns[5:].astype(float))
    assert_allclose(values.X, table.iloc[:, 1:5], rtol=1e-12)
    assert values.channel_names == ["Moisture", "Oil", "Protein", "Starch"]
    assert values.wavelengths is None


def test_corn_needs_a_choice(folder):
    with pytest.raises(ReadError, match=r"'m5spec' \(80 x 700\).*'propvals' \(80 x 4\).*--part"):
        read(folder / "mat/corn.mat")


def test_tecator_equals_its_table(data_dir, folder):
    table = pd.read_csv(data_dir / "calibration/tecator.csv")
    X, y = (read(folder / f"mat/Tecator{name}.mat") for name in "XY")
    assert (X.X.shape, y.X.shape, X.wavelengths) == ((240, 100), (240, 1), None)
    assert_allclose(X.X[:215], table.iloc[:, -100:], rtol=1e-12)
    assert_allclose(y.X[:215, 0], table["fat"], rtol=1e-12)


def test_dataset_labels_and_row_axis(folder):
    found = read(folder / "mat/dso.mat")
    assert found.ids[0].startswith("*Résultat de Soustraction:Eli_077")
    assert list(found.columns) == ["Filename", "Acquisition date (GMT)", "P / bar"]
    assert float(found.columns["P / bar"][0]) == pytest.approx(7.30728994e-06)
