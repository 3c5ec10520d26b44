"""The part `library` of profile_accuracy.py: `resident`, `flush`, `bench` and `profile`."""

from __future__ import annotations

import statistics
import time
import traceback
from typing import Any, Callable, Iterator

import l2chase
import torch
import triton.testing

MIB = 2**20
a, b, c = (torch.rand(4 * MIB, device="cuda") for _ in range(3))  # 16 MiB each
large = torch.rand(64 * MIB, device="cuda")
matrix, x, y = large[: 16 * MIB].view(4096, 4096), a[:4096].clone(), a[:4096].clone()
half = torch.randn(2048, 2048, device="cuda", dtype=torch.half)
FUNCTIONS: dict[str, Callable[[], object]] = {
    "add, 16 KiB": lambda: y.add_(x),
    "scale, 16 MiB in place": lambda: a.mul_(1),
    "add, 3 x 16 MiB": lambda: torch.add(a, b, out=c),
    "matrix of 16 MiB times vector": lambda: torch.mv(matrix[:1024], x, out=y[:1024]),
    "matrix of 64 MiB times vector": lambda: torch.mv(matrix, x, out=y),
    "product of 2048 squared": lambda: half @ half,
}
# What follows a flush, and the percentage of `a` that it leaves in L2.
PLANTED: dict[str, tuple[Callable[[], object], float]] = {
    "nothing": (lambda: None, 0),
    "a quarter read": (a[:MIB].sum, 25),
    "half written": (lambda: a[2 * MIB :].fill_(0.5), 50),
    "all read": (a.sum, 100),
    "all written": (lambda: a.fill_(0.5), 100),
    "read, then evicted": (lambda: (a.sum(), large.sum()), 0),
}


def prepare() -> None:
    for function in [*FUNCTIONS.values(), *(plant for plant, _ in PLANTED.values())]:
        function()
    torch.cuda.synchronize()


def host_ms(function: Callable[[], object], count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        function()
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start) / count


def planted_states() -> Iterator[str]:
    for name, (plant, truth) in PLANTED.items():
        l2chase.flush()
        plant()
        shares = ", ".join(f"{100 * l2chase.resident(a).share:.1f}" for _ in range(3))
        yield f"resident, {name}: planted {truth}%; three calls in a row found {shares}"
    yield f"resident takes {host_ms(lambda: l2chase.resident(a), 10):.1f} ms"
    yield f"flush takes {host_ms(l2chase.flush, 10):.1f} ms"


def event_us(
    before: list[Callable[[], object]], function: Callable[[], object], cycles: int
) -> str:
    """The GPU first spins for so many cycles. If the host needs longer, its time is counted too."""
    times_us, late = [], 0
    for _ in range(9):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        for each in before:
            each()
        torch.cuda._sleep(cycles)
        start.record()
        function()
        end.record()
        late += start.query()
        end.synchronize()
        times_us.append(1e3 * start.elapsed_time(end))
    return f"{statistics.median(times_us):.1f} us (the host was late in {late} of 9)"


def flush_is_clean() -> Iterator[str]:
    befores: dict[str, list[Callable[[], object]]] = {
        "flush": [large.neg_, l2chase.flush],
        "reading 256 MiB": [large.sum],
        "reading 256 MiB, and a pause": [large.sum, lambda: time.sleep(0.005)],
        "writing 256 MiB": [large.neg_],
    }
    function = FUNCTIONS["matrix of 64 MiB times vector"]
    for name, before in befores.items():
        found = "; ".join(event_us(before, function, cycles) for cycles in (200_000, 2_000_000))
        yield f"by events, the matrix of 64 MiB after {name}: {found}"


def times() -> Iterator[str]:
    for name, function in FUNCTIONS.items():
        start = time.perf_counter()
        found = l2chase.bench(function)
        took_s = time.perf_counter() - start
        theirs = 1e3 * triton.testing.do_bench(function, warmup=5, rep=20, return_mode="median")
        yield (
            f"bench, {name}: warm {found.warm_us:.2f}, cold {found.cold_us:.2f}, dirty "
            f"{found.dirty_us:.2f} us (+-{max(found[3:]):.2f}) in {took_s:.2f} s; "
            f"do_bench {theirs:.2f} us"
        )


def launch_cost_us() -> float:
    return round(min(1e3 * host_ms(FUNCTIONS["add, 16 KiB"], 2000) for _ in range(10)), 2)


def planted_profile() -> Iterator[str]:
    free_bytes = []

    def step() -> None:
        for plant, _ in PLANTED.values():
            large.sum()
            plant()
            a.neg_()
        free_bytes.append(torch.cuda.mem_get_info()[0])

    step()
    launch_us = [launch_cost_us()]
    for _ in range(2):
        start = time.perf_counter()
        rows: list[dict[str, Any]] = l2chase.profile(step, {"a": a, "large": large}).rows
        yield f"profile took {time.perf_counter() - start:.2f} s"
        found = [row for row in rows if "neg" in row["kernel"] and row["buffer"] == "a"]
        yield f"profile: planted {[truth for _, truth in PLANTED.values()]}"
        yield f"profile: found {[round(row['resident_pct'], 1) for row in found]}"
        launch_us.append(launch_cost_us())
        step()
        borrowed, kept = (
            (free_bytes[0] - each) / MIB for each in (min(free_bytes), free_bytes[-1])
        )
        yield f"profile borrowed {borrowed:.0f} MiB; all profiles so far have kept {kept:.0f}"
    yield f"a launch before and after profiles: {launch_us} us"
    with torch.profiler.profile() as trace:
        host_ms(a.neg_, 10)
    count = sum("elementwise" in event.name for event in trace.events())
    yield f"PyTorch's profiler then records {count} of 10 kernels"


def measure() -> object:
    for part in (planted_states, flush_is_clean, times, planted_profile):
        try:
            for line in part():
                print(line, flush=True)
        except (l2chase.Error, ValueError):
            traceback.print_exc()
    return True
