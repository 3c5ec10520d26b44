"""Runs an example's step over and over, and prints how long it takes."""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import time
from typing import Any, Callable, ContextManager, Mapping

Step = Callable[[], object]
REPORT_S, BURST_S = 0.5, 0.25

# An example may add options of its own.
parser = argparse.ArgumentParser()
parser.add_argument("--seconds", type=float, default=12, help="how long to run")
parser.add_argument("--steps", type=int, help="run this many steps, and print a checksum")
parser.add_argument("--graph", action="store_true", help="replay a CUDA graph (PyTorch)")
parser.add_argument("--tune", action="store_true", help="call l2chase.tune first")


def print_times(step: Step, wait: Step, seconds: float, tokens: int) -> None:
    burst = 1  # the steps between two waits: many, unless they are slow
    start = time.perf_counter()
    while (since := time.perf_counter()) - start < seconds:
        steps = 0
        while time.perf_counter() - since < REPORT_S:
            began = time.perf_counter()
            for _ in range(burst):
                step()
            wait()
            steps += burst * tokens
            burst = max(1, min(200, int(burst * BURST_S / (time.perf_counter() - began))))
        now = time.perf_counter()
        print(f"{now - start:5.1f} s: {1e6 * (now - since) / steps:.2f} us a step", flush=True)


def run(
    step: Step,
    wait: Step,
    arrays: Mapping[str, Any],
    to_bytes: Callable[[Any], bytes],
    tokens: int = 1,
) -> None:
    """If a call of `step` generates several tokens, each counts as a step."""
    options = parser.parse_args()
    plan: ContextManager[object] = contextlib.nullcontext()
    if options.tune:
        import l2chase

        plan = l2chase.tune(step, arrays)
        print(plan)
    with plan:
        if options.steps is None:
            print_times(step, wait, options.seconds, tokens)
            return
        for _ in range(0, options.steps, tokens):
            step()
    print(hashlib.sha256(b"".join(map(to_bytes, arrays.values()))).hexdigest())


def tensor_bytes(tensor: Any) -> bytes:
    return bytes(tensor.detach().cpu().numpy().tobytes())


def run_torch(step: Step, arrays: Mapping[str, Any]) -> None:
    import torch

    with torch.no_grad():
        step()  # the first call compiles and allocates, which a capture must not do
        if parser.parse_args().graph:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                step()
            step = graph.replay
        run(step, torch.cuda.synchronize, arrays, tensor_bytes)
