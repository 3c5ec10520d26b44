"""Keeps a program's arrays in a GPU's L2 cache, and searches for the way that is fastest.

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

__all__ = ["Error", "Pinning", "Plan", "pinned", "tune"]
