"""The power method: a matrix of 64 MiB times a vector."""

import torch
from stopwatch import run_torch

torch.manual_seed(1)
matrix = torch.rand(4096, 4096, device="cuda")
x, y = torch.rand(4096, device="cuda"), torch.empty(4096, device="cuda")


def step() -> None:
    torch.mv(matrix, x, out=y)
    torch.div(y, y.norm(), out=x)


run_torch(step, {"matrix": matrix, "x": x})
