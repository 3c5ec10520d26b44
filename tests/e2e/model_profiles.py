"""Made-up profiles, as the CSV that send_profile reads."""

import csv
import random

MIB = 1 << 20
BASE = 0x7FEF_FFFF_0180


def rows_of(number, symbol, times, uses):
    """`uses` has the place and size of each in MiB, and its percentage in L2."""
    launch = {"launch": number, "kernel": symbol, "symbol": symbol, "work": "kernel"}
    launch.update(in_graph=0, per_step=1, loaded_bytes=int(min(40, sum(u[1] for u in uses)) * MIB))
    for name, time in zip(("time", "cold", "warm"), times):
        launch.update({f"{name}_us": round(time, 3), f"{name}_ci95_us": 0.1})
    for place, size, resident in uses:
        use = {"used_address": BASE + int(place * MIB), "used_bytes": int(size * MIB)}
        use.update(buffer=1, touched_pct=100, resident_pct=resident, resident_ci95_pct=2)
        yield {**launch, **use, "written": 0, "size_guessed": 0}
    if not uses:
        yield launch


def write_profile(path, launches):
    step = {"kind": "profile", "device": "Model GPU", "l2_bytes": 50 * MIB, "steps": "equal"}
    step.update(step_us=round(1.05 * sum(each[1][0] for each in launches), 2), step_ci95_us=0.1)
    step.update(other_pct=0, overlap=0, empty_us=1, dram_gb_s=3000)
    rows = [{**row, **step} for n, each in enumerate(launches, 1) for row in rows_of(n, *each)]
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(max(rows, key=len)))
        writer.writeheader()
        writer.writerows(rows)


FIVE = [
    ("_ZN6solver3addIfEEvPT_", (11, 13, 8), [(0, 16, 0), (16, 16, 100), (32, 16, 0)]),
    ("scale", (8.5, 9.7, 8.5), [(0, 16, 95), (32, 16, 100)]),
    ("matvec", (31, 23, 20), [(64, 64, 3)]),
    ("halve", (9.8, 9.5, 7), [(16, 16, 0), (48, 16, 40)]),
    ("tick", (1.2, 1.3, 1.2), []),
]


def layers(count):
    """Five launches for each."""
    noise = random.Random(1)
    for layer in range(count):
        for kind, (size, time) in enumerate([(0.01, 1.5), (12, 6), (1, 3), (32, 13), (16, 8)]):
            times = [time * share * noise.gauss(1, 0.02) for share in (1, 1.15, 0.8)]
            weights = (100 + 200 * layer + 40 * kind, size, 0)
            yield f"kernel{kind}", times, [(kind, 0.1, 100), (kind + 1, 0.1, 60), weights]
