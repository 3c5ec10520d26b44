#!/usr/bin/env python3
"""Times the default sweep and the other commands on a GPU, against their targets."""

from __future__ import annotations

import argparse
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import Cost, run_once

REPEATS = 5
SWEEP_SECONDS = 0.8
SWEEP_BARES_AIM = 1.5  # of a bare program that opens one queue, as l2chase does; only shown
POINT = "--ws 4M --mode cg"
POINT_BARES = 1.0
FEWEST_ROWS = 300
SWEEP_MIB = 512
OTHER_SECONDS = {
    "--ws 8G --mode cg": 10,
    "map": 2,
    "persist --ws 48M": 5,
    "explain": 10,
    "geometry": 5,
    "load": 5,
    "bandwidth": 3,
    "handoff": 3,
    "map --addresses": 3,
    "report -o report": 12,
}
BANDS = {"to 128 KiB": 2**17, "to 1 MiB": 2**20, "to 16 MiB": 2**24, "beyond": 2**64}


def build_bare_start(folder: str) -> str:
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    source = Path(__file__).with_name("bare_start.cu").resolve()
    subprocess.run([nvcc, "-arch=native", str(source), "-o", "bare"], cwd=folder, check=True)
    return f"{folder}/bare"


def median_seconds(costs: list[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def check(what: str, value: float, target: float, unit: str) -> bool:
    print(f"{what:28}{value:8.2f} {unit:4}(target {target}{'' if value <= target else ', MISSED'})")
    return value <= target


def show_breakdown(rows: list[dict[str, str]], seconds: float, bare_seconds: float) -> None:
    parts = {"CUDA's start, one queue": bare_seconds, **{f"rows {band}": 0.0 for band in BANDS}}
    for row in rows:
        band = next(band for band, most in BANDS.items() if int(row["ws_bytes"]) <= most)
        parts[f"rows {band}"] += float(row["elapsed_ms"]) / 1e3
    parts["set-up, reading, clean-up"] = seconds - sum(parts.values())
    for part, share in parts.items():
        print(f"  {part:26}{share:8.2f} s")


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep-only", action="store_true", help="skip the other commands")
    sweep_only = parser.parse_args().sweep_only
    binary = str(Path(os.environ.get("L2CHASE", "build/l2chase")).resolve())
    with tempfile.TemporaryDirectory() as folder:
        bare = build_bare_start(folder)
        sweep = [binary, "-o", "sweep.csv"]
        run_once(sweep, folder)  # brings the files into the page cache
        lean = ["env", "CUDA_DEVICE_MAX_CONNECTIONS=1", bare]
        commands = ([bare], lean, sweep, [binary, *POINT.split()])
        rounds = [[run_once(command, folder) for command in commands] for _ in range(REPEATS)]
        bares, leans, sweeps, points = map(list, zip(*rounds))
        rows = read_rows(Path(folder, "sweep.csv"))
        print(f"{rows[0]['device']}, {len(rows)} rows, median of {REPEATS}")
        bare_seconds, seconds = median_seconds(bares), median_seconds(sweeps)
        print(f"{'a bare CUDA program':28}{bare_seconds:8.3f} s")
        show_breakdown(rows, seconds, median_seconds(leans))
        ratio = seconds / median_seconds(leans)
        print(f"{'against that start':28}{ratio:8.2f} x   (aim {SWEEP_BARES_AIM})")
        met = check("default sweep", seconds, SWEEP_SECONDS, "s")
        met &= check("rows missing", max(FEWEST_ROWS - len(rows), 0), 0, "")
        met &= check("its memory", max(cost.peak_mib for cost in sweeps), SWEEP_MIB, "MiB")
        met &= check(POINT, median_seconds(points) / bare_seconds, POINT_BARES, "x")
        if sweep_only:
            return int(not met)
        for words, target in OTHER_SECONDS.items():
            met &= check(words, run_once([binary, *words.split()], folder).seconds, target, "s")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
