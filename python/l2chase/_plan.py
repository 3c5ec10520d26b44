"""The search."""

from __future__ import annotations

import collections
import ctypes
from typing import Any, Callable, Mapping, Sequence

from . import _library
from ._calls import call_with_step
from ._memory import Memory, memory_of, named_arrays, wait_for
from ._pinning import Pinning
from ._profile import take_profile

PINNABLE_BYTES = 32 << 20  # about the largest set-aside; it only ranks arrays


class Plan(Pinning):
    """What tune() found. As a Pinning it applies that, which is nothing unless `verdict` is "pin".

    `verdict` is "pin", "leave" or "inconclusive", and `reason` says why. `tried` has the names of
    the arrays that were searched. `names`, `size`, `spread` and `set_aside` are the arguments of
    pinned(). `step_us` is the step with nothing pinned. `change_pct` is what the best candidate did
    to it, within `ci95_pct` points, and `recipe_change_pct` what the Programming Guide's set-aside
    and share did.
    """

    def __init__(self, found: _library.Plan, arrays: Mapping[str, object], note: str = "") -> None:
        chosen = {name: part for name, part in zip(arrays, found.ranges) if part.bytes}
        self.verdict: str = found.verdict.decode()
        self.reason: str = found.reason.decode() + note
        self.tried = tuple(arrays)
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


def _dram_bytes(row: Mapping[str, Any]) -> float:
    """About what a pin could spare this launch. What is not known counts as a miss."""
    touched, resident = row["touched_pct"], row["resident_pct"] or 0
    share = (1 if touched is None else touched / 100) * (1 - resident / 100 + row["written"])
    return float(row["per_step"] * share * min(row["used_bytes"], PINNABLE_BYTES))


def _shortlist(step: Callable[[], object], parts: Sequence[Memory]) -> tuple[list[int], str]:
    """The places of as many arrays as the library searches, and a sentence on their choice."""
    promise: dict[str, float] = collections.defaultdict(float)
    try:
        for row in take_profile(step, dict(enumerate(parts))).rows:
            if row["buffer"]:
                promise[row["buffer"]] += _dram_bytes(row)
        which = "that promise most in a profile were tried."
    except _library.Error as error:
        if error.status != _library.DEVICE or "CUPTI" not in str(error):
            raise
        which = f"largest were tried, for want of a profile: {error}."
    ranked = sorted(range(len(parts)), key=lambda i: (-promise[str(i)], -parts[i].size))
    note = f" Of {len(parts)} arrays, the {_library.MAX_RANGES} {which}"
    return sorted(ranked[: _library.MAX_RANGES]), note


def tune(step: Callable[[], object], arrays: object) -> Plan:
    """Searches which of the arrays to pin, and how, so that `step` is fastest.

    `arrays` is a dict, a list or a torch.nn.Module, as for profile(). Of more than 32, a profile
    picks those to try. `step` is called thousands of times over some seconds, and need not wait for
    the GPU. No other thread may capture a graph meanwhile. Nothing is pinned afterwards until the
    plan is used.
    """
    named = list(named_arrays(arrays).items())
    parts = [memory_of(repr(name), array) for name, array in named]
    for (_, array), part in zip(named, parts):
        wait_for(array, part.address)
    places, note = list(range(len(parts))), ""
    if len(parts) > _library.MAX_RANGES:
        places, note = _shortlist(step, parts)
    found = _library.Plan(size=ctypes.sizeof(_library.Plan))
    given = (_library.Range * len(places))(*(_library.Range(*parts[i], 1) for i in places))
    call_with_step(_library.load().l2chase_tune, step, given, len(places), found)
    return Plan(found, dict(named[i] for i in places), note)
