"""Jacobi's method for Poisson's equation, on three arrays of 25 MiB."""

import torch
from stopwatch import run_torch

torch.manual_seed(1)
u, v, f = (torch.rand(2560, 2560, device="cuda") for _ in range(3))
total, source, inner = v[1:-1, 1:-1], f[1:-1, 1:-1], u[1:-1, 1:-1]
up, down, left, right = u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:]


def step() -> None:
    torch.add(up, down, out=total)
    total.add_(left).add_(right).add_(source)
    torch.mul(total, 0.25, out=inner)


run_torch(step, {"u": u, "v": v, "f": f})
