#!/usr/bin/env python3
"""Counts how often `compare` finds fault with healthy model devices, and with a slow one.
The draws are seeded, so two binaries can be set against each other. One that cannot read reports
needs --sweeps-only."""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from model_pipelines import healthy_pipelines  # type: ignore[import-not-found]
from model_reports import healthy_report  # type: ignore[import-not-found]

EXIT_SAME, EXIT_DIFFERENT, EXIT_INCONCLUSIVE = 0, 4, 5
POOL = 1000  # devices, from which each trial draws its own


class Case(NamedTuple):
    devices: int  # two are compared as a pair, and more as a fleet
    trials: int
    scatter: float  # of each latency and bandwidth between devices
    edge_scatter: float
    noise: float = 0.002  # of each row
    steps: int = 8
    whole_reports: bool = False
    fault: float = 0  # one device of each trial has an L2 that is this much slower


CASES = [
    Case(2, 1000, 0.01, 0.02),
    Case(2, 1000, 0.01, 0.02, noise=0.02),
    Case(2, 1000, 0.01, 0.02, steps=2),
    Case(3, 1000, 0.02, 0.02),
    Case(4, 1000, 0.02, 0.02),
    Case(6, 1000, 0.02, 0.02),
    Case(8, 1000, 0.02, 0.02),
    Case(8, 1000, 0.02, 0.02, noise=0.02),
    Case(32, 300, 0.02, 0.02),
    Case(2, 1000, 0.01, 0.02, whole_reports=True),
    Case(4, 1000, 0.02, 0.02, whole_reports=True),
    Case(8, 1000, 0.02, 0.02, whole_reports=True),
    *(Case(devices, 1000, 0.02, 0.02, fault=fault) for devices in (4, 8) for fault in (0.1, 0.15)),
]


def write_device(folder: Path, number: int, case: Case, chance: random.Random) -> str:
    report = healthy_report(number, chance, case.scatter)
    sweep = report.sweep
    sweep.larger = {level: chance.gauss(1, case.edge_scatter) for level in sweep.larger}
    sweep.noise, sweep.steps = case.noise, case.steps
    if number >= POOL:
        sweep.slower["L2"] *= 1 + case.fault
    if case.whole_reports:
        healthy_pipelines(sweep, random.Random(number), case.scatter).write(folder / str(number))
        return str(report.write(folder / str(number)))
    (folder / f"{number}.csv").write_text(sweep.text(), encoding="utf-8")
    return f"{number}.csv"


def count_statuses(binary: str, case: Case) -> Counter[int]:
    chance = random.Random(1)
    command = [binary, "compare", *(["--fleet"] if case.devices > 2 else [])]
    with tempfile.TemporaryDirectory() as folder:
        pool = [write_device(Path(folder), number, case, chance) for number in range(POOL)]
        faulty = [
            write_device(Path(folder), POOL + number, case, chance)
            for number in range(case.trials if case.fault else 0)
        ]
        return Counter(
            subprocess.run(
                [*command, *chance.sample(pool, case.devices - bool(faulty)), *faulty[trial:][:1]],
                cwd=folder,
                stdout=subprocess.DEVNULL,
                check=False,
            ).returncode
            for trial in range(case.trials)
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="build/l2chase", type=Path)
    parser.add_argument("--sweeps-only", action="store_true")
    arguments = parser.parse_args()
    print("of       devices  scatter  noise  steps  fault  trials  different  inconclusive")
    for case in CASES:
        if case.whole_reports and arguments.sweeps_only:
            continue
        statuses = count_statuses(str(arguments.binary.resolve()), case)
        if set(statuses) - {EXIT_SAME, EXIT_DIFFERENT, EXIT_INCONCLUSIVE}:
            sys.exit(f"compare failed, with these exit statuses: {dict(statuses)}")
        print(
            f"{'reports' if case.whole_reports else 'sweeps':8} {case.devices:7} "
            f"{case.scatter:8.0%} {case.noise:6.1%} {case.steps:6} "
            f"{case.fault:6.0%} {case.trials:7} "
            f"{statuses[EXIT_DIFFERENT] / case.trials:10.1%} "
            f"{statuses[EXIT_INCONCLUSIVE] / case.trials:13.1%}",
            flush=True,
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
