"""Keeps a program's arrays in a GPU's L2 cache, and searches for the way that is fastest.

rows = l2chase.profile(step, {"u": u, "v": v}).rows
print(l2chase.bench(step), l2chase.resident(u))

plan = l2chase.tune(step, {"u": u, "v": v})
with plan:
    ...

with l2chase.pinned(v, size="23M", set_aside="25M"):
    ...
"""

from __future__ import annotations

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
    "pinned",
    "profile",
    "resident",
    "tune",
]
