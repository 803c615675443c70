"""The optimiser updates many small parameters one by one. The fix is its fused form."""

from support import FIXED, timed
from torch import optim
from training import learn, make_batch, make_model


def main() -> None:
    model = make_model(width=32, layers=60)
    optimiser = optim.Adam(model.parameters(), fused=FIXED)
    inputs, labels = make_batch(256)
    for _ in timed(range(400)):
        learn(model, inputs, labels)
        optimiser.step()


if __name__ == "__main__":
    main()
