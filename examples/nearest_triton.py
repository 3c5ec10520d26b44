"""Triton: the distances from a query to a table of 96 MiB."""

import torch
import triton
import triton.language as tl
from stopwatch import run_torch

ROWS, WIDTH, ROWS_A_BLOCK = 98304, 256, 16


def kernel(
    table: tl.tensor, query: tl.tensor, out: tl.tensor, width: tl.constexpr, count: tl.constexpr
) -> None:
    rows, columns = tl.program_id(0) * count + tl.arange(0, count), tl.arange(0, width)
    gaps = tl.load(table + rows[:, None] * width + columns) - tl.load(query + columns)
    tl.store(out + rows, tl.sum(gaps * gaps, axis=1))


torch.manual_seed(1)
table, query, out = (torch.rand(shape, device="cuda") for shape in ((ROWS, WIDTH), WIDTH, ROWS))
launch = triton.jit(kernel)[(ROWS // ROWS_A_BLOCK,)]
run_torch(lambda: launch(table, query, out, WIDTH, ROWS_A_BLOCK), {"table": table, "out": out})
