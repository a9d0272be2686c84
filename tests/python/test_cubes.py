"""Models over cubes, against the same spectra as rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import overtone as ot
from envi_files import write_cube
from overtone.io import _envi


@pytest.fixture(scope="module")
def model(tecator):
    return ot.calibrate(tecator, tecator.reference("fat"), linear_only=True, signal="absorbance")


@pytest.fixture
def spectra(tecator):
    return tecator.X[:210].reshape(14, 15, 100).copy()


def whole(cube):
    return np.concatenate(list(cube.strips()))


def test_real_files(data_dir):
    kernel = ot.Cube(data_dir / "formats/envi/corn-kernel-hyperspectral.hdr")
    values = whole(kernel)
    assert (values.shape, values.sum(), values[15, 21, 290]) == ((31, 43, 580), 465077677, 2478)
    assert (kernel.axis_unit, len(kernel.notes)) == ("nm", 2)
    assert "byte order" in kernel.notes[0]
    image = whole(ot.Cube(data_dir / "formats/envi/4_noimage_agg256.hdr"))
    assert [image[0, 0, 0], image.mean()] == pytest.approx([1.3126681, 0.949810], abs=1e-6)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("big_endian", [False, True])
def test_each_layout_gives_the_rows_results(
    model, spectra, tmp_path, monkeypatch, interleave, big_endian
):
    monkeypatch.setattr(_envi, "_STRIP_BYTES", 4 * 15 * 100 * 3)
    values = spectra.astype(np.float32)
    header = write_cube(
        tmp_path / "c",
        values,
        interleave,
        big_endian,
        wavelength=model.wavelengths,
        header_offset=7,
    )
    maps, rows = model.assess_cube(header, 0.9), model.assess(values.reshape(-1, 100), 0.9)
    for name, layer in maps.layers.items():
        assert_array_equal(layer.ravel(), getattr(rows, name))
    assert_allclose(model.predict_cube(header), maps["value"], atol=1e-8)
    assert_allclose(model.predict_cube(values[::-1, ::2]), maps["value"][::-1, ::2], atol=1e-8)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "uint32", "float32", "float64"])
@pytest.mark.parametrize("samples", [1, 7, 9, 515, 530])
def test_values_alone_are_those_of_the_assessment(model, tecator, dtype, samples):
    assert set(model.coefficients) == {"raw", "snv"}
    random = np.random.default_rng(samples)
    values = (40 * tecator.X[random.integers(0, 215, (6, samples))]).astype(dtype)
    values[0, 0], values[1, -1], values[2, 0, 99], values[3, -1, 50] = 0, 100, 250, 1
    values[4, 0, 0] = np.nan if values.dtype.kind == "f" else 251
    for layout in (values, np.ascontiguousarray(values.swapaxes(1, 2)).swapaxes(1, 2)):
        cube = ot.Cube(layout, saturation=250, no_data=1)
        expected = model.assess_cube(cube)["value"]
        assert np.isnan(expected).sum() == 4
        assert_allclose(model.predict_cube(cube), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_other_kinds_of_model(tecator, spectra):
    rows, fat = spectra.reshape(-1, 100), tecator.reference("fat")
    curved = ot.calibrate(tecator.X[:60], fat[:60], preprocess="snv")
    assert curved.holds_spectra
    moved = curved.transfer(rows[:9], 1.1 * rows[:9])
    for model in (curved, moved):
        assert_allclose(model.assess_cube(spectra)["upper"].ravel(), model.assess(rows).upper)
        assert_allclose(model.predict_cube(spectra).ravel(), model.predict(rows))
    classes = ot.calibrate(tecator.X[:60], np.where(fat[:60] > 15, "fat", "lean"), preprocess="snv")
    codes = classes.assess_cube(spectra)["class"].astype(int).ravel()
    assert_array_equal(classes.classes[codes], classes.predict(rows))


def test_references_give_back_the_spectra(model, spectra, tmp_path):
    random = np.random.default_rng(0)
    dark, white = random.uniform(50, 99, (3, 15, 100)), random.uniform(3e4, 6e4, (5, 15, 100))
    raw = dark.mean(0) + 10**-spectra * (white.mean(0) - dark.mean(0))
    files = {"dark": write_cube(tmp_path / "d", dark), "white": write_cube(tmp_path / "w", white)}
    raw[2, 3, 50] = 0
    maps = model.assess_cube(ot.Cube(raw, absorbance=True, **files))
    expected = model.predict_cube(spectra)
    expected[2, 3] = np.nan
    assert_allclose(maps["value"], expected, atol=1e-7)
    assert maps.counts["undefined"] == 1
    with pytest.raises(ValueError, match="signal is 'absorbance'"):
        model.predict_cube(ot.Cube(raw, **files))
    with pytest.raises(ValueError, match="swapped"):
        ot.Cube(raw, dark=white, white=dark)
    with pytest.raises(ValueError, match="white has 99 bands"):
        ot.Cube(raw, white=white[0, 0, 1:])


def test_unusable_pixels_are_masked_and_counted(model, spectra, tmp_path):
    counts = np.round(1e4 * spectra).astype(np.uint16)
    expected = model.predict_cube(counts / 1e4)
    counts[0, 1, 7], counts[0, 2], counts[1, :3, 99] = 9, 0, 65535
    header = write_cube(tmp_path / "c", counts, reflectance_scale_factor=1e4, data_ignore_value=9)
    maps = model.assess_cube(header)
    assert maps.counts == {"used": 205, "no data": 1, "zero": 1, "saturated": 3, "undefined": 0}
    assert_allclose(maps["value"], np.where(maps.mask == 0, expected, np.nan), atol=1e-8)

    reals = spectra.astype(np.float32)
    reals[0, :4, 5] = np.nan, np.inf, -9999.9, 7
    mask = model.assess_cube(ot.Cube(reals, no_data=-9999.9, saturation=7)).mask
    assert (mask[0, :4].tolist(), mask.sum()) == ([1, 1, 1, 3], 6)


def test_a_pixel_that_a_step_refuses_spoils_no_other(tecator, spectra):
    model = ot.calibrate(
        tecator.X, tecator.reference("fat"), linear_only=True, preprocess="from_absorbance"
    )
    expected = model.predict_cube(spectra)
    spectra[5, 5, 5], expected[5, 5] = -1e9, np.nan
    with pytest.raises(ValueError, match="sample 5"):
        model.predict(spectra[5])
    assert_array_equal(model.predict_cube(spectra), expected)


def test_bands_are_matched_by_wavelength(model, spectra, tmp_path):
    expected = model.predict_cube(spectra)
    wider = np.dstack([np.full((14, 15, 2), np.nan), spectra])[..., ::-1]
    axis = np.r_[800, 820, model.wavelengths][::-1]
    assert_allclose(model.predict_cube(ot.Cube(wider, wavelengths=axis)), expected, atol=1e-8)
    with pytest.raises(ValueError, match="shifted by 1"):
        model.predict_cube(ot.Cube(spectra, wavelengths=model.wavelengths + 1))
    with pytest.raises(ValueError, match="100 channels, and the cube 102"):
        model.predict_cube(wider)

    good = np.arange(100) != 40
    spectra[..., 40] = np.nan
    header = write_cube(tmp_path / "c", spectra, wavelength=model.wavelengths, bbl=good.astype(int))
    with pytest.raises(ValueError, match=r"bad band\(s\), such as band 41 \(930\)"):
        model.predict_cube(header)
    rows = spectra[..., good].reshape(-1, 99)
    bridged = model.predict(rows, wavelengths=model.wavelengths[good], resample=True)
    assert_array_equal(model.predict_cube(header, resample=True).ravel(), bridged)


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" = ", "\t=").replace("\n", "\n\n"),
        lambda text: text + "; lines = 9\ndescription = {a\nsamples = 1 }\n",
    ],
)
def test_headers_as_programs_write_them(tmp_path, change):
    values = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    header = write_cube(tmp_path / "c", values, wavelength=[1, 2, 3, 4], wavelength_units="nm")
    header.write_bytes(change(header.read_text()).encode())
    (tmp_path / "c.img").rename(tmp_path / "C.RAW")
    cube = ot.Cube(header)
    assert_array_equal(whole(cube), values)
    assert (cube.wavelengths.tolist(), cube.axis_unit, cube.notes) == ([1, 2, 3, 4], "nm", [])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"lines": 3}, "has 48 bytes, where the header describes 72"),
        ({"data_type": 1}, "has 48 bytes, where the header describes 24"),
        ({"lines": 10**17}, "where the header describes"),
        ({"samples": "three"}, "samples must be a whole number"),
        ({"data_type": 6}, "data type 6"),
        ({"byte_order": 2}, "byte order"),
        ({"wavelength": ["1,5", "2,5", "3,5", "4,5"]}, "lists 8 numbers where 4"),
        ({"wavelength": "{1, 2"}, "not closed"),
    ],
)
def test_bad_headers(tmp_path, fields, cause):
    with pytest.raises(ot.ReadError, match=cause):
        ot.Cube(write_cube(tmp_path / "c", np.ones((2, 3, 4), np.int16), **fields))
