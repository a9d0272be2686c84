from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from format_files import cell, dataset_fields, dataset_object, read, write_hdf5
from numpy.testing import assert_array_equal

from overtone.io._errors import ReadError

X = np.random.default_rng(0).random((3, 12))
AXIS = np.arange(900.0, 924, 2)
MATS = ["v6", "v7", "v7.3"]


@pytest.fixture(params=[*MATS, "npz"])
def save(request, tmp_path):
    def save(**variables):
        if request.param == "npz":
            np.savez_compressed(tmp_path / "a.npz", **variables)
            return tmp_path / "a.npz"
        if request.param == "v7.3":
            return write_hdf5(tmp_path / "a.mat", variables)
        scipy.io.savemat(tmp_path / "a.mat", variables, do_compression=request.param == "v7")
        return tmp_path / "a.mat"

    return save


def test_matrix_with_its_axis_names_and_values(save):
    path = save(A=X, wavelength_nm=AXIS, fat=[1.5, np.nan, 3], names=np.array(["a ", "bé", "c "]))
    found = read(path)
    assert_array_equal(found.X, X)
    assert_array_equal(found.wavelengths, AXIS)
    assert found.X.flags.c_contiguous and found.X.flags.writeable
    assert (found.part, found.axis_unit, found.ids) == ("A", "nm", ["a", "bé", "c"])
    assert sorted(found.parts) == ["A", "fat", "wavelength_nm"]
    assert found.columns == {"fat": ["1.5", "", "3"]}
    assert "Read 'A' (3 x 12)" in found.notes[0] and "'wavelength_nm'" in found.notes[1]


def test_spectra_in_columns_follow_a_named_axis(save):
    found = read(save(A=X.T, wl=AXIS))
    assert_array_equal(found.X, X)
    assert "columns of 'A' were read as spectra" in found.notes[1]


def test_only_a_clear_axis_is_taken(save):
    assert_array_equal(read(save(A=X, v=AXIS)).wavelengths, AXIS)
    assert read(save(A=X, v=np.arange(12))).wavelengths is None
    assert read(save(A=X, v=X[0])).wavelengths is None
    assert read(save(A=X.T, v=[1, 2.5, 7])).wavelengths is None
    two = read(save(A=X, wl=AXIS, wn=1e7 / AXIS))
    assert two.wavelengths is None and "any of 'wl', 'wn'" in two.notes[1]


def test_vectors_keep_their_orientation(save):
    path = save(row=AXIS, column=AXIS[:, None])
    assert (read(path, "row").X.shape, read(path, "COLUMN").X.shape) == ((1, 12), (12, 1))


def test_choice_among_matrices(save):
    assert read(save(Y=X[:, :2], X=X)).part == "X"
    assert read(save(B=X[:, :2], A=X, wl=AXIS)).part == "A"
    path = save(Ab=X, aB=X[:2])
    with pytest.raises(ReadError, match=r"'Ab' \(3 x 12\), 'aB' \(2 x 12\); choose one"):
        read(path)
    with pytest.raises(ReadError, match="'ab' matches several parts"):
        read(path, "ab")
    assert len(read(path, "aB").X) == 2


def test_a_cube_is_described(save):
    with pytest.raises(ReadError, match="'A' is 3 x 4 x 3, not a set of spectra"):
        read(save(A=X.reshape(3, 4, 3)))


@pytest.mark.parametrize("save", MATS, indirect=True)
def test_structures_and_cells(save):
    path = save(s={"nir": X, "wl": AXIS, "ids": cell(["a", "bb", "c"])}, c=cell([X[:2, :5], "a"]))
    found = read(path)
    assert (found.part, found.ids, found.wavelengths[0]) == ("s.nir", ["a", "bb", "c"], 900)
    assert_array_equal(read(path, "c{1}").X, X[:2, :5])


@pytest.mark.parametrize("save", MATS, indirect=True)
def test_dataset_object(save, request):
    wrap = dict if request.node.callspec.id == "v7.3" else dataset_object
    found = read(save(d=wrap(dataset_fields())))
    assert found.X.tolist() == [[0, 1, 2], [4, 5, 6], [8, 9, 10]]
    assert (found.wavelengths.tolist(), found.axis_unit) == ([900, 902, 904], "nm")
    assert found.ids == ["a", "bé", "c"]
    assert found.columns == {
        "time": ["1.5", "2", ""],
        "crop": ["oat", "rye", "oat"],
        "included": ["yes", "no", "yes"],
    }
    assert "excludes 1 of its 3 rows" in found.notes[0] and "1 of 4 columns" in found.notes[1]
    with pytest.raises(ReadError, match="label of 'd' does not match its 2 x 4 values"):
        read(save(d=wrap(dataset_fields() | {"data": np.ones((2, 4))})))


def test_what_a_mat_file_holds_but_cannot_give(tmp_path):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"s": scipy.sparse.eye(3, format="csc"), "z": X * 1j})
    with pytest.raises(ReadError, match=r"'s' \(a sparse matrix\), 'z' \(an array of complex"):
        read(path)
    scipy.io.savemat(path, {"X": X}, format="4")
    with pytest.raises(ReadError, match="save it with -v7"):
        read(path)


@pytest.mark.parametrize("written", ["6.1_SOL2", "6.5.1_GLNX86", "7.4_GLNX86", "hdf5"])
def test_files_from_matlab_itself(written):
    name = "testhdf5_7.4_GLNX86" if written == "hdf5" else f"testdouble_{written}"
    path = Path(scipy.io.__file__).parent / f"matlab/tests/data/{name}.mat"
    if not path.exists():
        pytest.skip("SciPy is installed without its test files")
    assert_array_equal(read(path).X, [np.arange(9) * np.pi / 4])


def test_hdf5_does_not_reach_into_other_files(tmp_path):
    other = write_hdf5(tmp_path / "other.mat", {"X": X})

    def link(file):
        file["linked"] = h5py.ExternalLink(other, "X")
        file.create_dataset("outside", (4, 4), "f8", external=[(other, 0, 128)])

    with pytest.raises(ReadError, match=r"\(a link\).*\(stored in another file\)"):
        read(write_hdf5(tmp_path / "a.mat", {}, link))


@pytest.mark.parametrize("kind", ["<f8", ">f4", "<f2", ">i2", "u1", "?"])
@pytest.mark.parametrize("shape", [(3, 4), (12,), (12, 1)])
def test_npy(tmp_path, kind, shape):
    values = np.asfortranarray(np.arange(12).reshape(shape).astype(kind))
    np.save(tmp_path / "a.npy", values)
    found = read(tmp_path / "a.npy")
    assert_array_equal(found.X, np.atleast_2d(values))
    assert found.X.dtype == float and found.X.flags.c_contiguous and found.wavelengths is None
    with pytest.raises(ReadError, match="no parts"):
        read(tmp_path / "a.npy", "X")


def test_pickles_are_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "a.npz", X=X, trap=np.array([Trap()]))
    for name, part in (("a.npy", None), ("a.npz", "trap")):
        with pytest.raises(ReadError, match="pickled objects"):
            read(tmp_path / name, part)
    assert "pickled objects" in read(tmp_path / "a.npz").notes[0]
    assert not (tmp_path / "sprung").exists()
