"""Made-up results of every kind that can be drawn, shaped like those of a GPU."""

from __future__ import annotations

import csv
import math
import random

KIB, MIB = 1 << 10, 1 << 20
DEVICE = "Synthetic GPU"
PLATEAUS = [("L1", 256 * KIB, 32), ("L2", 26 * MIB, 283), ("L2-mixed", 54 * MIB, 529)]
DRAM = 687


def timed(cycles, **cells):
    return {"latency_cycles": round(cycles, 2), "latency_ns": round(cycles / 2, 2), **cells}


def curve(size, mode):
    plateaus = PLATEAUS[mode == "cg" :]
    heights = [height for _, _, height in plateaus] + [DRAM]
    return heights[0] + sum(
        (heights[i + 1] - height) / (1 + min(edge / size, 10) ** 30)
        for i, (_, edge, height) in enumerate(plateaus)
    )


def sweep():
    for step in range(18 * 8 + 1):
        size = round(8 * 2 ** (step / 8)) * 128
        for mode in ("ca", "cg"):
            yield {"ws_bytes": size, "mode": mode, **timed(curve(size, mode), ci95_pct=0.4)}


def levels():
    for mode in ("ca", "cg"):
        for name, edge, cycles in [*PLATEAUS[mode == "cg" :], ("DRAM", "", DRAM)]:
            fits = edge and edge * 7 // 8
            yield timed(cycles, mode=mode, level=name, fits_bytes=fits, halfway_bytes=edge)


def hist(sizes=(40 * MIB,)):
    centres = {"L1 hit": 32, "near hit": 280, "far hit": 460, "near miss": 550, "far miss": 760}
    for size in sizes:
        peaks = ["L1 hit"] if size < MIB else ["near hit"] if size < 26 * MIB else [*centres][1:]
        counts = {
            (centres[peak] + 8 * i, peak): round(1000 * math.exp(-i * i / 8))
            for peak in peaks
            for i in range(-3, 5)
        }
        counts.update({(cycles, "tail"): 1 for cycles in (904, 1200, 9000)})
        for (cycles, peak), count in counts.items():
            share = round(count / sum(counts.values()), 6)
            yield {
                "ws_bytes": size,
                "mode": "ca",
                "latency_cycles": cycles,
                "bin_cycles": 8,
                "count": count,
                "share": share,
                "peak": peak,
            }


def sm_map():
    for sm in range(132):
        side = sm // 4 % 2
        yield timed(272 + 9 * side + sm * 7 % 19, sm=sm, ci95_pct=0.2, partition=side)


def candidate(size, reuse, strategy, kept, **cells):
    return {
        "ws_bytes": size,
        "reuse": reuse,
        "strategy": strategy,
        "latency_cycles": round(DRAM - 320 * kept, 1),
        "ci95_pct": 0.5,
        "kept_share": round(kept, 3),
        "kernel_us": round(size / MIB * (0.55 - 0.25 * kept), 2),
        "kernel_ci95_pct": 1,
        "recommended": 0,
        "best_window": 0,
        "ratio_1": 0,
        **cells,
    }


def persist(sizes=(48 * MIB,)):
    for size in sizes:
        for reuse in ("cyclic", "random"):
            rows = []
            for aside in (8 * MIB, 16 * MIB, 30 * MIB):
                for ratio in (step / 8 for step in range(1, 9)):
                    over = max(0, ratio - aside / size) * (reuse == "cyclic")
                    kept = max(0, min(ratio, aside / size) - 1.5 * over)
                    window = {"set_aside_bytes": aside, "window_bytes": size, "hit_ratio": ratio}
                    rows.append(candidate(size, reuse, "window", kept, **window))
            rows.append({**rows[-1], "strategy": "recipe", "hit_ratio": min(1, 30 * MIB / size)})
            rows[-2]["ratio_1"] = 1
            max(rows, key=lambda row: row["kept_share"]).update(best_window=1, recommended=1)
            yield candidate(size, reuse, "none", 0)
            yield candidate(size, reuse, "stream-loads", 1.2 if size < 22 * MIB else 0.2)
            yield from rows


