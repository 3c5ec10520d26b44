"""The profile of a step."""

from __future__ import annotations

import ctypes
import math
from typing import Any, Callable, Mapping

from . import _library
from ._calls import call_with_step
from ._memory import Memory, memory_of, named_arrays

OF_BUFFER = "buffer address buffer_bytes used_address used_bytes written size_guessed".split()


def _cell_of(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if isinstance(value, float) and math.isnan(value) else value


def _row_of(found: _library.Row) -> dict[str, Any]:
    row = {name: _cell_of(getattr(found, name)) for name, *_ in found._fields_[1:]}
    row["buffer"] = row.pop("name") or f"buffer {found.buffer}"
    return row if found.buffer else {**row, **dict.fromkeys(OF_BUFFER)}


class Profile:
    """What profile() found.

    `rows` has a dict for each launch and buffer, with the names of the command's columns, for
    pandas.DataFrame. `summary` is the text, and `action` its advice in a word. `saving_pct` is an
    estimate of the most that any use of L2 could save. What is not known is None in a row, and
    otherwise NaN.
    """

    def __init__(self, found: _library.StepProfile) -> None:
        self.summary: str = found.summary.decode(errors="replace")
        self.action: str = found.action.decode()
        self.step_us: float = found.step_us
        self.idle_pct: float = found.idle_pct
        self.saving_pct: float = found.saving_pct
        self.rows = [_row_of(found.rows[i].contents) for i in range(found.row_count)]

    def __repr__(self) -> str:
        return f"<Profile of a step of {self.step_us:.1f} microseconds, in {len(self.rows)} rows>"


def take_profile(step: Callable[[], object], parts: Mapping[Any, Memory]) -> Profile:
    names = (ctypes.c_char_p * len(parts))(*(str(name).encode() for name in parts))
    library, found = _library.load(), ctypes.POINTER(_library.StepProfile)()
    given = (_library.Range * len(parts))(*(_library.Range(*part) for part in parts.values()))
    try:
        call_with_step(library.l2chase_profile, step, given, names, len(parts), found)
        return Profile(found.contents)
    finally:
        library.l2chase_free_profile(found)


def profile(step: Callable[[], object], buffers: object = ()) -> Profile:
    """Measures each kernel of `step` and what is in L2 as it starts, and prints a summary.

    `buffers` gives arrays their names: a dict, a list or a torch.nn.Module, or these within each
    other. Others are found too. `step` is called up to some hundred times, and need not wait for
    the GPU. No other thread may capture a graph meanwhile.
    """
    arrays = named_arrays(buffers)
    result = take_profile(
        step, {name: memory_of(repr(name), each) for name, each in arrays.items()}
    )
    print(result.summary.rstrip("\n"))
    return result
