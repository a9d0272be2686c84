"""Writers of small files in each format."""

import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
from scipy.io.matlab import MatlabObject

from overtone.io._formats import format_of, read_format


def read(path, part=None, encoding="utf-8"):
    return read_format(Path(path), format_of(Path(path)), part, encoding)


def jcamp(table, points, form="XYDATA=(X++(Y..Y))", **fields):
    fields = {"TITLE": "a", "XUNITS": "1/CM", "FIRSTX": 1, "LASTX": points} | fields
    head = "".join(f"##{name}={value}\n" for name, value in fields.items())
    return f"{head}##NPOINTS={points}\n##{form}\n{table}\n##END=\n"


def spc(rows, order="<", flags=4, exponent=-128, own=-128, points=None, count=None, planes=0):
    head = bytearray(512)
    version = 0x4B + (order == ">")
    points, count = points or rows.shape[1], count or len(rows)
    fields = flags, version, exponent, points, 900, 1000, count, 3, 2, 4
    struct.pack_into(order + "BBxbIddIBBB", head, 0, *fields)
    struct.pack_into(order + "If", head, 316, planes, 10)
    each = struct.pack(order + "xb2xff20x", own, 5, 7)
    stored = rows.astype(rows.dtype.newbyteorder(order))
    return bytes(head) + b"".join(each + row.tobytes() for row in stored)


def opus(*blocks, **changed):
    """Each block is a type word and its values."""
    entries = []
    for word, values in blocks:
        stated = {"NPT": len(values), "FXV": 4000.0, "LXV": 1000.0, "DXU": b"WN\0\0"} | changed
        text = b""
        for name, value in stated.items():
            kind = [int, float, bytes].index(type(value))
            raw = value if kind == 2 else struct.pack("<" + "id"[kind], value)
            text += struct.pack("<4sHH", name.encode(), kind, len(raw) // 2) + raw
        entries += [(word, np.float32(values).tobytes()), (word | 0x10, text + b"END" + bytes(5))]
    data = struct.pack("<4sdIII", b"\n\n\xfe\xfe", 920622, 24, 40, len(entries))
    place = 24 + 12 * len(entries)
    for word, body in entries:
        data += struct.pack("<III", word, len(body) // 4, place)
        place += len(body)
    return data + b"".join(body for _, body in entries)


def element(kind, body):
    return struct.pack("<II", kind, len(body)) + body + bytes(-len(body) % 8)


def level5_array(kind, shape, body):
    flags, dimensions = struct.pack("<II", kind, 0), struct.pack("<2i", *shape)
    return element(14, element(6, flags) + element(5, dimensions) + element(1, b"X") + body)


def level5(body, compressed=False, copies=1):
    if compressed:
        body = struct.pack("<II", 15, len(packed := zlib.compress(body))) + packed
    return bytes(124) + b"\0\1IM" + body * copies


def cell(*rows):
    made = np.empty((len(rows), len(rows[0])), object)
    for i, j in np.ndindex(made.shape):
        made[i, j] = rows[i][j]
    return made


def dataset_fields():
    """Three samples of four channels; the second sample and the last channel are excluded."""
    return {
        "data": np.arange(12.0).reshape(3, 4),
        "label": cell([np.array(["a ", "bé", "c "]), ""], ["", ""]),
        "axisscale": cell([[[1.5, 2, np.nan]], "time"], [[[900, 902, 904, 906]], "λ (nm)"]),
        "class": cell([[[1, 2, 1]], "crop"], ["", ""]),
        "classlookup": cell([cell([1, "oat"], [2, "rye"])], [""]),
        "include": cell([[[1, 3]]], [[[1, 2, 3]]]),
    }


def dataset_object(fields):
    record = np.empty((1, 1), [(name, object) for name in fields])
    for name, value in fields.items():
        record[name][0, 0] = value
    return MatlabObject(record, "dataset")


def write_hdf5(path, variables, finish=lambda file: None):
    """Lays the variables out as MATLAB's -v7.3 does."""

    def put(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, item in value.items():
                put(node, field, item)
        elif (value := np.asarray(value)).dtype == object:
            shelf = group.file.require_group("#refs#")
            node, kind = group.create_dataset(name, value.T.shape, h5py.ref_dtype), "cell"
            for place in np.ndindex(value.shape):
                node[place[::-1]] = put(shelf, str(len(shelf)), value[place]).ref
        elif value.dtype.kind == "U" and not any(value.flat):
            node, kind = group.create_dataset(name, data=np.zeros(2, "u8")), "char"
            node.attrs["MATLAB_empty"] = np.uint8(1)
        elif value.dtype.kind == "U":
            codes = value.reshape(-1, 1).view("u4").astype("u2")
            node, kind = group.create_dataset(name, data=codes.T), "char"
        else:
            stored = np.atleast_2d(value).T.astype(float)
            node, kind = group.create_dataset(name, data=stored, compression="gzip"), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
        finish(file)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path
