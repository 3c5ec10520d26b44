"""The programs that tune_gains.py measures: tune_subjects.py WAY EXAMPLE

Each says "ready", waits for a line of input, and then runs the example's loop until it is ended.
The way `turns`, of speed_after_leave.py, runs it briefly for each line.
"""

from __future__ import annotations

import importlib
import os
import sys
import time
from typing import Any

from profile_subjects import Program, import_for, load_all, run_bursts

REPORT_S, LOOP_S, TURN_S = 0.1, 60, 0.02
TURN_BURST = 5


def wait_for_turn() -> None:
    print("ready")
    input()


def loop(program: Program) -> None:
    stopwatch: Any = importlib.import_module("stopwatch")
    stopwatch.REPORT_S = REPORT_S
    stopwatch.print_times(program.step, program.wait, LOOP_S, program.tokens)


def load_in_turn(example: str) -> Program:
    """It launches nothing while others use the GPU, which `tune` would rightly refuse."""
    import_for(example)
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.synchronize()  # makes the context
    wait_for_turn()
    return load_all([example], lambda: print("warms up"))


def take_turn(program: Program) -> None:
    """The first step is not timed, as it pays for the GPU's change from another process."""
    program.step()
    program.wait()
    end = time.perf_counter() + TURN_S
    _, step_us = run_bursts(program, lambda _: time.perf_counter() > end, TURN_BURST)
    sys.stdout.write(f"{step_us:.3f} us a step\n")


def take_turns(program: Program) -> None:
    """The CPUs of a shared machine differ in speed, so once loaded all processes use the same."""
    take_turn(program)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for _ in sys.stdin:
        take_turn(program)


def by_itself(way: str, example: str) -> None:
    import l2chase
    import tune_exhaustive

    program = load_all([example])
    wait_for_turn()
    if way == "exhaustive":
        tune_exhaustive.search(program)
    else:
        with l2chase.tune(program.step, program.arrays) as plan:
            print(f"l2chase: {plan}")
            loop(program)


if __name__ == "__main__":
    WAY, EXAMPLE = sys.argv[1:]
    if WAY in ("alone", "tune", "plan"):
        loop(load_in_turn(EXAMPLE))
    elif WAY == "turns":
        take_turns(load_in_turn(EXAMPLE))
    else:
        by_itself(WAY, EXAMPLE)
