"""Input past the real limits, in a process that has little memory and processor time."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import pytest

CAPPED = """
import resource, sys, h5py, pyarrow.parquet, overtone as ot, overtone.io
ot.set_num_threads(1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 30),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
path = sys.argv[1]
try:
    {}
except ValueError as error:
    print(error)
"""


def model_file(path, body, size=None):
    start = struct.pack("<8sIQ", b"\x89OVT\r\n\x1a\n", 1, size or len(body) + 24) + body
    with path.open("wb") as file:
        file.write(start + struct.pack("<I", zlib.crc32(start)))
        file.truncate(size)


def huge_model(path):
    model_file(path, b"\0", 1 << 35)


def deep_model(path):
    model_file(path, struct.pack("<BQ", 7, 1) * 100_000 + b"\0")


def crowded_model(path):
    model_file(path, struct.pack("<BQ", 7, 60_000_000) + bytes(60_000_000))


def endless_line(path):
    path.write_bytes(gzip.compress(b"1" * (1 << 24)) * 500)


def endless_lines(path):
    path.write_bytes(gzip.compress(b"\n" * (1 << 24)) * 500)


def stray_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def swollen_workbook(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(65):
            member.write(bytes(1 << 24))


def refusal(call, path=""):
    command = [sys.executable, "-c", CAPPED.format(call), path]
    return subprocess.check_output(command, text=True, timeout=300)


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (huge_model, "a.ovt", "limit is 16 GiB"),
        (deep_model, "a.ovt", "nested more than 32"),
        (crowded_model, "a.ovt", "more than 50000000 values"),
        (endless_line, "a.csv.gz", "limit of 16,777,216"),
        (endless_lines, "a.csv.gz", "limit of 5,000,000"),
        (stray_cell, "a.xlsx", "stray cell"),
        (swollen_workbook, "a.xlsx", "bytes unpacked"),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, make, name, cause):
    make(tmp_path / name)
    call = "ot.load(path)" if name == "a.ovt" else "ot.read(path)"
    assert cause in refusal(call, tmp_path / name)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("ot.bandmath('a' + '+a' * 10**7, a=1)", "longer than 100000"),
        ("ot.bandmath('(' * 40000 + 'a' + ')' * 40000, a=1)", "nested more than 100"),
        ("ot.Pipeline('crop(' + '[' * 10**5).fit([[1, 2], [4, 3]])", "a number"),
    ],
)
def test_text_past_a_limit_is_refused(call, cause):
    assert cause in refusal(call)
