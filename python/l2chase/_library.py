"""The declarations of l2chase.h, for ctypes."""

from __future__ import annotations

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

MAX_RANGES = 32
USAGE = 2
DEVICE = 3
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


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Row(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("launch", ctypes.c_uint64),
        *_members(ctypes.c_char_p, "kernel symbol work"),
        *_members(ctypes.c_double, "per_step time_us cold_us warm_us"),
        *_members(ctypes.c_double, "time_ci95_us cold_ci95_us warm_ci95_us"),
        *_members(ctypes.c_uint64, "loaded_bytes buffer"),
        ("name", ctypes.c_char_p),
        *_members(ctypes.c_uint64, "address buffer_bytes used_address used_bytes"),
        *_members(ctypes.c_double, "resident_pct resident_ci95_pct touched_pct"),
        *_members(ctypes.c_int, "written size_guessed"),
    )


class StepProfile(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        *_members(ctypes.c_char_p, "summary action"),
        *_members(ctypes.c_double, "step_us idle_pct saving_pct"),
        ("rows", ctypes.POINTER(ctypes.POINTER(Row))),
        ("row_count", ctypes.c_size_t),
    )


class Residency(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        *_members(ctypes.c_double, "share ci95"),
        ("has_flushed", ctypes.c_int),
    )


class Times(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        *_members(ctypes.c_double, "warm_us cold_us dirty_us"),
        *_members(ctypes.c_double, "warm_ci95_us cold_ci95_us dirty_ci95_us"),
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
    names, found = ctypes.POINTER(ctypes.c_char_p), ctypes.POINTER(StepProfile)
    library.l2chase_profile.argtypes = (
        Step,
        handle,
        ranges[0],
        names,
        ranges[1],
        ctypes.POINTER(found),
    )
    library.l2chase_free_profile.argtypes = (found,)
    library.l2chase_flush.argtypes = (handle,)
    library.l2chase_resident.argtypes = (handle, ctypes.c_uint64, handle, ctypes.POINTER(Residency))
    library.l2chase_bench.argtypes = (Step, handle, handle, ctypes.POINTER(Times))
    return library


def last_error() -> str:
    message: bytes = load().l2chase_last_error()
    return message.decode(errors="replace")


def check(status: int) -> None:
    if status == USAGE:
        raise ValueError(last_error())
    if status != 0:
        raise Error(last_error(), status)
