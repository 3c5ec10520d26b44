#!/usr/bin/env python3
"""Times `l2chase levels` on synthetic full-width sweep files of up to a million rows.

Fails if a million rows take more than 3 s, if time or memory grow faster than the file, or if
`l2chase plot` needs more than 10 s for them.
"""

from __future__ import annotations

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEADER = (
    "ws_bytes,mode,latency_cycles,latency_ns,ci95_pct,status,memory,nodes,stride_bytes,pattern,"
    "seed,method,start_state,hops,samples,sm,clock_mhz,carveout_pct,block_threads,evict_bytes,"
    "evict_mode,window_bytes,hit_ratio,set_aside_bytes,hit_prop,miss_prop,attach,device,uuid,host,"
    "sm_count,l1_bytes,l2_bytes,l3_bytes,line_bytes,driver,kind,schema,run_id,version,time"
)
RUN_ROWS = 320
TARGET_S = 3.0
PLOT_TARGET_S = 10.0
LINEAR_WITHIN = 1.5
CYCLES_UP_TO = ((256 << 10, 32), (25 << 20, 283), (52 << 20, 529), (1 << 62, 687))
LEVELS_PER_RUN = 7


def row(size: int, mode: str, run: int, chance: random.Random) -> str:
    level = next(cycles for edge, cycles in CYCLES_UP_TO[mode == "cg" :] if size <= edge)
    cycles = level * chance.gauss(1, 0.003)
    return (
        f"{size},{mode},{cycles:.2f},{cycles / 1.98:.2f},{chance.random():.2f},ok,device,"
        f"{size // 128},128,random,1,fast,flushed,{chance.randrange(8, 64) * 1024},"
        f"{chance.randrange(4, 32)},0,{chance.gauss(1980, 1):.1f},0,256,0,,,,,,,,"
        f"Synthetic GPU 80GB HBM3,GPU-{run:08x}-0000-0000-0000-000000000000,node{run:04},"
        f"132,,52428800,,128,580.65.06,sweep,1,r{run:012x},1.0.0,2026-01-01T00:00:00Z\n"
    )


def write_file(path: Path, rows: int, one_run: bool) -> int:
    """Returns the number of runs in the file."""
    chance = random.Random(1)
    run_rows = rows if one_run else RUN_ROWS
    with path.open("w", encoding="utf-8") as file:
        file.write(HEADER + "\n")
        for index in range(rows):
            run, place = divmod(index, run_rows)
            size = 128 * round(8 * 2 ** (18 * (place // 2) / (run_rows // 2)))
            file.write(row(size, ("ca", "cg")[place % 2], run, chance))
    return rows // run_rows


def run_once(binary: str, path: Path, runs: int) -> tuple[float, float, float]:
    """Seconds, seconds of processor time, and peak MiB."""
    output = path.with_name("levels.csv")
    with output.open("w") as file:
        start = time.perf_counter()
        process = subprocess.Popen([binary, "levels", "--quiet", str(path)], stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    with output.open() as file:
        found = sum(1 for _ in csv.DictReader(file))
    if status != 0 or found != LEVELS_PER_RUN * runs:
        sys.exit(f"wait status {status}, and {found} levels in place of {LEVELS_PER_RUN * runs}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(binary: str, rows: int, one_run: bool) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sweep.csv"
        runs = write_file(path, rows, one_run)
        seconds, busy_s, peak_mib = sorted(run_once(binary, path, runs) for _ in range(3))[1]
        file_mib = path.stat().st_size / (1 << 20)
    print(f"{rows:9} {runs:6} {file_mib:9.0f} {seconds:8.2f} {busy_s:8.2f} {peak_mib:9.0f}")
    return seconds, peak_mib


def time_plot(binary: str, rows: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sweep.csv"
        write_file(path, rows, one_run=True)
        picture = str(path.with_suffix(".svg"))
        start = time.perf_counter()
        subprocess.run([binary, "plot", "--quiet", str(path), "-o", picture], check=True)
        return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="build/l2chase")
    binary = parser.parse_args().binary
    print("     rows   runs  file MiB  seconds    CPU s  peak MiB   (median of three)")
    small = measure(binary, 200_000, one_run=False)
    large = measure(binary, 1_000_000, one_run=False)
    single = measure(binary, 1_000_000, one_run=True)
    growth = [whole / (5 * part) for whole, part in zip(large, small)]
    print(f"per row, five times the rows take {growth[0]:.2f} x the time, {growth[1]:.2f} x memory")
    is_met = max(large[0], single[0]) <= TARGET_S and max(growth) <= LINEAR_WITHIN
    print(f"a million rows in {TARGET_S:.0f} s, linear: {'met' if is_met else 'MISSED'}")
    plot_s = time_plot(binary, 1_000_000)
    is_quick = plot_s <= PLOT_TARGET_S
    print(f"a plot of them takes {plot_s:.1f} s: {'met' if is_quick else 'MISSED'}")
    return 0 if is_met and is_quick else 1


if __name__ == "__main__":
    sys.exit(main())
