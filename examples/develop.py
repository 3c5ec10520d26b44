"""Develops a burst of 8 raw camera frames of 16 MiB, one stage at a time.

With --by-frame, a frame passes through all stages before the next one starts. The kernels and the
results are the same.
"""

from __future__ import annotations

from typing import Callable

import torch
from stopwatch import parser, run_torch

BLACK, WHITE, EXPOSURE = 64, 4095, 1.4

parser.add_argument("--by-frame", action="store_true", help="finish one frame at a time")
torch.manual_seed(1)
raws = [torch.randint(WHITE, (2048, 2048), device="cuda").float() for _ in range(8)]
frames = [torch.empty_like(raw) for raw in raws]
stages: list[Callable[[int], object]] = [
    lambda i: torch.sub(raws[i], BLACK, out=frames[i]),
    lambda i: frames[i].mul_(EXPOSURE / (WHITE - BLACK)),
    lambda i: frames[i].clamp_(0, 1),
    lambda i: frames[i].sqrt_(),
    lambda i: frames[i].mul_(255),
    lambda i: frames[i].round_(),
]
if parser.parse_args().by_frame:
    work = [(stage, i) for i in range(len(frames)) for stage in stages]
else:
    work = [(stage, i) for stage in stages for i in range(len(frames))]


def step() -> None:
    for stage, i in work:
        stage(i)


run_torch(step, {f"frame{i}": frame for i, frame in enumerate(frames)})
