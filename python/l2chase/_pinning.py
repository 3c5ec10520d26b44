"""Pinning arrays."""

from __future__ import annotations

import ctypes
import warnings
from typing import Sequence

from . import _library
from ._memory import memory_of, read_size, wait_for

# Pinned arrays stay alive, also if their Pinning is dropped without unpin().
_active: set[Pinning] = set()


class Pinning:
    """Arrays that are in L2 within a `with` block, or from pin() to unpin().

    `kept_share` is the share of the lines that stayed when they were pinned, and 0 while none are.
    """

    def __init__(
        self, arrays: Sequence[object], size: int | None, is_spread: bool, set_aside: int
    ) -> None:
        self._arrays, self._size, self._is_spread = tuple(arrays), size, is_spread
        self._set_aside = set_aside
        self._handle = ctypes.c_void_p()
        self.kept_share = 0.0

    def _ranges(self) -> list[_library.Range]:
        """Looked up for each pin, since a tensor can move to other memory."""
        parts = [memory_of(f"buffer {i + 1}", array) for i, array in enumerate(self._arrays)]
        total = sum(part.size for part in parts)
        size = min(self._size or total, total)
        if self._is_spread:
            return [_library.Range(*part, size / total) for part in parts]
        return [_library.Range(part.address, part.size * size // total, 1) for part in parts]

    def pin(self) -> Pinning:
        """If the lines do not stay, it warns and pins nothing: the program is right either way."""
        ranges = self._ranges()
        if not ranges:
            return self
        for each, part in zip(self._arrays, ranges):
            wait_for(each, part.start)
        library, handle = _library.load(), ctypes.c_void_p()
        array = (_library.Range * len(ranges))(*ranges)
        status = library.l2chase_pin(array, len(ranges), self._set_aside, ctypes.byref(handle))
        if status == _library.UNTRUSTED:
            warnings.warn(_library.last_error(), RuntimeWarning, stacklevel=2)
            return self
        _library.check(status)
        self._handle = handle
        _active.add(self)
        self.kept_share = library.l2chase_kept_share(handle)
        return self

    def unpin(self) -> None:
        handle, self._handle = self._handle, ctypes.c_void_p()
        if handle:
            status = _library.load().l2chase_unpin(handle)
            _active.discard(self)
            self.kept_share = 0.0
            _library.check(status)

    def __enter__(self) -> Pinning:
        return self.pin()

    def __exit__(self, *exception: object) -> None:
        self.unpin()


def pinned(
    *arrays: object,
    size: int | str | None = None,
    spread: bool = False,
    set_aside: int | str | None = None,
) -> Pinning:
    """Pins arrays of one GPU in a `with` block, for every stream and graph.

    `size` is how much of them to pin in all; by default everything. Each gives the same share of
    itself: its start, or with `spread` a part of all of it. `set_aside` is how much of L2 to
    reserve; by default that stays as it is.
    """
    if not arrays:
        raise ValueError("there is nothing to pin; give an array")
    pinning = Pinning(
        arrays,
        None if size is None else read_size("size", size),
        spread,
        0 if set_aside is None else read_size("set_aside", set_aside),
    )
    pinning._ranges()  # a wrong array is refused here, and not only by the `with`
    return pinning
