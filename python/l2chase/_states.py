"""What is in L2, flushing it, and timing a function in its states."""

from __future__ import annotations

import ctypes
import warnings
from typing import Callable, NamedTuple

from . import _library
from ._calls import call_with_step, stream_handle
from ._memory import memory_of


class Residency(NamedTuple):
    """The share of an array's lines that is in L2, and the half-width of its 95% interval."""

    share: float
    ci95: float


class Times(NamedTuple):
    """Medians in microseconds, and the half-widths of their 95% intervals."""

    warm_us: float
    cold_us: float
    dirty_us: float
    warm_ci95_us: float
    cold_ci95_us: float
    dirty_ci95_us: float


def flush(stream: object = None) -> None:
    """Waits for the GPU, and leaves its L2 cold and clean. Pinned lines stay."""
    _library.check(_library.load().l2chase_flush(stream_handle(stream)))


def resident(array: object, stream: object = None) -> Residency:
    """Waits for the GPU, and times a sample of the array's lines.

    That brings the sample into L2: one line in 16 and at most 2,048, but at least 32. Its controls
    pass another 1 MiB through L2. Where they need a flush, a RuntimeWarning says so.
    """
    found = _library.Residency(size=ctypes.sizeof(_library.Residency))
    memory = memory_of("the array", array)
    _library.check(_library.load().l2chase_resident(*memory, stream_handle(stream), found))
    if found.has_flushed:
        message = "L2 was flushed after the array's lines were timed, to make controls on this GPU"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return Residency(found.share, found.ci95)


def bench(function: Callable[[], object], stream: object = None) -> Times:
    """The GPU's time for `function` with L2 warm, cold and clean, and cold but dirty.

    It must queue its work in `stream`, by default PyTorch's or CuPy's current one, and must not
    wait for the GPU. It is called up to about 130 times.
    """
    found = _library.Times(size=ctypes.sizeof(_library.Times))
    call_with_step(_library.load().l2chase_bench, function, stream_handle(stream), found)
    return Times(*(getattr(found, name) for name in Times._fields))