def explain():
    asked = {"topic": "streams", "question": "covers-other-stream", "verdict": "no"}
    for case, kept in (("control: kept", 1), ("control: evicted", 0), ("window on A", 0.02)):
        yield {**asked, "case": case, "kept_share": kept, "latency_cycles": DRAM - 400 * kept}
    asked = {"topic": "fences", "question": "fence-cost", "verdict": "grows"}
    for case, value in (("__threadfence_block", 12), ("__threadfence", 640)):
        yield {**asked, "case": case, "value": value, "unit": "cycles"}
    asked = {"topic": "hit-ratio", "question": "ratio-steps", "verdict": "sixteenths"}
    for step in range(65):
        kept = min(1, (step // 4 + 1) / 16)
        yield {**asked, "case": "staircase", "hit_ratio": step / 64, "kept_share": kept}
    for ratio in (0.25, 0.5, 0.75):
        for line in range(512):
            kept = int(random.Random(line // 4).random() < ratio)
            cells = {"hit_ratio": ratio, "offset_bytes": 128 * line, "kept_share": kept}
            yield {**asked, "case": "map", **cells}


def geometry():
    for x in (32, 64, 128, 256, 512):
        for name, capacity in (("l1-line", 216 * KIB), ("l2-line", 22 * MIB)):
            cells = {"x_bytes": x, "capacity_bytes": capacity * max(1, x // 128)}
            yield {"property": name, "result_bytes": 128, **cells}
    for x in range(0, 256, 8):
        cycles = 32 if x % 32 else 283
        yield {"property": "l1-sector", "result_bytes": 32, "x_bytes": x, "latency_cycles": cycles}
    for share, kib in ((0, 216), (25, 184), (50, 112), (100, 16)):
        cells = {"carveout_pct": share, "capacity_bytes": kib * KIB}
        yield {"property": "l1-capacity", "result_bytes": 216 * KIB, **cells}
    for mib in range(8, 65, 4):
        cells = {"x_bytes": mib * MIB, "kept_share": round(1 / (1 + (mib / 26) ** 12), 3)}
        yield {"property": "l2-usable-same", "result_bytes": 22 * MIB, **cells}
    for power in range(24, 37):
        for series, extra in (("spread", max(0, power - 28)), ("control", 0)):
            cells = {"series": series, "x_bytes": 1 << power, "latency_cycles": 283 + extra}
            yield {"property": "translation-reach", **cells}


def load():
    for level, idle, peak in (("L2", 283, 5500), ("DRAM", DRAM, 3100)):
        for traffic, share in (("read", 1), ("write", 0.9), ("copy", 0.8)):
            for step in range(12):
                busy = 1 - 0.7**step
                yield timed(
                    idle * (1 + 0.05 * busy / (1 - busy)),
                    traffic=traffic,
                    level=level,
                    bandwidth_gb_s=round(peak * share * busy),
                    ci95_pct=1,
                    knee=int(step == 6),
                    copy_gb_s=2600,
                )


def link():
    return (
        {"memory": "host", "traffic": traffic, "ws_bytes": size, "bandwidth_gb_s": gb_s * share}
        for size, share in ((64 * KIB, 0.4), (64 * MIB, 1))
        for traffic, gb_s in (("to-gpu", 55), ("both-ways", 100))
    )


def compare(recordings=200, slow=(7,)):
    chance = random.Random(1)
    measures = [("", "", "clock_mhz")] + [
        (mode, level, quantity)
        for mode in ("ca", "cg")
        for level in ("L1", "L2", "L2-mixed", "DRAM")[mode == "cg" :]
        for quantity in ("latency_cycles", "latency_ns", "halfway_bytes")[: 3 - (level == "DRAM")]
    ]
    for recording in range(1, recordings + 1):
        for mode, level, quantity in measures:
            off = recording in slow and level == "DRAM"
            yield {
                "recording": recording,
                "mode": mode,
                "level": level,
                "quantity": quantity,
                "difference_pct": round(chance.gauss(15 * off, 1.5), 2),
                "margin_pct": 0.5,
                "limit_pct": 6,
                "verdict": "different" if off else "same",
                "recording_verdict": "different" if recording in slow else "same",
                "group": 1,
                "label": f"node{recording} GPU-{recording:08x}",
            }


KINDS = {
    "sweep": sweep,
    "levels": levels,
    "hist": hist,
    "map": sm_map,
    "persist": persist,
    "explain": explain,
    "geometry": geometry,
    "bandwidth-link": link,
    "load": load,
    "compare": compare,
}


def write(path, kind, rows=None, **common):
    """Writes a result of this kind; `common` sets cells of every row."""
    usual = {"status": "ok", "clock_mhz": 2000, "device": DEVICE, "kind": kind, "run_id": "r1"}
    rows = KINDS[kind]() if rows is None else rows
    rows = [{**usual, **row, **common} for row in rows]
    with open(path, "w", newline="", encoding="utf-8") as file:
        names = dict.fromkeys(name for row in rows for name in row if name not in usual)
        writer = csv.DictWriter(file, [*names, *usual], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path
