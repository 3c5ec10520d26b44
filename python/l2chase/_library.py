"""The declarations of l2chase.h, for ctypes."""

from __future__ import annotations

import ctypes
import functools
import os
from pathlib import Path

MAX_RANGES = 32
USAGE = 2
UNTRUSTED = 5


class Error(RuntimeError):
    """The library failed. `status` is the exit status that the command would have."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Range(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("bytes", ctypes.c_uint64), ("share", ctypes.c_double))


class Plan(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("verdict", ctypes.c_char_p),
        ("reason", ctypes.c_char * 512),
        ("ranges", Range * MAX_RANGES),
        ("set_aside_bytes", ctypes.c_uint64),
        ("step_us", ctypes.c_double),
        ("change_pct", ctypes.c_double),
        ("ci95_pct", ctypes.c_double),
        ("recipe_change_pct", ctypes.c_double),
    )


Step = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


@functools.lru_cache(maxsize=None)
def load() -> ctypes.CDLL:
    path = os.environ.get("L2CHASE_LIBRARY") or str(Path(__file__).with_name("libl2chase.so"))
    library = ctypes.CDLL(path)
    ranges, handle = (ctypes.POINTER(Range), ctypes.c_size_t), ctypes.c_void_p
    library.l2chase_version.restype = library.l2chase_last_error.restype = ctypes.c_char_p
    library.l2chase_pin.argtypes = (*ranges, ctypes.c_uint64, ctypes.POINTER(handle))
    library.l2chase_kept_share.argtypes = library.l2chase_unpin.argtypes = (handle,)
    library.l2chase_kept_share.restype = ctypes.c_double
    library.l2chase_tune.argtypes = (Step, ctypes.c_void_p, *ranges, ctypes.POINTER(Plan))
    return library


def last_error() -> str:
    message: bytes = load().l2chase_last_error()
    return message.decode(errors="replace")


def check(status: int) -> None:
    if status == USAGE:
        raise ValueError(last_error())
    if status != 0:
        raise Error(last_error(), status)
