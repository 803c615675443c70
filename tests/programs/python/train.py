"""A training loop on the stand-in for PyTorch."""

import multiprocessing
import socket
import sys
import time

import torch
from torch.autograd import backward
from torch.nn.modules.module import Module


class Net(Module):
    def forward(self):
        torch.native.add(12)


def load(seconds):
    time.sleep(seconds)


def train(loading, peer=None):
    net = Net()
    for _ in range(40):
        if peer:
            load(loading)
        else:
            torch.in_range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", lambda: load(loading))
        net()
        backward(4)
        if peer:
            torch.native.all_reduce(peer.fileno())
        torch.in_range("Optimizer.step#SGD.step", lambda: None)


if __name__ == "__main__":
    if sys.argv[1] == "straggler":
        start = multiprocessing.get_context("spawn").Process
        ranks = [start(target=train, args=own) for own in zip((0, 0.05), socket.socketpair())]
        for rank in ranks:
            rank.start()
        for rank in ranks:
            rank.join()
    else:
        train(0.05 if sys.argv[1] == "slow_loader" else 0)
