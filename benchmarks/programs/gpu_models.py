"""Times GPT-2 and ResNet-50 on an NVIDIA GPU, in milliseconds. Run it plainly and under `hetscope record`.

It needs torch, torchvision and transformers, but no network: the weights are random.
"""

import statistics
import time
from collections.abc import Callable

import torch
import torchvision
import transformers


def generation(tokens: int) -> Callable[[], object]:
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).cuda().eval()
    prompts = torch.randint(50000, (4, 16), device="cuda")
    return lambda: model.generate(prompts, max_new_tokens=tokens, min_new_tokens=tokens, do_sample=True, pad_token_id=0)


def training(batch: int, steps: int) -> Callable[[], object]:
    model = torchvision.models.resnet50(num_classes=10).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(batch, 3, 224, 224, device="cuda")
    labels = torch.zeros(batch, dtype=torch.long, device="cuda")

    def train() -> None:
        for _ in range(steps):
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimiser.step()
            loss.item()

    return train


def milliseconds(job: Callable[[], object]) -> float:
    begin = time.perf_counter()
    job()
    torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - begin)


if __name__ == "__main__":
    jobs = {"gpt2": generation(30), "resnet50_batch16": training(16, 12), "resnet50_batch64": training(64, 6)}
    for name, job in jobs.items():
        _warm_up, *times = (milliseconds(job) for _ in range(8))
        print(f"{name} {statistics.median(times):.0f} ({min(times):.0f}-{max(times):.0f})")
