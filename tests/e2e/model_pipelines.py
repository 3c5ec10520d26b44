"""The rows of a made-up GPU's hops, homes of lines, hand-offs and bandwidths."""

from __future__ import annotations

import itertools
import random
from dataclasses import dataclass, field
from pathlib import Path

from model_recordings import KIB, MIB, Model
from model_reports import csv_text

SMS = 16
HOPS = {"cg": (280, 680), "cp-async-cg": (300, 700), "bulk": (350, 750), "cas": (470, 780)}
PASSES = {"L1": (64 * KIB, 30000), "L2": (16 * MIB, 8000), "DRAM": (2048 * MIB, 3000)}
HOP_NS = {"cg": 60, "cp-async-cg": 65, "bulk": 100}  # from DRAM; a third of it from L2
IN_FLIGHT_KIB = (4, 8, 12, 16, 24, 32, 64)
SECTIONS = ("hops", "addresses", "handoff", "bandwidth")
PARTS = ("hops", "near", "far", "within", "between", "cluster", "passes", "chains", "one-sm")


@dataclass
class Pipelines:
    """`factors` scales the PARTS that it names."""

    card: Model = field(default_factory=Model)
    factors: dict[str, float] = field(default_factory=dict)
    first_group_sms: int = SMS // 2

    def row(self, kind: str, cycles: float | None = None, **cells: object) -> dict[str, object]:
        constants = self.card.constants()
        names = ("status", "sm", "clock_mhz", "device", "uuid", "host", "sm_count", "l2_bytes")
        return {
            "latency_cycles": f"{cycles:.2f}" if cycles else "",
            "latency_ns": f"{cycles * 1000 / self.card.clock_mhz:.3f}" if cycles else "",
            "ci95_pct": 0.5,
            **{name: constants[name] for name in (*names, "schema", "run_id")},
            "kind": kind,
            **cells,
        }

    def scaled(self, part: str, value: float) -> float:
        return value * self.factors.get(part, 1)

    def hops(self):
        for level, size in enumerate((4 * MIB, 256 * MIB)):
            for mode, cycles in HOPS.items():
                cells = {"ws_bytes": size, "mode": mode, "memory": "device", "copy_bytes": 16}
                yield self.row("sweep", self.scaled("hops", cycles[level]), **cells)

    def addresses(self):
        for block in range(64):
            near, far = self.scaled("near", 300 + block % 3), self.scaled("far", 500 + block % 3)
            home = bin(block & 0b101).count("1") % 2
            yield self.row(
                "map-addresses",
                far if home else near,
                offset_bytes=4 * KIB * block,
                lines=32,
                partition=home,
                near_cycles=f"{near:.1f}",
                far_cycles=f"{far:.1f}",
                role="check",
                verdict="rule",
                grain_bytes=4 * KIB,
                address_mask="0x5000",
                page_bytes=2 * MIB,
                predicted_pct=100,
                mode="atomic",
            )

    def handoff(self):
        """Of fewer SMs than the card has, to stay small."""
        for memory, (sm, peer) in itertools.product(
            ("device", "cluster"), itertools.combinations(range(SMS), 2)
        ):
            own, other = (
                each // 4 if memory == "cluster" else int(each >= self.first_group_sms)
                for each in (sm, peer)
            )
            part = "cluster" if memory == "cluster" else "within" if own == other else "between"
            cycles = {"cluster": 180, "within": 500, "between": 660}[part] + (sm + peer) % 3 - 1
            if memory == "device" or own == other:
                cells = {"sm_group": own, "peer_group": other, "sm_rank": sm, "peer_rank": peer}
                cells.update(sm=sm, peer_sm=peer, memory=memory, mode="relaxed", sm_count=SMS)
                yield self.row("handoff", self.scaled(part, cycles), **cells)

    def flow(self, series: str, level: str, gb_s: float, cycles=None, **cells: object):
        usual = {"traffic": "read", "mode": "plain", "in_flight_bytes": "", "rated_gb_s": 4000}
        cells = {**usual, "ws_bytes": PASSES[level][0], "series": series, "level": level, **cells}
        return self.row("bandwidth", cycles, bandwidth_gb_s=f"{gb_s:.1f}", **cells)

    def bandwidth(self):
        for traffic, share in (("read", 1), ("write", 0.5), ("copy", 0.9)):
            for level, (_, read_gb_s) in list(PASSES.items())[traffic != "read" :]:
                gb_s = self.scaled("passes", share * read_gb_s)
                yield self.flow("working-set", level, gb_s, traffic=traffic)
        for series, level, mode, kib in itertools.product(
            ("in-flight", "one-sm"), ("L2", "DRAM"), HOP_NS, IN_FLIGHT_KIB
        ):
            one = kib * KIB / HOP_NS[mode] * (3 if level == "L2" else 1)
            if series == "one-sm":
                gb_s = self.scaled("one-sm", min(one, 240))
            else:
                gb_s = self.scaled("chains", min(SMS * one, PASSES[level][1]))
            cycles = 2 * (1 if series == "one-sm" else SMS) * kib * KIB / gb_s
            yield self.flow(series, level, gb_s, cycles, mode=mode, in_flight_bytes=kib * KIB)

    def write(self, folder: Path) -> str:
        """Adds its files to the folder of a report, and returns the folder's name."""
        folder.mkdir(exist_ok=True)
        for name in SECTIONS:
            text = csv_text(list(getattr(self, name)()))
            (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return folder.name


def healthy_pipelines(card: Model, chance: random.Random, scatter: float = 0.02) -> Pipelines:
    factors = {part: chance.gauss(1, scatter) for part in PARTS}
    return Pipelines(card, factors, chance.choice((SMS // 2 - 2, SMS // 2)))
