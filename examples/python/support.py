"""What the examples share. Each has one flaw, and runs without it when given the argument `fixed`."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
FIXED = "fixed" in sys.argv[1:]


def timed(steps: Iterable[Item], prints: bool = True) -> Iterator[Item]:
    """Passes the steps on, and prints the time of all but the first, which warms up."""
    ends = []
    for step in steps:
        yield step
        ends.append(time.perf_counter())
    if prints:
        print(f"loop {ends[-1] - ends[0]:.4f}")
