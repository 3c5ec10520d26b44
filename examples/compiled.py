"""torch.compile: a gated feed-forward block on 4,096 tokens."""

import torch
from stopwatch import run_torch
from torch.nn import functional

TOKENS, WIDTH, HIDDEN = 4096, 1024, 2048

torch.manual_seed(1)
shapes = ((TOKENS, WIDTH), (TOKENS, WIDTH), (WIDTH, 2 * HIDDEN), (HIDDEN, WIDTH))
x, out, up, down = (0.02 * torch.randn(shape, device="cuda", dtype=torch.half) for shape in shapes)


def block() -> None:
    gate, wide = (functional.rms_norm(x, (WIDTH,)) @ up).chunk(2, dim=-1)
    out.copy_(x + (functional.silu(gate) * wide) @ down)


step = torch.compile(block, options={"deterministic": True, "compile_threads": 1})
run_torch(step, {"x": x, "up": up, "down": down, "out": out})
