"""What the examples share. Each has one flaw, and runs without it when given the argument `fixed`.

With the argument `traced`, PyTorch's profiler writes its first steps to trace.json.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
FIXED = "fixed" in sys.argv[1:]


def traced(steps: Iterable[Item]) -> Iterator[Item]:
    from torch import profiler

    schedule = profiler.schedule(wait=1, warmup=2, active=30, repeat=1)
    with profiler.profile(schedule=schedule, on_trace_ready=lambda own: own.export_chrome_trace("trace.json")) as own:
        for step in steps:
            yield step
            own.step()


def timed(steps: Iterable[Item], prints: bool = True) -> Iterator[Item]:
    """Passes the steps on, and prints the time of all but the first, which warms up."""
    ends = []
    for step in traced(steps) if "traced" in sys.argv[1:] else steps:
        yield step
        ends.append(time.perf_counter())
    if prints:
        print(f"loop {ends[-1] - ends[0]:.4f}")
