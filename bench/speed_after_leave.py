"""Whether an example runs within 1% of its own speed once `tune` has left. It needs an idle GPU.

    python3 bench/speed_after_leave.py build/l2chase [--processes 4] [--rounds 60] EXAMPLE...

A program that is bound by the host differs from one second to the next, and from one process to the
next, by far more than 1%. So several processes run alone and as many under `tune`, all in the same
way. Once `tune` has left, they take turns of about 20 ms, in random order. A busy host only adds
time, so each process counts by its three fastest turns. The interval is over the processes. Give
`generate` short requests: "generate --tokens 3".

The turns would clear a slow state of graphs that `tune` left behind; tests/gpu/test_tune.py looks
for that. The status is 0 only if every example's whole interval is within the limit.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import random
import re
import signal
import statistics
import sys
import time
from pathlib import Path
from typing import Sequence

from tune_gains import GAINS, VERDICT, end_process, start_process

LIMIT_PCT, PATIENCE_S, WARM_TURNS, FASTEST_TURNS = 1, 30, 3, 3
SUBJECT = Path(__file__).with_name("tune_subjects.py")
Times = Sequence[Sequence[float]]  # of each process, its step in each round


class Process:
    def __init__(self, binary: Path, example: str, is_tuned: bool) -> None:
        self.example, self.words = example, ""
        self.steps_us: list[float] = []
        tool = [binary, "tune", "--"] if is_tuned else []
        command = [*tool, sys.executable, "-u", SUBJECT, "turns", example]
        self.process = start_process(command, binary)

    def hear(self, pattern: str) -> str:
        for line in self.process.stdout or ():
            self.words += line
            if found := re.search(pattern, line):
                return found[1]
        sys.exit(f"{self.example} ended early: {self.words[-1000:]}")

    def begin_turn(self) -> None:
        print(file=self.process.stdin, flush=True)

    def end_turn(self) -> float:
        return float(self.hear(r"([\d.]+) us a step"))

    def take_turn(self) -> float:
        self.begin_turn()
        return self.end_turn()

    def run_until_left(self) -> None:
        end = time.monotonic() + PATIENCE_S
        while not re.search(VERDICT, self.words):
            if time.monotonic() > end:
                sys.exit(f"{self.example} got no verdict in {PATIENCE_S} s")
            self.take_turn()
        if set(re.findall(VERDICT, self.words)) & set(GAINS):
            sys.exit(f"{self.example} gains, so `tune` does not leave it; see tune_gains.py")


def undisturbed_us(steps_us: Sequence[float]) -> float:
    return statistics.mean(sorted(steps_us)[:FASTEST_TURNS])


def change_pct(alone: Times, left: Times) -> tuple[float, float, float]:
    """Of the step, with its 95% interval."""
    groups = [[math.log(undisturbed_us(steps)) for steps in group] for group in (alone, left)]
    change = statistics.mean(groups[1]) - statistics.mean(groups[0])
    degrees = len(alone) + len(left) - 2
    student = 1.96 + 2.4 / degrees + 3.4 / degrees**2
    width = student * math.sqrt(sum(statistics.variance(each) / len(each) for each in groups))
    middle, low, high = (100 * math.expm1(change + side * width) for side in (0, -1, 1))
    return middle, low, high


def judge(low_pct: float, high_pct: float) -> str:
    if low_pct >= -LIMIT_PCT and high_pct <= LIMIT_PCT:
        return "met"
    if low_pct > LIMIT_PCT or high_pct < -LIMIT_PCT:
        return "MISSED"
    return "cannot tell: more processes narrow it"


def measure(binary: Path, example: str, count: int, rounds: int) -> bool:
    with contextlib.ExitStack() as cleanup:
        processes = []
        for is_tuned in (True, False) * count:
            processes.append(Process(binary, example, is_tuned))
            cleanup.callback(end_process, processes[-1].process)
        for process in processes:
            process.hear("(ready)\n")
            process.begin_turn()  # the first loads the model, which takes seconds of a CPU
        for process in processes:
            process.end_turn()
        left, alone = processes[::2], processes[1::2]
        for process in left:
            process.run_until_left()
        for process in processes * WARM_TURNS:  # `tune` also needs a launch to leave
            process.take_turn()
        for _ in range(rounds):
            for process in random.sample(processes, len(processes)):
                process.steps_us.append(process.take_turn())
    for process in processes:
        verdicts = re.findall(VERDICT, process.words) or ["alone"]
        print(
            f"  {verdicts[0]:12}",
            f"{undisturbed_us(process.steps_us):8.1f} us; by quartiles:",
            *(f"{us:8.1f}" for us in statistics.quantiles(process.steps_us)),
        )
    change, low, high = change_pct([p.steps_us for p in alone], [p.steps_us for p in left])
    print(f"{example}: {change:+.1f}% ({low:+.1f} to {high:+.1f}); {judge(low, high)}", flush=True)
    return judge(low, high) == "met"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("examples", nargs="+", help='in Python, such as "generate --llama"')
    parser.add_argument("--processes", type=int, default=4, help="alone, and as many under tune")
    parser.add_argument("--rounds", type=int, default=60, help="the turns that each one takes")
    options = parser.parse_intermixed_args()
    if options.processes < 3 or options.rounds < 2:
        parser.error("an interval needs three processes and two rounds")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    binary = options.binary.resolve()
    met = [measure(binary, each, options.processes, options.rounds) for each in options.examples]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
