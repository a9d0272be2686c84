"""What ran where, summed over the calls."""

from collections.abc import Sequence
from typing import Any

from .._call import KernelCall
from .._runtime import cost_model
from ..report._wording import counted, duration, number
from ._console import aligned

_SUMMED = ("predicted_seconds", "actual_seconds", "bytes_to_device", "bytes_from_device")


def summarise_trace(calls: Sequence[KernelCall]) -> list[dict[str, Any]]:
    """An entry for each kernel and device, with the reason and detail of its longest call."""
    alike: dict[tuple[str, str], list[KernelCall]] = {}
    for call in sorted(calls, key=lambda call: -call.actual_seconds):
        alike.setdefault((call.kernel, call.device), []).append(call)
    return [
        {"kernel": kernel, "device": device, "calls": len(group)}
        | {field: sum(getattr(call, field) for call in group) for field in _SUMMED}
        | {"reason": group[0].reason, "detail": group[0].detail}
        for (kernel, device), group in alike.items()
    ]


def trace_lines(calls: Sequence[KernelCall]) -> list[str]:
    rows = []
    for entry in summarise_trace(calls):
        why = entry["reason"]
        sent, returned = entry["bytes_to_device"], entry["bytes_from_device"]
        if sent or returned:
            why = f"{number(sent / 1e6)} MB to the device, {number(returned / 1e6)} MB back; {why}"
        cost = counted(entry["calls"], "call"), f"{number(1e3 * entry['actual_seconds'])} ms"
        rows.append((entry["kernel"], entry["device"], *cost, why))
    return ["What ran where:", *aligned(rows, "  ")]


def explanation(calls: Sequence[KernelCall]) -> list[str]:
    """A line for each decision. Calls that were placed for one reason share theirs."""
    decisions: dict[tuple[str, str, str], list[KernelCall]] = {}
    for call in calls:
        decisions.setdefault((call.kernel, call.device, call.reason), []).append(call)
    rows = [
        ("Kernel", "Calls", "Operations", "CPU predicted", "GPU predicted", "Ran on", "Took", "Why")
    ]
    for (kernel, device, reason), group in decisions.items():
        gpu = [call.predicted_gpu_seconds for call in group]
        rows.append(
            (
                kernel,
                f"{len(group):,}",
                number(sum(call.operations for call in group)),
                duration(sum(call.predicted_cpu_seconds for call in group)),
                "no GPU" if None in gpu else duration(sum(filter(None, gpu))),
                device,
                duration(sum(call.actual_seconds for call in group)),
                reason,
            )
        )
    rival = "webgpu" if any(call.device == "webgpu" for call in calls) else "auto"
    basis = (
        "this machine's measured" if cost_model(device=rival).measured else "typical, unmeasured"
    )
    return [f"Choices of device, from {basis} constants:", *aligned(rows, "  ")]
