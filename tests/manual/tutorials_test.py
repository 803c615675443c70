"""Follows each tutorial, and checks what it claims: in the output that the page shows, and in that of a fresh run."""

import os
import re
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from follow import PYTORCH, follow, steps_of
from pages import SOURCE, blocks_of

ATTEMPTS = 3  # A busy machine can spoil a run, but a wrong page fails each time.
BUSY = 0.2  # If others take this share of the cores, a failure says nothing of the page.
SECONDS = {"s": 1, "ms": 1e-3, "µs": 1e-6}
TIME = r"([\d.]+ [mµ]?s)\b"
FASTER = f"(?:as fast|faster): {TIME} against {TIME}"


def cpu_time_of_others() -> float:
    """In seconds: that of other processes, and what a hypervisor took."""
    user, nice, system, _idle, _iowait, _irq, _softirq, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + steal) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


class Transcript:
    """The outputs of a tutorial's blocks of commands, each on one line."""

    def __init__(self, outputs: list[tuple[str, str]]):
        self.outputs = [(commands, " ".join(output.split())) for commands, output in outputs]

    def says(self, command: str, *patterns: str) -> list[float]:
        """The first block with that command must print the patterns in this order. Returns their times in seconds."""
        output = next(output for commands, output in self.outputs if command in commands)
        found = re.search(".*?".join(patterns), output)
        if not found:
            raise AssertionError(f"`{command}` does not say {patterns}, but:\n{output}")
        return [float(number) * SECONDS[unit] for number, unit in map(str.split, found.groups())]

    def first_saving(self, command: str, *finding: str) -> float:
        """As a share of the steady state."""
        first = rf"would save: \d+% {TIME} {finding[0]}"
        steady, saving = self.says(command, rf"The steady state \({TIME}", first, *finding[1:])
        return saving / steady

    def gain(self, command: str, *explanation: str) -> float:
        """As a share of the base's time."""
        after, before = self.says(command, FASTER, *explanation)
        return 1 - after / before


class Tutorials(unittest.TestCase):
    def check(self, tutorial: str, claims: Callable[[Transcript], None]) -> None:
        self.check_quotations(SOURCE / f"docs/tutorials/{tutorial}.md")
        steps = steps_of(tutorial)
        claims(Transcript([(step.commands, step.shown) for step in steps]))
        for attempt in range(1, ATTEMPTS + 1):
            began, others = time.monotonic(), cpu_time_of_others()
            try:
                with tempfile.TemporaryDirectory() as clone:
                    steps, _ = follow(tutorial, Path(clone))
                claims(Transcript([(step.commands, step.printed) for step in steps]))
                return
            except AssertionError as error:
                taken = (cpu_time_of_others() - others) / (time.monotonic() - began) / (os.cpu_count() or 1)
                if attempt == ATTEMPTS and taken < BUSY:
                    raise
                print(f"Attempt {attempt} failed while others took {taken:.0%} of the cores: {error}", file=sys.stderr)
        self.skipTest("the machine is busy")

    def check_quotations(self, page: Path) -> None:
        example = (SOURCE / re.findall(r"\(\.\./\.\./(examples/.*?)\)", page.read_text())[0]).read_text()
        for block in blocks_of(page):
            if block.language in ("cpp", "python"):
                self.assertIn(block.text, example)

    def assert_near(self, predicted: float, measured: float) -> None:
        """Only a gross error fails. benchmarks/ measures how near predictions come."""
        self.assertLess(max(predicted / measured, measured / predicted), 2, f"{predicted=}, {measured=}")

    def test_idle_gpu(self) -> None:
        def claims(run: Transcript) -> None:
            saving = run.first_saving("report before", r"wait: clFinish in main, early_wait\.cpp:41")
            for function in ("write_log", "read_next_input"):
                run.says("report before", "What starves the device", function)
            self.assert_near(saving, run.gain("compare", "critical path", "device time", "diffuse"))

        self.check("idle-gpu", claims)

    @unittest.skipUnless(PYTORCH.exists(), "no PyTorch in build/pytorch")
    def test_pytorch_step(self) -> None:
        def claims(run: Transcript) -> None:
            saving = run.first_saving("report before", r"Shards.__getitem__ in DataLoader worker, slow_loader\.py:18",
                                      r"num_workers=\d+ in place of 1")
            self.assert_near(saving, run.gain("compare", r" -[\d.]+ ms [^+]* data loader", "aten::mm"))
            run.says("report after", r"would save: \d+% \S+ m?s aten::")
            run.says("report trace.json", "What to fix first", r"enumerate\(DataLoader\)", "num_workers")

        self.check("pytorch-step", claims)

    def test_slow_rank(self) -> None:
        def claims(run: Transcript) -> None:
            saving = run.first_saving("report before", "wait for other ranks: MPI_Allreduce", "Rank 0 is late")
            run.says("report before", "is bound by host work", "last rank", r"MPI_Allreduce 4 8 B 40 .*?B/s 0 ")
            self.assert_near(saving, run.gain("compare", "compute_forces"))

        self.check("slow-rank", claims)

    def test_port(self) -> None:
        def claims(run: Transcript) -> None:
            run.says("compare cpu gpu --html", "times as fast", r"wins from n=\d+", "What is not ported")
            run.says("--at n=16384", "(?:as slow|slower):")
            predicted = run.says("--at n=1000000", FASTER, "This is a prediction")
            measured = run.says("compare cpu-large", FASTER)
            for pair in zip(predicted, measured):
                self.assert_near(*pair)

        self.check("port", claims)

    def test_larger_run(self) -> None:
        def claims(run: Transcript) -> None:
            whole, part = run.says("model small", rf"\[run\] {TIME}", f"main->visit_pairs->quadratic {TIME}",
                                   "It will come to dominate", "merge_levels")
            self.assert_near(whole, *run.says("compare", rf"\[run\] {TIME}"))
            self.assert_near(part / whole, run.gain("compare", "The best: main->visit_pairs"))

        self.check("larger-run", claims)

    def test_regressions(self) -> None:
        def claims(run: Transcript) -> None:
            run.says("compare main change", "A step .*? (?:as slow|slower)", "host clEnqueueWriteBuffer",
                     "failed, since total.time.least_change", "exit status 3")
            saving = run.first_saving("report change", "(?:copies in a row|clEnqueueWriteBuffer)",
                                      r"comes from upload_by_row, camera\.cpp:\d+",
                                      "failed, since totals.copies > 30: it is 122,?880", "exit status 3")
            run.says("compare main mended", "both checks pass")
            self.assert_near(saving, run.gain("compare change mended"))

        self.check("regressions", claims)
