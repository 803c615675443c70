"""One worker cannot read batches as fast as the model learns them. The fix is more workers."""

import time

from support import FIXED, timed
from torch import Tensor, optim
from torch.utils.data import DataLoader, Dataset
from training import learn, make_batch, make_model

STEPS = 80


class Shards(Dataset[tuple[Tensor, Tensor]]):
    def __len__(self) -> int:
        return STEPS

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        time.sleep(0.07)  # stands for a slow file system
        return make_batch()


def main() -> None:
    model = make_model()
    optimiser = optim.SGD(model.parameters(), lr=0.01)
    for inputs, labels in timed(DataLoader(Shards(), batch_size=None, num_workers=4 if FIXED else 1)):
        learn(model, inputs, labels)
        optimiser.step()


if __name__ == "__main__":
    main()
