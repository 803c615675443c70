"""One rank loads its data late, and the other waits for it. Start it with `torchrun --nproc-per-node 2`."""

import time

import torch.distributed
from support import FIXED, timed
from torch import Tensor, nn, optim
from training import learn, make_batch, make_model


def load_batch(rank: int) -> tuple[Tensor, Tensor]:
    if rank == 1 and not FIXED:
        time.sleep(0.05)  # stands for data that lies on another host
    return make_batch(2048)


def main() -> None:
    torch.distributed.init_process_group("gloo")
    rank = torch.distributed.get_rank()
    model = nn.parallel.DistributedDataParallel(make_model(width=256))
    optimiser = optim.SGD(model.parameters(), lr=0.01)
    for _ in timed(range(50), prints=rank == 0):
        learn(model, *load_batch(rank))
        optimiser.step()
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
