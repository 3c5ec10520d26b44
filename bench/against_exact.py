"""How far the default sweep lies from --exact, over three seeds. It needs an idle GPU.

    python3 bench/against_exact.py build/l2chase [--all]

--exact is slow on large chains, so beyond 1.25 times L2 only the powers of two are compared, unless
--all is given. That takes two or three minutes, in place of five or more.

A row is left out if a run of it was disturbed or had another SM clock: L2 and DRAM keep their own
clocks, so their cycles move with the SM's. The exit status is 1 if a row is left out or misses.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
from typing import Any, NamedTuple

SEEDS = (1, 2, 3)
TARGET_PCTS = {"plateaus": 0.5, "slopes and edges": 2.0}
SAME_CLOCK_RATIO = 1.005


class Gap(NamedTuple):
    pct: float  # between the two methods' means over the seeds
    spread_pct: float  # from the lowest seed of --exact to the highest
    ws_bytes: int
    mode: str
    exact_cycles: float


def sweep(binary: str, *words: object) -> Any:
    return json.loads(subprocess.check_output([binary, "--format", "json", *map(str, words)]))


def rows_of(result: Any) -> dict[tuple[int, str], Any]:
    return {(row["ws_bytes"], row["mode"]): row for row in result["rows"]}


def are_comparable(rows: list[Any]) -> bool:
    if any(row["status"] == "disturbed" for row in rows):
        return False
    clocks = [row["clock_mhz"] for row in rows]
    return bool(max(clocks) <= SAME_CLOCK_RATIO * min(clocks))


def part_of(gap: Gap, levels: Any) -> str:
    """A plateau is within 2% of a level's latency, and ends at nine tenths of its capacity."""
    is_flat = any(
        level["mode"] == gap.mode
        and gap.ws_bytes <= 0.9 * (level["fits_bytes"] or float("inf"))
        and abs(gap.exact_cycles / level["latency_cycles"] - 1) < 0.02
        for level in levels
    )
    return "plateaus" if is_flat else "slopes and edges"


def find_gaps(binary: str, sizes: list[int]) -> tuple[list[Gap], int]:
    """Also returns how many rows were left out."""
    words = ["--ws", ",".join(map(str, sizes))]
    fast = [rows_of(sweep(binary, *words, "--seed", seed)) for seed in SEEDS]
    exact = [rows_of(sweep(binary, *words, "--seed", seed, "--exact")) for seed in SEEDS]
    gaps = []
    for key in exact[0]:
        if not are_comparable([each[key] for each in fast + exact]):
            continue
        values = [each[key]["latency_cycles"] for each in exact]
        mean = statistics.mean(values)
        pct = 100 * (statistics.mean(each[key]["latency_cycles"] for each in fast) / mean - 1)
        gaps.append(Gap(pct, 100 * (max(values) - min(values)) / mean, *key, mean))
    return gaps, len(exact[0]) - len(gaps)


def show(part: str, gaps: list[Gap]) -> bool:
    if not gaps:
        print(f"{part}: no rows")
        return False
    misses = [gap for gap in gaps if abs(gap.pct) > max(TARGET_PCTS[part], gap.spread_pct)]
    pcts = sorted(gap.pct for gap in gaps)
    print(
        f"{part}: {len(gaps)} rows, median {statistics.median(pcts):+.2f}%, from {pcts[0]:+.2f} to "
        f"{pcts[-1]:+.2f}%; {len(misses)} beyond {TARGET_PCTS[part]}% and the spread of --exact"
    )
    for gap in misses:
        print(
            f"  {gap.ws_bytes / 2**20:8.3f} MiB {gap.mode}: {gap.pct:+.2f}% from "
            f"{gap.exact_cycles:.1f} cycles, which spread by {gap.spread_pct:.2f}%"
        )
    return not misses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--all", action="store_true", help="compare every size")
    options = parser.parse_args()
    default = sweep(options.binary)
    print(default["rows"][0]["device"])
    sizes = [
        size
        for size in sorted({row["ws_bytes"] for row in default["rows"]})
        if options.all or size <= 1.25 * default["rows"][0]["l2_bytes"] or size & (size - 1) == 0
    ]
    gaps, left_out = find_gaps(options.binary, sizes)
    if left_out:
        print(f"{left_out} rows left out: a run was disturbed, or the SM clock changed; try again")
    met = [
        show(part, [gap for gap in gaps if part_of(gap, default["levels"]) == part])
        for part in TARGET_PCTS
    ]
    return int(left_out > 0 or not all(met))


if __name__ == "__main__":
    sys.exit(main())
