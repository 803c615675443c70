"""A thread that computes in Python holds the GIL, which each operator needs back. The fix is a process."""

import multiprocessing
import threading

from support import FIXED, timed
from torch import optim
from training import learn, make_batch, make_model


def score_samples() -> None:
    score = 0
    while True:
        score = (score * 31 + 7) % 1000003


def main() -> None:
    model = make_model()
    optimiser = optim.SGD(model.parameters(), lr=0.01)
    inputs, labels = make_batch(2048)
    (multiprocessing.Process if FIXED else threading.Thread)(target=score_samples, daemon=True).start()
    for _ in timed(range(24)):
        learn(model, inputs, labels)
        optimiser.step()


if __name__ == "__main__":
    main()
