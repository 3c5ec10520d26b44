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
SWEEP_SECONDS = 1.2
SWEEP_MIB = 512
OTHER_SECONDS = {
    "--ws 8G --mode cg": 10,
    "map": 2,
    "persist --ws 48M": 5,
    "explain": 10,
    "geometry": 5,
    "load": 5,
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


def show_exact(binary: str, folder: str, rows: list[dict[str, str]], seconds: float) -> None:
    fast = {(row["ws_bytes"], row["mode"]): float(row["latency_cycles"]) for row in rows}
    sizes = ",".join({size for size, _ in fast})
    exact = run_once([binary, "--exact", "--ws", sizes, "-o", "exact.csv"], folder).seconds
    print(f"{'--exact on the same sizes':28}{exact:8.2f} s   ({exact / seconds:.0f} times as long)")
    gaps = sorted(
        abs(fast[row["ws_bytes"], row["mode"]] / float(row["latency_cycles"]) - 1)
        for row in read_rows(Path(folder, "exact.csv"))
        if int(row["ws_bytes"]) >= BANDS["to 1 MiB"]
    )
    print(f"  from 1 MiB up they differ by {statistics.median(gaps):.2%}, at most {gaps[-1]:.2%}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep-only", action="store_true", help="skip --exact and the rest")
    sweep_only = parser.parse_args().sweep_only
    binary = str(Path(os.environ.get("L2CHASE", "build/l2chase")).resolve())
    with tempfile.TemporaryDirectory() as folder:
        bare = build_bare_start(folder)
        sweep = [binary, "-o", "sweep.csv"]
        run_once(sweep, folder)  # brings the files into the page cache
        commands = ([bare], ["env", "CUDA_DEVICE_MAX_CONNECTIONS=1", bare], sweep)
        rounds = [[run_once(command, folder) for command in commands] for _ in range(REPEATS)]
        bares, leans, sweeps = map(list, zip(*rounds))
        rows = read_rows(Path(folder, "sweep.csv"))
        print(f"{rows[0]['device']}, {len(rows)} rows, median of {REPEATS}")
        seconds = median_seconds(sweeps)
        met = check("default sweep", seconds, SWEEP_SECONDS, "s")
        show_breakdown(rows, seconds, median_seconds(leans))
        print(f"{'a bare CUDA program':28}{median_seconds(bares):8.2f} s")
        met &= check("its memory", max(cost.peak_mib for cost in sweeps), SWEEP_MIB, "MiB")
        if sweep_only:
            return int(not met)
        # Before the rest: just after geometry has freed its memory, the edge of L2 moves.
        show_exact(binary, folder, rows, seconds)
        for words, target in OTHER_SECONDS.items():
            met &= check(words, run_once([binary, *words.split()], folder).seconds, target, "s")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
