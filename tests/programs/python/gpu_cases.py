"""The Python programs of scripts/gpu-check. A second argument names a file for PyTorch's profiler to write."""

import contextlib
import os
import sys
import time

STEPS = 60


def train(form):
    """A training loop with cuBLAS and a loader. `form` is "eager", "graph", "compiled" or "ddp"."""
    import torch

    device = os.environ.get("GPU_CHECK_DEVICE", "cuda")
    width = 2048 if device == "cuda" else 256
    data = torch.utils.data.TensorDataset(torch.randn(256 * STEPS, 64))
    loader = torch.utils.data.DataLoader(data, 256, num_workers=2, pin_memory=device == "cuda")
    layers = [torch.nn.Linear(64, width), torch.nn.Tanh(), torch.nn.Linear(width, width), torch.nn.Linear(width, 1)]
    model = torch.nn.Sequential(*layers).to(device)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    if form == "graph":
        model = torch.cuda.make_graphed_callables(model, (torch.randn(256, 64, device=device),))
    if form == "compiled":
        model = torch.compile(model)
    if form == "ddp":
        torch.distributed.init_process_group("nccl")
        model = torch.nn.parallel.DistributedDataParallel(model)

    def step(inputs):
        optimiser.zero_grad()
        model(inputs.to(device, non_blocking=True)).square().mean().backward()
        optimiser.step()

    step(torch.randn(256, 64))
    with torch.profiler.profile(with_stack=True) if sys.argv[2:] else contextlib.nullcontext() as profiler:
        for (inputs,) in loader:
            step(inputs)
        next(model.parameters()).sum().item()
    if form == "ddp":
        torch.distributed.destroy_process_group()
    if profiler:
        profiler.export_chrome_trace(sys.argv[2])


def with_jax():
    """XLA tries many kernels for each product, unloads them, and then runs the step as a graph."""
    import jax

    def loss(layers, values):
        for weights in layers:
            values = jax.nn.relu(values @ weights)
        return (values**2).mean()

    @jax.jit
    def step(layers, values):
        return jax.tree.map(lambda weights, slope: weights - 0.01 * slope, layers, jax.grad(loss)(layers, values))

    def read_input():
        time.sleep(0.005)
        return jax.numpy.ones((1024, 1024))

    layers = [jax.numpy.full(shape, 0.001) for shape in [(1024, 4096), (4096, 4096), (4096, 1)]]
    for _ in range(STEPS):
        layers = jax.block_until_ready(step(layers, read_input()))


def with_cupy():
    import cupy

    values = cupy.ones(1 << 22)
    for _ in range(STEPS):
        values = cupy.sin(values)
        time.sleep(0.001)
    print("sum", float(values.sum()))


def with_nccl():
    import torch

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    torch.distributed.init_process_group("nccl")
    values = torch.zeros(1 << 20, device="cuda")
    for _ in range(STEPS):
        torch.distributed.all_reduce(values)
    torch.cuda.synchronize()
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    {"jax": with_jax, "cupy": with_cupy, "nccl": with_nccl}.get(sys.argv[1], lambda: train(sys.argv[1]))()
