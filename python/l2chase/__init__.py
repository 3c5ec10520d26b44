"""Measures a GPU's caches, keeps a program's arrays in its L2, and searches for the fastest way.

levels = l2chase.levels(l2chase.sweep(device=0, ws="4K:256M", mode="cg"))

rows = l2chase.profile(step, {"u": u, "v": v}).rows
print(l2chase.bench(step), l2chase.resident(u))

plan = l2chase.tune(step, {"u": u, "v": v})
with plan:
    ...

with l2chase.pinned(v, size="23M", set_aside="25M"):
    ...
"""

from __future__ import annotations

from ._curves import levels, sweep
from ._library import Error
from ._pinning import Pinning, pinned
from ._plan import Plan, tune
from ._profile import Profile, profile
from ._states import Residency, Times, bench, flush, resident

__all__ = [
    "Error",
    "Pinning",
    "Plan",
    "Profile",
    "Residency",
    "Times",
    "bench",
    "flush",
    "levels",
    "pinned",
    "profile",
    "resident",
    "sweep",
    "tune",
]
