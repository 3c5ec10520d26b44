"""The search."""

from __future__ import annotations

import ctypes
from typing import Callable, Mapping

from . import _library
from ._calls import call_with_step
from ._memory import memory_of, named_arrays, wait_for
from ._pinning import Pinning


class Plan(Pinning):
    """What tune() found. As a Pinning it applies that, which is nothing unless `verdict` is "pin".

    `verdict` is "pin", "leave" or "inconclusive", and `reason` says why. `names`, `size`, `spread`
    and `set_aside` are the arguments of pinned(). `step_us` is the step with nothing pinned.
    `change_pct` is what the best candidate did to it, within `ci95_pct` points, and
    `recipe_change_pct` what the Programming Guide's set-aside and share did.
    """

    def __init__(self, found: _library.Plan, arrays: Mapping[str, object]) -> None:
        chosen = {name: part for name, part in zip(arrays, found.ranges) if part.bytes}
        self.verdict: str = found.verdict.decode()
        self.reason: str = found.reason.decode()
        self.names = tuple(chosen)
        self.size: int = round(sum(part.bytes * part.share for part in chosen.values()))
        self.spread = any(part.share < 1 for part in chosen.values())
        self.set_aside: int = found.set_aside_bytes
        self.step_us: float = found.step_us
        self.change_pct: float = found.change_pct
        self.ci95_pct: float = found.ci95_pct
        self.recipe_change_pct: float = found.recipe_change_pct
        super().__init__([arrays[name] for name in chosen], self.size, self.spread, self.set_aside)

    def __repr__(self) -> str:
        found = f"{self.verdict}: the step takes {self.step_us:.1f} microseconds. {self.reason}"
        if not self.names:
            return found
        arguments = [*map(str, self.names), f"size={self.size}", *["spread=True"] * self.spread]
        return f"{found}\nwith l2chase.pinned({', '.join(arguments)}, set_aside={self.set_aside}):"


def tune(step: Callable[[], object], arrays: object) -> Plan:
    """Searches which of the arrays to pin, and how, so that `step` is fastest.

    `arrays` is a dict, a list or a torch.nn.Module, as for profile(). `step` is called thousands of
    times over some seconds, and need not wait for the GPU. No other thread may capture a graph
    meanwhile. Nothing is pinned afterwards until the plan is used.
    """
    named = named_arrays(arrays)
    ranges = [_library.Range(*memory_of(repr(name), array), 1) for name, array in named.items()]
    for array, part in zip(named.values(), ranges):
        wait_for(array, part.start)
    found = _library.Plan(size=ctypes.sizeof(_library.Plan))
    given = (_library.Range * len(ranges))(*ranges)
    call_with_step(_library.load().l2chase_tune, step, given, len(ranges), found)
    return Plan(found, named)
