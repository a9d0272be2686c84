"""The GPUs that this run must test. It is a failure, not a skip, if one of them is absent."""

import os

GPUS = [name for name in ("cuda", "webgpu") if f"OVERTONE_TEST_{name.upper()}" in os.environ]
PAIRED = os.environ.get("OVERTONE_WEBGPU_FLOAT64") == "paired"


def coarseness(device):
    """The error of a float64 operation there, over that of IEEE 754."""
    return 2**9 if device == "webgpu" and PAIRED else 1
