"""Writes sweeps of a made-up GPU, with the rows and columns of a default recording."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass, field
from pathlib import Path

KIB = 1 << 10
MIB = 1 << 20
LEVELS = ("L1", "L2", "L2-mixed", "DRAM")
CYCLES = (30.0, 250.0, 480.0, 640.0)
EDGES = (200 * KIB, 28 * MIB, 56 * MIB)
CLOCK_MHZ = 1800.0
SLOPE_DOUBLINGS = 0.3
EMPTY_COLUMNS = (
    "evict_mode window_bytes hit_ratio set_aside_bytes hit_prop miss_prop attach l1_bytes l3_bytes"
)


@dataclass
class Model:
    """One run. `slower` and `larger` scale the latency and the capacity of the levels they name."""

    number: int = 0
    slower: dict[str, float] = field(default_factory=dict)
    larger: dict[str, float] = field(default_factory=dict)
    columns: dict[str, object] = field(default_factory=dict)
    clock_mhz: float = CLOCK_MHZ
    noise: float = 0.002
    modes: tuple[str, ...] = ("ca", "cg")
    smallest: int = KIB
    largest: int = 256 * MIB
    steps: int = 8
    refined: bool = True

    def edges(self) -> list[float]:
        return [edge * self.larger.get(name, 1) for name, edge in zip(LEVELS, EDGES)]

    def cycles(self, size: float, mode: str) -> float:
        """L1 and L2 keep their cycles when the clock changes, and DRAM its nanoseconds."""
        heights = [cycles * self.slower.get(name, 1) for name, cycles in zip(LEVELS, CYCLES)]
        heights[2] *= (1 + self.clock_mhz / CLOCK_MHZ) / 2
        heights[3] *= self.clock_mhz / CLOCK_MHZ
        if mode == "cg":
            heights[0] = heights[1]
        climbed = [0.5 + math.log2(size / edge) / SLOPE_DOUBLINGS for edge in self.edges()]
        rises = [upper - lower for lower, upper in zip(heights, heights[1:])]
        return heights[0] + sum(rise * min(max(at, 0), 1) for rise, at in zip(rises, climbed))

    def sizes(self) -> list[int]:
        count = round(math.log2(self.largest / self.smallest) * self.steps)
        places = [float(step) for step in range(count + 1)]
        for edge in self.edges() if self.refined else ():
            near = round(math.log2(edge / self.smallest) * self.steps)
            places += [near + third / 3 for third in (-4, -2, -1, 1, 2) if 1 < near < count]
        return [round(self.smallest * 2 ** (place / self.steps) / 128) * 128 for place in places]

    def constants(self) -> dict[str, object]:
        return {
            "ci95_pct": f"{200 * self.noise:.2f}",
            "status": "ok",
            "memory": "device",
            "stride_bytes": 128,
            "pattern": "random",
            "seed": 1,
            "method": "fast",
            "start_state": "flushed",
            "hops": 8192,
            "samples": 16,
            "sm": 0,
            "clock_mhz": f"{self.clock_mhz:.1f}",
            "carveout_pct": 0,
            "block_threads": 256,
            "evict_bytes": 0,
            **dict.fromkeys(EMPTY_COLUMNS.split(), ""),
            "device": "Synthetic GPU",
            "uuid": f"GPU-{self.number:08x}-0000-0000-0000-000000000000",
            "host": f"node{self.number}",
            "sm_count": 100,
            "l2_bytes": 50 * MIB,
            "line_bytes": 128,
            "driver": "13.0",
            "kind": "sweep",
            "schema": 1,
            "run_id": f"r{self.number:012x}",
            "version": "1.0.0",
            "time": "2026-01-01T00:00:00Z",
            **self.columns,
        }

    def text(self, seed: int = 0) -> str:
        chance = random.Random(seed * 100003 + self.number)
        constants = self.constants()
        lines = ["ws_bytes,mode,latency_cycles,latency_ns," + ",".join(constants) + ",nodes"]
        rest = ",".join(map(str, constants.values()))
        for size in self.sizes():
            for mode in self.modes:
                cycles = self.cycles(size, mode) * chance.gauss(1, self.noise)
                nanoseconds = cycles * 1000 / self.clock_mhz
                lines.append(f"{size},{mode},{cycles:.2f},{nanoseconds:.2f},{rest},{size // 128}")
        return "\n".join(lines) + "\n"


def healthy(number: int, chance: random.Random, scatter: float = 0.02) -> Model:
    """A card whose levels and edges each scatter by themselves."""
    return Model(
        number,
        slower={name: chance.gauss(1, scatter) for name in LEVELS},
        larger={name: chance.gauss(1, scatter) for name in LEVELS},
    )


def write_fleet(folder: Path, models: list[Model]) -> list[str]:
    for model in models:
        (folder / f"node{model.number}.csv").write_text(model.text(), encoding="utf-8")
    return [f"node{model.number}.csv" for model in models]
