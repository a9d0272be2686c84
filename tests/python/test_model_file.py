import io
import json
import pickle
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

import overtone as ot
from overtone._classes import restore
from overtone._native import core
from stored_examples import outcomes, read_examples

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def model(meat, tecator):
    return ot.calibrate(*meat[:2], tecator.wavelengths, target="fat", axis_unit="nm")


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "fät.ovt"
    model.save(path)
    return path


def parse(stream):
    """Reads a value as docs/model-file.md describes it."""

    def number(code):
        return struct.unpack("<" + code, stream.read(struct.calcsize(code)))[0]

    def text():
        return stream.read(number("Q")).decode()

    def array(dtype):
        shape = [number("q") for _ in range(number("Q"))]
        return np.frombuffer(stream.read(8 * np.prod(shape)), dtype).reshape(shape)

    return [
        lambda: None,
        lambda: number("?"),
        lambda: number("q"),
        lambda: number("d"),
        text,
        lambda: array("<f8"),
        lambda: array("<i8"),
        lambda: [parse(stream) for _ in range(number("Q"))],
        lambda: {text(): parse(stream) for _ in range(number("Q"))},
    ][number("B")]()


def test_file_follows_the_documented_format(path, model):
    content = path.read_bytes()
    assert struct.unpack("<8sIQ", content[:20]) == (b"\x89OVT\r\n\x1a\n", 1, len(content))
    assert struct.unpack("<I", content[-4:]) == (zlib.crc32(content[:-4]),)
    root = parse(io.BytesIO(content[20:-4]))
    assert (root["kind"], root["written_by"]) == ("calibration", ot.__version__)
    raw, snv = root["content"]["branches"]
    assert_equal(raw["coefficients"], model._coefficients["raw"])
    assert snv["steps"][0]["parameters"] == {"with_mean": True, "with_std": True, "ddof": 1}


def test_fresh_process_predicts_the_same_bits(path, model, meat):
    script = (
        "import sys, pickle, overtone as ot;"
        "print(ot.load(sys.argv[1]).assess(pickle.load(sys.stdin.buffer)).upper.tolist());"
        "assert 'sklearn' not in sys.modules"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, path], input=pickle.dumps(meat[2])
    )
    assert output.decode().strip() == str(model.assess(meat[2]).upper.tolist())


def test_everything_survives_saving_and_pickling(path, model, tmp_path):
    for copy in ot.load(path), pickle.loads(pickle.dumps(model)):
        assert (copy.target, copy.axis_unit, copy.suspects) == ("fat", "nm", model.suspects)
        copy.save(tmp_path / "again.ovt")
        assert (tmp_path / "again.ovt").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("linear_only", [True, False])
def test_file_holds_calibration_spectra_only_if_it_says_so(linear_only, meat, tmp_path):
    model = ot.calibrate(*meat[:2], linear_only=linear_only)
    model.save(tmp_path / "fat.ovt")
    content = (tmp_path / "fat.ovt").read_bytes()
    held = any(row[:3].tobytes() in content for row in meat[0])
    assert held == model.holds_spectra != linear_only


@pytest.mark.parametrize("file", sorted(STORED.glob("*.ovt")), ids=lambda file: file.name)
def test_stored_files_of_every_version_give_what_they_gave(file, meat):
    """Beside each file are its results on the first two test spectra, when it was written."""
    loaded = ot.load(file)
    for name, expected in json.loads(file.with_suffix(".json").read_text()).items():
        result = getattr(loaded, name)(meat[2][:2])
        result = result["fat"] if isinstance(result, dict) else result
        if name == "assess":
            result = result.upper if hasattr(result, "upper") else result.remoteness
        assert result == pytest.approx(np.array(expected), rel=1e-8)


@pytest.mark.parametrize("stored", read_examples(), ids=lambda stored: stored["step"]["method"])
def test_stored_examples_of_every_version_give_what_they_gave(stored):
    expected = stored["results"]
    own = outcomes(restore(stored["step"]))
    assert own == pytest.approx(expected, abs=1e-6 * np.abs(expected).max())


@given(st.data())
def test_any_changed_byte_or_cut_is_refused(path, data):
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    for damaged in content, content[:place]:
        path.with_name("damaged").write_bytes(damaged)
        with pytest.raises(ValueError, match=r"damaged: it (is|has)"):
            ot.load(path.with_name("damaged"))


