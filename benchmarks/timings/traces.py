"""What `overtone.trace` says of a call."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import overtone as ot

from .report import gigabytes


def traced(call: Callable[[], Any]) -> list[ot.KernelCall]:
    with ot.trace() as ran:
        call()
    return ran


def summary(ran: list[ot.KernelCall], gpu: str = "cuda") -> str:
    """Where the kernels ran. It is an error if none ran on the GPU."""
    counts = Counter(call.device for call in ran)
    if gpu not in counts:
        raise RuntimeError(f"the trace shows no work on the GPU: {ran[:1]}")
    places = ", ".join(f"{count} on {device}" for device, count in counts.items())
    uploaded = gigabytes(sum(call.bytes_to_device for call in ran))
    return f"{places}; {sum(call.launches for call in ran):,} launches, {uploaded} uploaded"
