import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import spectral
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from spectral.io.envi import SpectralLibrary

import overtone as ot
from envi_files import write_cube
from overtone.cli import _cubes
from overtone.io import _envi

PLACE = "UTM, 1, 1, 500000, 4000000, 30, 30, 33, North"


@pytest.fixture
def scene(run, meat, monkeypatch):
    """Writes scene.hdr, which is read two lines at a time."""
    values = meat.iloc[:150, 2:].to_numpy(np.float32).reshape(15, 10, 25).copy()
    values[3, 4] = 0
    axis = meat.columns[2:].astype(float)
    write_cube(Path("scene"), values, wavelength=axis, map_info=f"{{{PLACE}}}")
    monkeypatch.setattr(_envi, "_STRIP_BYTES", 2 * values[0].nbytes)
    return values


def layers(header):
    """As another reader sees them."""
    image = spectral.envi.open(header)
    assert image.metadata["map info"] == PLACE.split(", ")
    return dict(zip(image.metadata["band names"], image.open_memmap(interleave="bsq"), strict=True))


def test_predict_writes_maps_and_pictures(run, scene, monkeypatch):
    run("calibrate train.csv --target fat --linear-only")
    result = run("predict fat.ovt scene.hdr --out maps --level 0.9")
    expected, found = ot.load("fat.ovt").assess_cube(scene, 0.9), layers("maps/scene-fat.hdr")
    assert list(found) == ["value", "lower", "upper", "in_domain", "mask"]
    for name, layer in (expected.layers | {"mask": expected.mask}).items():
        assert_array_equal(found[name], layer.astype(np.float32))
    assert "149 used; masked: 1 zero" in result.out
    assert f"Outside the domain: {(expected['in_domain'] == 0).sum()} of" in result.out

    picture = Image.open("maps/scene-fat-value.png")
    shades, used = np.array(picture), expected.mask == 0
    assert_array_equal(np.array(picture.convert("RGBA"))[..., 3] > 0, used)
    assert np.corrcoef(shades[used], expected["value"][used])[0, 1] > 0.999

    monkeypatch.setattr(_cubes, "_LARGEST_PICTURE", 5)
    run("predict fat.ovt scene.hdr --level 0.9")
    small = np.array(Image.open("scene-fat-domain.png"))
    assert_array_equal(small == 254, expected["in_domain"][::3, ::3] == 1)


def test_predict_tells_a_library_from_a_cube(run, scene):
    run("calibrate train.csv --target fat --linear-only")
    assert "--channels is for a table" in run("predict fat.ovt scene.hdr --channels 1:5").err
    data = ot.read("test.csv")
    SpectralLibrary(data.X, {"wavelength": data.wavelengths}).save("library")
    listed = run("predict fat.ovt library.hdr")
    assert listed.status == 0
    assert listed.out == run("predict fat.ovt library.sli").out
    with pytest.raises(ValueError, match="is a spectral library"):
        ot.Cube("library.hdr")


def test_predict_refuses_without_writing(run, scene):
    run("calibrate train.csv --target fat --linear-only")
    before = sorted(Path().iterdir())
    for line, cause in {
        "scene.hdr --bad-bands 3-4": "add --resample",
        "scene.hdr --bad-bands 26": "names band 26",
        "scene.hdr --bad-bands 4-3": "bands from 1",
        "test.csv --saturation 0": "--saturation is for a cube",
    }.items():
        result = run(f"predict fat.ovt {line}")
        assert result.status > 0
        assert cause in result.err
    assert sorted(Path().iterdir()) == before
    assert run("predict fat.ovt scene.hdr --bad-bands 3-4 --resample").status == 0


def test_bandmath_maps_and_totals(run, scene):
    text = "nd = (a - b2) / (a + b2); top = max(nd); n = sum(a > 3)"
    report = json.loads(run(f"bandmath '{text}' scene.hdr --band a=931 --json").out)
    a, b = scene[..., 10], scene[..., 1]
    with np.errstate(invalid="ignore"):
        expected = (a - b) / (a + b)
    assert_array_equal(layers("scene-bandmath.hdr")["nd"], expected)
    assert report["totals"] == {"top": np.nanmax(expected), "n": (a > 3).sum()}
    assert report["bands"] == {"a": 11, "b2": 2}
    assert report["pixels"]["zero"] == 1
    assert Image.open(report["files"][2]).size == (10, 15)


def test_bandmath_with_references(run, scene):
    write_cube(Path("white"), np.full((2, 10, 25), 9.0))
    write_cube(Path("dark"), np.ones((1, 3, 25)))
    result = run("bandmath b5 scene.hdr --white white.hdr --dark dark.hdr --absorbance --explain")
    found = layers("scene-bandmath.hdr")["result"]
    assert_allclose(found[:3], -np.log10((scene[:3, :, 4].astype(float) - 1) / 8))
    assert "samples were averaged" in result.err
    assert "CPU predicted" in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("b26", "b1 to b25"),
        ("nir --band nir=1.0", "no band near 1 for nir"),
        ("b1 --bad-bands 1", "marked bad"),
        ("b1+red", "uses 'red'"),
        ("mask=b1", "another name"),
    ],
)
def test_bandmath_refusals(run, scene, words, cause):
    assert cause in run(f"bandmath {words} scene.hdr").err


def test_memory_does_not_grow_with_the_cube(run, monkeypatch):
    write_cube(Path("long"), np.ones((4000, 50, 50), np.float32), "bsq")
    monkeypatch.setattr(_envi, "_STRIP_BYTES", 1 << 19)
    tracemalloc.start()
    result = run("bandmath 'sum(b1 + b50)' long.hdr")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "result = 400000" in result.out
    assert peak < Path("long.img").stat().st_size / 10
