"""Whether the default sweep finds the levels that --exact finds. It needs an idle GPU.

    python3 bench/against_exact.py build/l2chase

Each level's plateau must lie within 0.5% of that of --exact, and its half-way size within 3%. An
edge is judged by its size, since on so steep a slope a tiny shift is a large gap in latency. Every
figure is the median of three seeds. --exact is slow, so it measures only a few sizes of each
plateau and each edge. The exit status is 1 if a figure misses, or could not be measured.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
import sys
from typing import Any, NamedTuple

SEEDS = (1, 2, 3)
LIMIT_PCTS = {"plateau": 0.5, "half-way size": 3.0}
PLATEAU_SIZES = 3
EDGE_SHARES = (0.955, 0.985, 1.015, 1.045)  # of the default sweep's half-way size
SAME_CLOCK_RATIO = 1.005  # L2 and DRAM keep their own clocks, so their cycles move with the SM's


class Gap(NamedTuple):
    mode: str
    level: str
    figure: str
    pct: float  # of the default against --exact; NaN if there is nothing to compare

    @property
    def is_met(self) -> bool:
        return abs(self.pct) <= LIMIT_PCTS[self.figure]

    def __str__(self) -> str:
        found = "not measured" if math.isnan(self.pct) else f"{self.pct:+.2f}%"
        limit = f"limit {LIMIT_PCTS[self.figure]}%{'' if self.is_met else ', MISSED'}"
        return f"{self.mode:6}{self.level:10}{self.figure:15}{found:>12} ({limit})"


def sweep(binary: str, *words: object) -> Any:
    return json.loads(subprocess.check_output([binary, "--format", "json", *map(str, words)]))


def rows_of(run: Any, mode: str) -> dict[int, Any]:
    rows = (row for row in run["rows"] if row["mode"] == mode and row["status"] != "disturbed")
    return {row["ws_bytes"]: row for row in rows}


def median(values: list[float]) -> float:
    return math.nan if any(map(math.isnan, values)) else statistics.median(values)


def halfway_bytes(run: Any, level: Any) -> float:
    for each in run["levels"]:
        if (each["mode"], each["level"]) == (level["mode"], level["level"]):
            return float(each["halfway_bytes"] or math.nan)
    return math.nan


def plateau_sizes(level: Any, curves: list[dict[int, Any]]) -> list[int]:
    """A plateau is within 2% of a level's latency, and ends at nine tenths of its capacity."""
    sizes = [
        size
        for size, row in sorted(curves[0].items())
        if all(size in curve for curve in curves)
        and size <= 0.9 * (level["fits_bytes"] or math.inf)
        and abs(row["latency_cycles"] / level["latency_cycles"] - 1) < 0.02
    ]
    if not level["fits_bytes"]:  # the last level, whose largest sizes would take minutes
        sizes = [size for size in sizes if size <= 2 * sizes[0]]
    parts = range(1, PLATEAU_SIZES + 1) if sizes else ()
    return sorted({sizes[(len(sizes) - 1) * part // PLATEAU_SIZES] for part in parts})


def plateau_gap_pct(
    sizes: list[int], fast: list[dict[int, Any]], exact: list[dict[int, Any]]
) -> float:
    """The mean over the sizes at which every run was undisturbed and had the same clock."""
    ratios = []
    for size in sizes:
        clocks = [curve[size]["clock_mhz"] for curve in fast + exact if size in curve]
        if len(clocks) == len(fast + exact) and max(clocks) <= SAME_CLOCK_RATIO * min(clocks):
            ours, theirs = (
                median([curve[size]["latency_cycles"] for curve in curves])
                for curves in (fast, exact)
            )
            ratios.append(ours / theirs)
    return 100 * (statistics.mean(ratios) - 1) if ratios else math.nan


def crossing_bytes(curve: dict[int, Any], sizes: list[int], cycles: float) -> float:
    """Where the latency passes `cycles`: 0 or infinity if that is before or after these sizes."""
    points = [(size, curve[size]["latency_cycles"]) for size in sizes if size in curve]
    if len(points) < max(len(sizes), 1):
        return math.nan
    for (size, low), (next_size, high) in zip(points, points[1:]):
        if low <= cycles < high:
            return float(size + (next_size - size) * (cycles - low) / (high - low))
    return 0 if points[0][1] > cycles else math.inf


def gaps_of_mode(binary: str, runs: list[Any], mode: str) -> list[Gap]:
    levels = [level for level in runs[0]["levels"] if level["mode"] == mode]
    fast = [rows_of(run, mode) for run in runs]
    stride = runs[0]["rows"][0]["stride_bytes"]
    plateaus = [plateau_sizes(level, fast) for level in levels]
    halfways = [median([halfway_bytes(run, level) for run in runs]) for level in levels[:-1]]
    edges = [
        [int(share * size / stride) * stride for share in EDGE_SHARES if not math.isnan(size)]
        for size in halfways
    ]
    sizes = ",".join(str(size) for each in plateaus + edges for size in each)
    words = ("--exact", "--mode", mode, "--ws", sizes)
    exact = [rows_of(sweep(binary, *words, "--seed", seed), mode) for seed in SEEDS]
    gaps = [
        Gap(mode, level["level"], "plateau", plateau_gap_pct(plateau, fast, exact))
        for level, plateau in zip(levels, plateaus)
    ]
    for level, following, size, edge in zip(levels, levels[1:], halfways, edges):
        cycles = (level["latency_cycles"] + following["latency_cycles"]) / 2
        exact_size = median([crossing_bytes(curve, edge, cycles) for curve in exact])
        pct = 100 * (size / exact_size - 1) if exact_size else math.inf
        gaps.append(Gap(mode, level["level"], "half-way size", pct))
    return gaps


def find_gaps(binary: str) -> list[Gap]:
    runs = [sweep(binary, "--seed", seed) for seed in SEEDS]
    print(runs[0]["rows"][0]["device"])
    modes = sorted({level["mode"] for level in runs[0]["levels"]})
    return [gap for mode in modes for gap in gaps_of_mode(binary, runs, mode)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    gaps = find_gaps(parser.parse_args().binary)
    print("\n".join(map(str, gaps)) or "the sweep found no levels")
    return int(not gaps or not all(gap.is_met for gap in gaps))


if __name__ == "__main__":
    sys.exit(main())
