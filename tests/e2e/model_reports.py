"""Writes the folder of a report of a made-up GPU: its sweep, other memories, map and load."""

from __future__ import annotations

import random
from dataclasses import dataclass, field, replace
from pathlib import Path

from model_recordings import KIB, MIB, Model, healthy

SMS = 100
# Each memory's one latency, and the doublings of size over which it is swept.
MEMORIES = {"shared": (24, 7), "cluster": (200, 7), "constant": (100, 14), "host": (2400, 24)}
PEAKS_GB_S = {
    ("L2", "read"): 7000,
    ("L2", "write"): 4000,
    ("L2", "copy"): 6000,
    ("DRAM", "read"): 3000,
    ("DRAM", "write"): 2900,
    ("DRAM", "copy"): 2700,
}
SHARES = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.94, 0.97, 1)


def csv_text(rows: list[dict[str, object]]) -> str:
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@dataclass
class Report:
    """`bandwidth` scales the peaks that it names, and `slower` the memories or the SMs."""

    sweep: Model = field(default_factory=Model)
    bandwidth: dict[tuple[str, str], float] = field(default_factory=dict)
    slower: dict[object, float] = field(default_factory=dict)
    first_partition_sms: int = SMS // 2
    knee_share: float = 0.8

    def row(self, kind: str, cycles: float, chance: random.Random, **cells: object):
        cycles *= chance.gauss(1, self.sweep.noise)
        return {
            "latency_cycles": f"{cycles:.2f}",
            "latency_ns": f"{cycles * 1000 / self.sweep.clock_mhz:.3f}",
            **self.sweep.constants(),
            "kind": kind,
            **cells,
        }

    def memories(self, chance: random.Random):
        for memory, (cycles, doublings) in MEMORIES.items():
            for step in range(2 * doublings + 1):
                cells = {
                    "ws_bytes": round(KIB * 2 ** (step / 2)),
                    "mode": "plain",
                    "memory": memory,
                }
                yield self.row("sweep", cycles * self.slower.get(memory, 1), chance, **cells)
        texture = replace(self.sweep, steps=2)
        for size in texture.sizes():
            cells = {"ws_bytes": size, "mode": "plain", "memory": "texture"}
            yield self.row("sweep", 50 + texture.cycles(size, "ca"), chance, **cells)

    def map(self, chance: random.Random):
        """SMs spread over 10%, as an H100's do. Each card numbers them in its own way."""
        places = random.Random(self.sweep.number).sample(range(SMS), SMS)
        for sm, place in enumerate(places):
            cycles = self.sweep.cycles(4 * MIB, "cg") * (0.95 + 0.1 * place / SMS)
            partition = (self.sweep.number + (place < self.first_partition_sms)) % 2
            cells = {"sm": sm, "partition": partition, "ws_bytes": 4 * MIB, "mode": "cg"}
            yield self.row("map", cycles * self.slower.get(sm, 1), chance, **cells)

    def load(self, chance: random.Random):
        for (level, traffic), usual_gb_s in PEAKS_GB_S.items():
            size = 4 * MIB if level == "L2" else 256 * MIB
            peak = usual_gb_s * self.bandwidth.get((level, traffic), 1)
            for share in SHARES:
                yield self.row(
                    "load",
                    self.sweep.cycles(size, "cg") * (1 + 0.1 * share / (1.05 - share)),
                    chance,
                    traffic=traffic,
                    level=level,
                    ws_bytes=size,
                    mode="cg",
                    bandwidth_gb_s=f"{share * peak:.1f}",
                    knee=int(share == self.knee_share),
                    copy_gb_s=f"{2800 * self.bandwidth.get(('DRAM', 'copy'), 1):.1f}",
                )

    def write(self, folder: Path, seed: int = 0) -> str:
        """Returns the folder's name."""
        chance = random.Random(seed * 100003 + self.sweep.number)
        folder.mkdir(exist_ok=True)
        (folder / "sweep.csv").write_text(self.sweep.text(seed), encoding="utf-8")
        for name, rows in (("memories", self.memories), ("map", self.map), ("load", self.load)):
            (folder / f"{name}.csv").write_text(csv_text(list(rows(chance))), encoding="utf-8")
        return folder.name


def healthy_report(number: int, chance: random.Random, scatter: float = 0.02) -> Report:
    """A card whose levels, edges, memories and bandwidths each scatter by themselves."""
    return Report(
        healthy(number, chance, scatter),
        bandwidth={peak: chance.gauss(1, scatter) for peak in PEAKS_GB_S},
        slower={memory: chance.gauss(1, scatter) for memory in MEMORIES},
    )
