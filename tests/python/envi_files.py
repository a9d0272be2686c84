import numpy as np

CODES = {"uint8": 1, "int16": 2, "float32": 4, "float64": 5, "uint16": 12}
AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}


def write_cube(path, values, interleave="bil", big_endian=False, **fields):
    """Returns the header's path."""
    fields = {
        "lines": values.shape[0],
        "samples": values.shape[1],
        "bands": values.shape[2],
        "data_type": CODES[values.dtype.name],
        "interleave": interleave,
        "byte_order": int(big_endian),
        "header_offset": 0,
    } | fields
    text = "ENVI\n"
    for name, value in fields.items():
        listed = "{\n" + ",\n".join(map(str, value)) + "}" if np.ndim(value) else value
        text += f"{name.replace('_', ' ')} = {listed}\n"
    path.with_suffix(".hdr").write_text(text)
    stored = values.transpose(AXES[interleave]).astype(values.dtype.newbyteorder("<>"[big_endian]))
    path.with_suffix(".img").write_bytes(bytes(fields["header_offset"]) + stored.tobytes())
    return path.with_suffix(".hdr")
