#!/usr/bin/env python3
"""Times `compare --fleet` on 1,000 devices, against its targets.

They are model sweeps; model reports of a sweep, a map and a load; and links to the H100's recorded
report, most of which is its 9,584 hand-offs.
"""

from __future__ import annotations

import argparse
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from processes import run_once

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from model_reports import healthy_report  # type: ignore[import-not-found]

DEVICES = 1000
REPEATS = 5
EXIT_DIFFERENT = 4


class Case(NamedTuple):
    name: str
    operand: str  # within a report's folder
    most_seconds: float
    most_mib: float
    status: int = EXIT_DIFFERENT


CASES = [Case("sweeps", "sweep.csv", 5, 200), Case("reports", "", 10, 200)]
RECORDED = Case("recorded reports", "", 10, 200, status=0)
RECORDING = Path(__file__).resolve().parents[1] / "results" / "h100-report"


def meets_targets(binary: str, folder: Path, case: Case) -> bool:
    operands = [f"{number}/{case.operand}" for number in range(DEVICES)]
    paths = folder.glob(f"*/{case.operand or '*.csv'}")
    input_mib = sum(path.stat().st_size for path in paths) / 2**20
    command = [binary, "compare", "--fleet", *operands, "-o", "fleet.csv"]
    runs = [run_once(command, str(folder), case.status) for _ in range(REPEATS)]
    seconds = statistics.median(run.seconds for run in runs)
    peak_mib = max(run.peak_mib for run in runs)
    print(f"{DEVICES} {case.name}, {input_mib:.0f} MiB of CSV")
    print(f"  time:   {seconds:.2f} s (median of {REPEATS}; target {case.most_seconds} s)")
    print(f"  memory: {peak_mib:.0f} MiB (target {case.most_mib} MiB)")
    return seconds <= case.most_seconds and peak_mib <= case.most_mib


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="build/l2chase", type=Path)
    binary = str(parser.parse_args().binary.resolve())
    chance = random.Random(1)
    reports = [healthy_report(number, chance) for number in range(DEVICES)]
    reports[0].sweep.slower["L2"] = 1.2
    with tempfile.TemporaryDirectory() as folder:
        for number, report in enumerate(reports):
            report.write(Path(folder, str(number)))
        met = [meets_targets(binary, Path(folder), case) for case in CASES]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(DEVICES):
            Path(folder, str(number)).mkdir()
            for rows in RECORDING.glob("*.csv"):
                Path(folder, str(number), rows.name).symlink_to(rows)
        met.append(meets_targets(binary, Path(folder), RECORDED))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
