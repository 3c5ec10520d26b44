"""The programs that tune_gains.py measures: tune_subjects.py WAY EXAMPLE

Each says "ready", waits for a line of input, and then runs the example's loop until it is ended.
"""

from __future__ import annotations

import importlib
import sys
from typing import Any

from profile_subjects import Program, import_for, load_all

REPORT_S, LOOP_S = 0.1, 60


def wait_for_turn() -> None:
    print("ready")
    input()


def loop(program: Program) -> None:
    stopwatch: Any = importlib.import_module("stopwatch")
    stopwatch.REPORT_S = REPORT_S
    stopwatch.print_times(program.step, program.wait, LOOP_S, program.tokens)


def under_the_command(example: str) -> None:
    """It launches nothing while others use the GPU, which `tune` would rightly refuse."""
    import_for(example)
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.synchronize()  # makes the context
    wait_for_turn()
    loop(load_all([example]))


def by_itself(way: str, example: str) -> None:
    import l2chase
    import tune_exhaustive

    program = load_all([example])
    wait_for_turn()
    if way == "exhaustive":
        tune_exhaustive.search(program)
    elif way == "call":
        with l2chase.tune(program.step, program.arrays) as plan:
            print(f"l2chase: {plan}")
            loop(program)
    else:
        loop(program)


if __name__ == "__main__":
    WAY, EXAMPLE = sys.argv[1:]
    if WAY in ("tune", "plan"):
        under_the_command(EXAMPLE)
    else:
        by_itself(WAY, EXAMPLE)
