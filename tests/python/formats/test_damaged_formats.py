"""Damaged and oversized files, read in a process with 1 GB to spare."""

import io
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import format_files as files
import h5py
import numpy as np
import pytest
import scipy.io

from envi_files import write_cube

ROUNDS = int(os.environ.get("OVERTONE_FUZZ_ROUNDS", 300))
CAPPED = """
import random, resource, sys, warnings
from pathlib import Path
from overtone.io._errors import ReadError
from overtone.io._formats import format_of, read_format

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
warnings.simplefilter("error", RuntimeWarning)

def outcome(path, format, part=None):
    try:
        found = read_format(path, format, part, "utf-8")
    except ReadError as error:
        return str(error)
    n, p = found.X.shape
    assert n and p and found.X.dtype == float and found.X.flags.c_contiguous
    assert found.wavelengths is None or found.wavelengths.shape == (p,)
    assert all(len(cells) == n for cells in [found.ids or found.X, *found.columns.values()])
    return found.X.tobytes()

paths = [Path(name) for name in sys.argv[2:]]
"""
FUZZ = """
for path in paths:
    whole, format, draw = path.read_bytes(), format_of(path), random.Random(0)
    part = "1" if "xyxy" in path.name else None
    intact = outcome(path, format, part)
    assert isinstance(intact, bytes), (path, intact)
    busy = [i for i in range(len(whole)) if any(whole[max(0, i - 2) : i + 3])]
    rounds = int(sys.argv[1]) // (1 + len(whole) // 2000) + 1
    for length in draw.sample(range(len(whole)), min(rounds, len(whole))):
        path.write_bytes(whole[:length])
        cut = outcome(path, format, part)
        # Nothing marks the last of a run of variables, subfiles or header fields.
        assert isinstance(cut, str) or cut == intact or "open" in path.name, (path, length)
    for _ in range(rounds):
        data = bytearray(whole)
        for _ in range(draw.choice([1, 1, 2, 8])):
            place = draw.choice(busy[:600] if draw.random() < 0.3 else busy)
            moved = whole[draw.choice(busy) :][:3]
            piece = draw.choice([draw.randbytes(1), b"\\0", b"\\xff\\xff\\xff\\x7f", moved])
            data[place : place + (len(piece) if draw.random() < 0.9 else 2)] = piece
        path.write_bytes(data)
        outcome(path, format, part)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")


def run(script, paths):
    command = [sys.executable, "-c", CAPPED + script, str(ROUNDS), *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=ROUNDS)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_small_files_cut_and_mutated(tmp_path):
    X, fields = np.arange(6.0).reshape(2, 3), files.dataset_fields()
    table = files.jcamp("1AJT\n3CTjV\n8ajT\n10c", 10, FIRSTY=1, CONCENTRATIONS="(fat, 1, %)")
    (tmp_path / "a.jdx").write_text(f"##TITLE=link\n##BLOCKS=2\n{table * 2}##END=")
    (tmp_path / "b.jdx").write_text(files.jcamp("1,2; 3,4E1", 2, "XYPOINTS=(XY..XY)"))
    (tmp_path / "a.spc").write_bytes(files.spc(X.astype("i4"), own=3, planes=2))
    (tmp_path / "a.0").write_bytes(files.opus((0x407, [1, 2]), (0x100F, [3, 4]), CSF=2.0))
    scipy.io.savemat(tmp_path / "a.mat", {"d": files.dataset_object(fields)})
    nested = {"s": {"X": X, "wl": [4, 5, 6], "ids": files.cell(["a", "b"])}}
    scipy.io.savemat(tmp_path / "b.mat", nested)
    scipy.io.savemat(tmp_path / "c.mat", nested, do_compression=True)
    files.write_hdf5(tmp_path / "d.mat", nested)
    np.save(tmp_path / "a.npy", X)
    np.savez(tmp_path / "a.npz", X=X, ids=["a", "b"])
    np.savez_compressed(tmp_path / "b.npz", X=X, ids=[b"a", b"b"])
    write_cube(tmp_path / "open", X[None], wavelength=[4, 5, 6], bbl=[1, 0, 1], data_ignore_value=0)
    run(FUZZ, sorted(path for path in tmp_path.iterdir() if path.suffix != ".img"))


def test_public_files_cut_and_mutated(tmp_path, data_dir):
    names = ["jcamp/BRUKER2.JCM", "jcamp/blckpac1.jdx", "spc/m_ordz.spc", "spc/m_xyxy.spc"]
    names += ["spc/s_xy.spc", "opus/BF_lo_01_soil_cal.1", "mat/dso.mat"]
    for name in names:
        copy = tmp_path / Path(name).name.replace("ordz", "open")
        copy.write_bytes((data_dir / "formats" / name).read_bytes())
    run(FUZZ, sorted(tmp_path.iterdir()))


def test_input_past_the_limits_is_refused(tmp_path):
    expected = {}

    def case(ending, message, data=b""):
        path = tmp_path / f"{len(expected)}.{ending}"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        expected[path] = message
        return path

    for ending in ("jdx", "spc"):
        os.truncate(case(ending, "bytes; the limit is"), 2**32 + 1)
    case("jdx", "limit of 16,777,216 points", files.jcamp("1As" + "9" * 5000, 4))
    case("jdx", "points in one spectrum; the limit", files.jcamp("1A", 10**12))
    case("jdx", "values; the limit", files.jcamp("1AS0000000", 10**7) * 51)
    case("jdx", "nested blocks; the limit is 32", "##TITLE=a\n" * 100_000)
    row = np.ones((1, 2), "f4")
    case("spc", "subfiles; the limit", files.spc(row, count=2**32 - 1))
    case("spc", "values; the limit", files.spc(row, points=2**32 - 1))
    case("spc", "run past its end", files.spc(row, points=400_000_000))
    case("0", "values; the limit", files.opus((0x100F, [1]), NPT=2**31 - 1))
    case("0", "blocks; the limit", files.opus()[:20] + b"\xff" * 4)

    nested = files.element(14, b"")
    for _ in range(2000):
        nested = files.level5_array(1, (1, 1), nested)
    case("mat", "nesting; the limit is 32", files.level5(nested, compressed=True))
    case("mat", "lines of text; the limit", files.level5(files.level5_array(1, (10**6,) * 2, b"")))
    hollow = files.level5_array(6, (20_000, 20_000), files.element(9, bytes(8)))
    case("mat", "declares 400,000,000 values and has 1", files.level5(hollow))
    case("mat", "decompressed; the limit", files.level5(struct.pack("<II", 14, 2**31), True, 3))
    case("mat", "not of its declared size", files.level5(hollow + bytes(10**7), compressed=True))

    def huge(file):
        file.create_dataset("X", (10**6, 10**6), "f8", chunks=(8, 8))

    def circular(file):
        file["loop"] = file["/"]

    def doubling(file):
        node = file.create_dataset("#refs#/end", data=[[1.0]])
        for name in [*(f"#refs#/{i}" for i in range(28)), "c"]:
            node = file.create_dataset(name, data=[[node.ref] * 2], dtype=h5py.ref_dtype)

    for make, word in ((huge, "decompressed"), (circular, "nesting"), (doubling, "text")):
        files.write_hdf5(case("mat", f"{word}; the limit"), {}, make)

    for side, message in ((10**6, "values; the limit"), (20_000, "bytes and has 0")):
        header, fields = io.BytesIO(), {"descr": "<f8", "fortran_order": False}
        np.lib.format.write_array_header_1_0(header, fields | {"shape": (side, side)})
        case("npy", message, header.getvalue())
    case("npy", "header; the limit", b"\x93NUMPY\2\0\xff\xff\xff\xff")
    with zipfile.ZipFile(case("npz", "decompressed; the limit"), "w") as archive:
        archive.writestr("X.npy", header.getvalue())
        archive.filelist[0].file_size = 2**33

    cube = case("hdr", "ot.Cube streams")
    write_cube(cube, np.ones((1, 1, 1), "uint8"), lines=1000, samples=1000, bands=501)
    os.truncate(cube.with_suffix(".img"), 501_000_000)

    lines = run("for path in paths: print(outcome(path, format_of(path)))", expected)
    for line, message in zip(lines, expected.values(), strict=True):
        assert message in line
