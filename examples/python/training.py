"""A small classifier and its training step, on one thread."""

import torch
from torch import Tensor, nn

FEATURES = 256
CLASSES = 10
torch.set_num_threads(1)
torch.manual_seed(0)


def make_model(width: int = 512, layers: int = 2) -> nn.Module:
    hidden = [nn.Sequential(nn.Linear(width, width), nn.Tanh()) for _ in range(layers)]
    return nn.Sequential(nn.Linear(FEATURES, width), *hidden, nn.Linear(width, CLASSES))


def make_batch(size: int = 512) -> tuple[Tensor, Tensor]:
    return torch.randn(size, FEATURES), torch.randint(CLASSES, (size,))


def learn(model: nn.Module, inputs: Tensor, labels: Tensor) -> None:
    """Leaves the gradients in the model."""
    model.zero_grad()
    nn.functional.cross_entropy(model(inputs), labels).backward()
