"""Tasks on the workers of a `dask.distributed` client.

Each task depends on its arguments alone and changes none of them, so one whose worker dies is
simply run again.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any


def slots(client: Any) -> int:
    """How many tasks can run at once."""
    if not hasattr(client, "nthreads"):
        raise TypeError(f"client must be a dask.distributed.Client; got {type(client).__name__}")
    return max(sum(client.nthreads().values()), 1)


def spans(count: int, parts: int, least: int = 1) -> list[range]:
    """About so many runs of near-equal length, of at least `least` items where there are enough."""
    parts = max(1, min(parts, count // least))
    return [range(count * i // parts, count * (i + 1) // parts) for i in range(parts)]


def is_lazy(array: Any) -> bool:
    return hasattr(array, "to_delayed") and hasattr(array, "rechunk")


def blocks_of(array: Any, rows: int) -> list[tuple[range, Any]]:
    """A Dask array's runs of whole rows, from half to four times `rows` long."""
    longest = max(array.chunks[0])
    height = array.chunks[0] if rows // 2 <= longest <= 4 * rows else rows
    array = array.rechunk((height, *[-1] * (array.ndim - 1)))
    out, first = [], 0
    for size, block in zip(array.chunks[0], array.to_delayed().ravel(), strict=True):
        out += [(range(first, first + size), block)] if size else []
        first += size
    return out


def spread(
    client: Any,
    work: Callable[..., Any],
    shared: Any,
    tasks: Sequence[tuple[Any, ...]],
    merge: Callable[[Any, Any], Any] | None = None,
) -> list[Any]:
    """work(shared, *task) for each task, in order; or their one total, merged in a fixed tree."""
    from dask.delayed import delayed

    common = delayed(shared, traverse=False)
    results = [delayed(work)(common, *task) for task in tasks]
    while merge and len(results) > 1:
        pairs = [results[i : i + 2] for i in range(0, len(results), 2)]
        results = [delayed(merge)(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
    with warnings.catch_warnings():
        # Scattered data would be lost with a worker, so the responses travel in the graph.
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = client.compute(results)
    return list(client.gather(futures))
