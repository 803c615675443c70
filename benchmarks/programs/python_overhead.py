"""The programs of benchmarks/python-overhead."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable
from typing import Any


def train(steps: int, is_profiled: bool) -> None:
    """A training loop of small operators."""
    import torch

    torch.set_num_threads(1)
    layers = [layer for _ in range(12) for layer in (torch.nn.Linear(32, 32), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers)
    optimiser = torch.optim.Adam(model.parameters())
    inputs = torch.randn(8, 32)
    profiler: Any = torch.profiler.profile(with_stack=True) if is_profiled else contextlib.nullcontext()
    start = time.process_time()
    with profiler:
        for _ in range(steps):
            optimiser.zero_grad()
            model(inputs).square().mean().backward()
            optimiser.step()
    print("loop", time.process_time() - start)


def descend(depth: int, work: Callable[[], float]) -> float:
    return work() if depth == 0 else descend(depth - 1, work)


def launch() -> None:
    """Prints the microseconds of CPU time for the launch of an empty kernel, from 20 and from 200 frames deep."""
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, "kernel void empty() {}").build().empty

    def time_launches() -> float:
        # They wait for this event, so the device's thread stays asleep meanwhile.
        gate = cl.UserEvent(context)
        cl.enqueue_marker(queue, wait_for=[gate])
        start = time.thread_time()
        for _ in range(500):
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
        seconds = time.thread_time() - start
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.finish()
        return seconds / 500 * 1e6

    rounds = [[descend(depth, time_launches) for depth in (20, 200)] for _ in range(101)]
    print(*(sorted(times)[50] for times in zip(*rounds)))


if __name__ == "__main__":
    if sys.argv[1] == "launch":
        launch()
    else:
        if sys.argv[3] == "threaded":
            threading.Thread(target=threading.Event().wait, daemon=True).start()
        train(int(sys.argv[2]), sys.argv[1] == "profiled")
