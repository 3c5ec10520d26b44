"""The search."""

from __future__ import annotations

import ctypes
from typing import Callable, Generator, Mapping

from . import _library
from ._memory import memory_of, wait_for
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


def _statuses(
    step: Callable[[], object], raised: list[BaseException]
) -> Generator[int, None, None]:
    """The callback is a generator so that it resumes inside its `try`. In a function, a Ctrl-C that
    came while the library had control would be raised before that, where ctypes discards it."""
    try:
        while True:
            yield 0
            step()
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
    yield 1


def tune(step: Callable[[], object], arrays: Mapping[str, object]) -> Plan:
    """Searches which of the named arrays to pin, and how, so that `step` is fastest.

    `step` is called thousands of times over some seconds, and need not wait for the GPU. No other
    thread may capture a graph meanwhile. Nothing is pinned afterwards until the plan is used.
    """
    if not isinstance(arrays, Mapping):
        raise TypeError(f"the arrays are a {type(arrays).__name__}; name them, as in {{'u': u}}")
    arrays = dict(arrays)
    ranges = [_library.Range(*memory_of(repr(name), array), 1) for name, array in arrays.items()]
    for array, part in zip(arrays.values(), ranges):
        wait_for(array, part.start)
    raised: list[BaseException] = []
    statuses = _statuses(step, raised)
    next(statuses)
    found = _library.Plan(size=ctypes.sizeof(_library.Plan))
    status = _library.load().l2chase_tune(
        _library.Step(statuses.send),
        None,
        (_library.Range * len(ranges))(*ranges),
        len(ranges),
        ctypes.byref(found),
    )
    if raised:
        raise raised.pop()
    _library.check(status)
    return Plan(found, arrays)
