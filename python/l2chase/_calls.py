"""Library calls that run the user's function, and the stream in which that works."""

from __future__ import annotations

import ctypes
import operator
import sys
from typing import Any, Callable, Generator

from . import _library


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


def call_with_step(function: Any, step: Callable[[], object], *arguments: object) -> None:
    """What the step raises is raised here, once the library has cleaned up."""
    if not callable(step):
        raise TypeError(f"a {type(step).__name__} cannot be called; give a function")
    raised: list[BaseException] = []
    statuses = _statuses(step, raised)
    next(statuses)
    status = function(_library.Step(statuses.send), None, *arguments)
    if raised:
        raise raised.pop()
    _library.check(status)


def _current_stream() -> int:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    handle = torch.cuda.current_stream().cuda_stream if torch and torch.cuda.is_initialized() else 0
    return int(handle or (cupy.cuda.get_current_stream().ptr if cupy else 0))


def stream_handle(stream: Any) -> ctypes.c_void_p:
    if stream is None:
        handle = _current_stream()
    elif hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    return ctypes.c_void_p(operator.index(handle))
