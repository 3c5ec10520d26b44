"""A product of half-precision matrices of 4096 squared, which is bound by arithmetic."""

import torch
from stopwatch import run_torch

torch.manual_seed(1)
a, b, c = (torch.randn(4096, 4096, device="cuda", dtype=torch.half) for _ in range(3))
run_torch(lambda: torch.mm(a, b, out=c), {"a": a, "b": b, "c": c})
