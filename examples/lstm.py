"""An LSTM cell with two half-precision weights of 32 MiB, on a batch of 4."""

import torch
from stopwatch import run_torch

torch.manual_seed(1)
cell = torch.nn.LSTMCell(2048, 2048, device="cuda", dtype=torch.half)
x, hidden, memory = (torch.rand(4, 2048, device="cuda", dtype=torch.half) for _ in range(3))


def step() -> None:
    new_hidden, new_memory = cell(x, (hidden, memory))
    hidden.copy_(new_hidden)
    memory.copy_(new_memory)


run_torch(step, {"weight_ih": cell.weight_ih, "weight_hh": cell.weight_hh, "hidden": hidden})
