"""Times a whole process."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def run_once(command: list[str], folder: str, status: int = 0) -> Cost:
    """Runs the command in the folder, and stops the benchmark unless it exits with `status`."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, ending, usage = os.wait4(process.pid, 0)
    if not os.WIFEXITED(ending) or os.WEXITSTATUS(ending) != status:
        sys.exit(f"{' '.join(command[:3])} did not exit with status {status}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
