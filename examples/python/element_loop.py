"""A Python loop clips a tensor's elements one by one. The fix is one operator."""

from support import FIXED, timed
from torch import Tensor, optim
from training import learn, make_batch, make_model


def clip(values: Tensor, limit: float) -> None:
    for i in range(len(values)):
        if values[i] > limit:
            values[i] = limit


def main() -> None:
    model = make_model()
    optimiser = optim.SGD(model.parameters(), lr=0.01)
    for _ in timed(range(60)):
        inputs, labels = make_batch()
        if FIXED:
            inputs[:60].clamp_(max=1.0)
        else:
            clip(inputs[:60].view(-1), 1.0)
        learn(model, inputs, labels)
        optimiser.step()


if __name__ == "__main__":
    main()
