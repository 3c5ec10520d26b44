"""Sweeps and their levels. The command measures them, so that the rows are exactly its own, and no
CUDA context is left in the caller's process."""

from __future__ import annotations

import csv
import importlib.metadata
import io
import json
import math
import os
import shutil
import subprocess
import warnings
from pathlib import Path
from typing import Any, Iterable, Mapping

from ._library import USAGE, Error


def _program() -> str:
    """The command that was installed with this package, whatever the notebook's PATH is."""
    packages = Path(__file__).parents[1]
    places = [packages / "bin/l2chase"]  # after pip install --target
    for own in importlib.metadata.distributions(name="l2chase", path=[str(packages)]):
        places += [Path(file.locate()) for file in own.files or () if file.name == "l2chase"]
    installed = next((str(place) for place in places if place.is_file()), None)
    program = os.environ.get("L2CHASE") or installed or shutil.which("l2chase")
    if not program:
        raise Error("the l2chase command was not found; install it, or name it in L2CHASE")
    return program


def _rows(command: str, arguments: list[str], text: str = "") -> list[dict[str, Any]]:
    line = [_program(), command, "--format=json", *arguments]
    done = subprocess.run(line, input=text, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        said = done.stderr.replace("l2chase: ", "").strip() or f"status {done.returncode}"
        raise ValueError(said) if done.returncode == USAGE else Error(said, done.returncode)
    result = json.loads(done.stdout)
    for warning in result["warnings"]:
        warnings.warn(warning, RuntimeWarning, stacklevel=3)
    rows: list[dict[str, Any]] = result["rows"]
    return rows


def sweep(
    device: int | str = 0,
    ws: int | str | Iterable[int | str] | None = None,
    mode: str | Iterable[str] | None = None,
    **options: object,
) -> list[dict[str, Any]]:
    """Measures latency against size, and returns the CSV's rows, with None for an empty cell.

    `device` is a GPU's number or UUID, or "cpu". Any other option of `l2chase sweep` is a keyword:
    steps=4, exact=True, hit_ratio=0.5.
    """
    arguments = []
    for name, value in {"device": device, "ws": ws, "mode": mode, **options}.items():
        if name in ("output", "format", "help"):
            raise TypeError(f"sweep() returns its rows, and takes no {name!r}")
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Iterable) and not isinstance(value, str):
            arguments.append(f"{flag}={','.join(map(str, value))}")
        elif value is not None and value is not False:
            arguments.append(flag if value is True else f"{flag}={value}")
    return _rows("sweep", arguments)


def levels(rows: Iterable[Mapping[str, Any]] | str | os.PathLike[str]) -> list[dict[str, Any]]:
    """The rows of `l2chase levels`, for those of a sweep, a CSV file or a report's folder."""
    if isinstance(rows, (str, os.PathLike)):
        return _rows("levels", [os.path.abspath(rows)])
    listed = list(rows)
    if not listed or not all(isinstance(row, Mapping) for row in listed):
        raise ValueError('levels() needs a list of dicts; of a DataFrame, give to_dict("records")')
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in listed for name in row}))
    writer.writeheader()
    for row in listed:
        writer.writerow(
            {k: v for k, v in row.items() if not (isinstance(v, float) and math.isnan(v))}
        )
    return _rows("levels", ["-"], text.getvalue())
