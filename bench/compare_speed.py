#!/usr/bin/env python3
"""Times `compare --fleet` on 1,000 model recordings of the default size, against its targets."""

from __future__ import annotations

import argparse
import random
import statistics
import sys
import tempfile
from pathlib import Path

from processes import run_once

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from model_recordings import healthy, write_fleet  # type: ignore[import-not-found]

RECORDINGS = 1000
REPEATS = 5
MOST_SECONDS = 5
MOST_MIB = 512
EXIT_DIFFERENT = 4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="build/l2chase", type=Path)
    binary = str(parser.parse_args().binary.resolve())
    chance = random.Random(1)
    models = [healthy(number, chance) for number in range(RECORDINGS)]
    models[0].slower["L2"] = 1.2
    with tempfile.TemporaryDirectory() as folder:
        files = write_fleet(Path(folder), models)
        input_mib = sum(Path(folder, name).stat().st_size for name in files) / 2**20
        command = [binary, "compare", "--fleet", *files, "-o", "fleet.csv"]
        runs = [run_once(command, folder, EXIT_DIFFERENT) for _ in range(REPEATS)]
    seconds = statistics.median(wall for wall, _ in runs)
    peak_mib = max(memory for _, memory in runs)
    print(f"{RECORDINGS} recordings, {input_mib:.0f} MiB of CSV")
    print(f"time:   {seconds:.2f} s (median of {REPEATS}; target {MOST_SECONDS} s)")
    print(f"memory: {peak_mib:.0f} MiB (target {MOST_MIB} MiB)")
    return int(seconds > MOST_SECONDS or peak_mib > MOST_MIB)


if __name__ == "__main__":
    sys.exit(main())