def test_later_versions_ask_for_an_upgrade(path, meat, tmp_path):
    later = tmp_path / "later.ovt"
    later.write_bytes(path.read_bytes()[:8] + b"\2" + path.read_bytes()[9:])
    with pytest.raises(ValueError, match=r"format version 2.*upgrade"):
        ot.load(later)
    ot.models.PLS().fit(*meat[:2]).save(tmp_path / "pls.ovt")
    ot.Pipeline("snv").fit(meat[0]).save(tmp_path / "pipeline.ovt")
    for source in path, tmp_path / "pls.ovt", tmp_path / "pipeline.ovt":
        root = core.read_model(source)
        key = "state_version" if root["kind"] == "step" else "version"
        core.write_model(later, root["kind"], root["content"] | {key: 9})
        with pytest.raises(ValueError, match=r"version 9.*upgrade"):
            ot.load(later)


def test_unknown_entries_are_ignored(path, model, meat, tmp_path):
    content = core.read_model(path)["content"]
    summary = content["summary"]
    for part in content, summary, content["domain"], summary["recipes"][0], summary["suspects"][0]:
        part["later"] = 1
    core.write_model(tmp_path / "later.ovt", "calibration", content)
    assert_equal(ot.load(tmp_path / "later.ovt").predict(meat[2]), model.predict(meat[2]))


def test_missing_entry_is_named(path, tmp_path):
    content = core.read_model(path)["content"]
    for part in content, content["summary"], content["domain"]:
        for key in sorted(set(part) - {"fingerprint"}):
            kept = part.pop(key)
            core.write_model(tmp_path / "partial.ovt", "calibration", content)
            with pytest.raises(ValueError, match=key):
                ot.load(tmp_path / "partial.ovt")
            part[key] = kept


def test_failed_save_leaves_nothing_behind(model, tmp_path):
    (tmp_path / "folder").mkdir()
    for target in tmp_path / "folder", tmp_path / "absent" / "m.ovt":
        with pytest.raises(OSError, match="cannot write"):
            model.save(target)
    with pytest.raises(FileNotFoundError, match=r"^cannot read"):
        ot.load(tmp_path / "absent")
    with pytest.raises(IsADirectoryError, match="cannot read"):
        ot.load(tmp_path / "folder")
    assert [entry.name for entry in tmp_path.iterdir()] == ["folder"]


def test_full_disk_keeps_the_old_file(path, tmp_path):
    (tmp_path / "m.ovt").write_text("old")
    script = (
        "import sys, resource, overtone as ot; model = ot.load(sys.argv[1]);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); model.save('m.ovt')"
    )
    run = subprocess.run([sys.executable, "-c", script, path], cwd=tmp_path, capture_output=True)
    assert b"OSError: cannot write m.ovt" in run.stderr
    assert {entry.name: entry.read_text() for entry in tmp_path.iterdir()} == {"m.ovt": "old"}


def test_a_file_cut_at_any_length_is_refused(tmp_path):
    content = (STORED / "pp_msc-1.ovt").read_bytes()
    for length in range(len(content)):
        (tmp_path / "cut.ovt").write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"cut short|not an overtone model"):
            ot.load(tmp_path / "cut.ovt")


@pytest.mark.parametrize("written", [0, 1000, 100_000])
def test_a_kill_during_a_save_keeps_the_old_file(path, tmp_path, written):
    """The system kills the process as its file passes a size."""
    (tmp_path / "m.ovt").write_text("old")
    script = (
        "import sys, signal, resource, overtone as ot; model = ot.load(sys.argv[1]);"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({written}, {written})); model.save('m.ovt')"
    )
    run = subprocess.run([sys.executable, "-B", "-c", script, path], cwd=tmp_path)
    assert (run.returncode, (tmp_path / "m.ovt").read_text()) == (-signal.SIGXFSZ, "old")


def test_the_fingerprint_follows_the_data_alone(model, meat):
    X, y = meat[:2]
    changed = X.copy()
    changed[100, 50] += 1e-9

    def fingerprint(X, y):
        return ot.calibrate(X, y, random_state=5, linear_only=True, preprocess="snv").fingerprint

    assert fingerprint(np.asfortranarray(X), y) == model.fingerprint
    assert len({model.fingerprint, fingerprint(changed, y), fingerprint(X, y + 1)}) == 3
    assert ot.load(STORED / "calibration-2.ovt").fingerprint is None
