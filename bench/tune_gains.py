"""What `tune` gains and costs on the examples, by their own clocks. It needs an idle GPU.

    python3 bench/tune_gains.py build/l2chase FOLDER [--ways tune,plan,exhaustive] [--repeat 10]
                                ["jacobi --graph"...]

tune        the command, which also saves its plan
plan        a new process under that plan, wherever it gains
call        Python's l2chase.tune
exhaustive  the search of tune_exhaustive.py; by default on the examples that are known to gain

Each is set against one run of the example alone, which cannot show a small cost after `leave`;
speed_after_leave.py looks for that. The step that `leave` tells is set against the same process's
own just afterwards; on a busy host only the median of many runs shows its error. With no example
named, --repeat is for Jacobi.

FOLDER gets gains.csv, and each run's words and JSON.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import math
import os
import queue
import re
import signal
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

from profile_accuracy import ROOT, START_S, carrying_on, environment_for, write_csv

SEARCHED = ["jacobi", "jacobi --graph", "matvec --graph", "lstm --graph", "nearest_triton"]
EXAMPLES = [*SEARCHED, "heat", "momentum_cupy", "conjugate_gradients --graph", "matmul"]
EXAMPLES += ["conjugate_gradients", "decoder --graph", "develop", "sparse", "recurrent_jax"]
EXAMPLES += ["static_cache", "resnet", "train", "server", "generate", "generate --llama"]
EXAMPLES += ["compiled"]
WAYS = ["tune", "plan", "exhaustive", "call"]
GAINS = ("pin", "stream", "clear")
VERDICT = r"l2chase: (pin|stream|clear|leave|inconclusive|not tuned):"
LOAD_S, SETTLE_S, EXHAUSTIVE_S, END_S = 20, 0.1, 30, 3
UNSETTLED_PCT, COMPILE_S = 10, 1


class Report(NamedTuple):
    start: float
    end: float
    step_us: float


def steps_in(reports: Sequence[Report]) -> float:
    return sum(1e6 * (each.end - each.start) / each.step_us for each in reports)


def seconds_in(reports: Sequence[Report]) -> float:
    return sum(each.end - each.start for each in reports)


def lost_s(reports: Sequence[Report], step_us: float) -> float:
    return seconds_in(reports) - steps_in(reports) * step_us / 1e6


@functools.lru_cache(maxsize=None)
def built(name: str) -> Path:
    source = ROOT / f"examples/{name}.cu"
    subprocess.run(["nvcc", "-O3", "-arch=native", source, "-o", FOLDER / name], check=True)
    return Path(FOLDER, name)


def file_of(example: str, ending: str) -> Path:
    return Path(FOLDER, re.sub(r"\W+", "-", example) + ending)


def is_python(example: str) -> bool:
    return (ROOT / f"examples/{example.split()[0]}.py").exists()


def start_process(command: Sequence[object], binary: Path) -> subprocess.Popen[str]:
    env = environment_for(binary, jax_share=0.05)
    env["PYTHONPATH"] += f":{ROOT / 'examples'}"
    return subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env=env,
        start_new_session=True,
    )


def end_process(process: subprocess.Popen[str]) -> None:
    for kind in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, kind)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(END_S)


class Run:
    """A program that says "ready", and then sleeps until its turn."""

    def __init__(self, example: str, way: str, number: int = 1) -> None:
        self.example, self.way, self.words = example, way, ""
        self.reports: list[Report] = []
        self.heard_at, self.began_at = 0.0, math.inf
        stem = file_of(example, f"-{way}{number if number > 1 else ''}")
        command: list[object] = [sys.executable, "-u", ROOT / "bench/tune_subjects.py"]
        command += [way, example]
        if not is_python(example):
            command = ["sh", "-c", 'echo ready; read -r _ && exec "$0" 60', built(example)]
        if way in ("tune", "plan"):
            plan = file_of(example, ".plan.json")
            options = ["--plan", plan] if way == "plan" else ["--save", plan] * (number == 1)
            if "--save" in options:
                plan.unlink(missing_ok=True)
            command = [BINARY, "tune", "-o", f"{stem}.json", *options, "--", *command]
        self.process = start_process(command, BINARY)
        CLEANUP.callback(end_process, self.process)
        self.lines: queue.SimpleQueue[tuple[float, str]] = queue.SimpleQueue()
        threading.Thread(target=self.read, args=(Path(f"{stem}.txt"),), daemon=True).start()

    def read(self, path: Path) -> None:
        with path.open("w", buffering=1) as log:
            for line in self.process.stdout or ():
                self.lines.put((time.monotonic(), line))
                log.write(line)
        self.lines.put((time.monotonic(), ""))

    def listen(self, is_done: Callable[[], object], seconds: float) -> bool:
        end = time.monotonic() + seconds
        while not is_done():
            try:
                self.heard_at, line = self.lines.get(timeout=max(0, end - time.monotonic()))
            except queue.Empty:
                return False
            if not line:
                self.lines.put((self.heard_at, line))
                return False
            if line == "warms up\n":
                self.began_at = self.heard_at
            if report := re.search(r"([\d.]+) s: ([\d.]+) us a step\n", line):
                start = self.reports[-1].end if self.reports else self.heard_at - float(report[1])
                self.reports.append(Report(start, self.heard_at, float(report[2])))
            self.words += line.replace(report[0], "").lstrip() if report else line
        return True

    def need(self, is_done: Callable[[], object], seconds: float) -> None:
        if not self.listen(is_done, seconds):
            raise RuntimeError(f"{self.example}, {self.way}, fell silent: {self.words[-1000:]}")

    def go(self) -> None:
        assert self.process.stdin
        self.need(lambda: "ready\n" in self.words, 0)
        print(file=self.process.stdin, flush=True)

    def timed(self, since: float) -> dict[str, float]:
        """The step, once it has settled, and how far its reports lie apart."""

        def settled() -> list[Report]:
            return [each for each in self.reports if each.start >= since + SETTLE_S]

        self.need(lambda: seconds_in(settled()) >= OPTIONS.seconds, OPTIONS.seconds + 5)
        step_us = 1e6 * seconds_in(settled()) / steps_in(settled())
        each_us = [each.step_us for each in settled()]
        return {"step_us": step_us, "range_pct": 100 * (max(each_us) - min(each_us)) / step_us}


def rows_of(example: str, way: str) -> list[dict[str, Any]]:
    return [row for row in ROWS if (row["example"], row["way"]) == (example, way)]


def measure_alone(run: Run) -> dict[str, Any]:
    """An example that still compiles in its first steps is timed again later."""
    run.need(lambda: run.reports, LOAD_S)
    row = run.timed(run.reports[0].start)
    if row["range_pct"] > UNSETTLED_PCT:
        row = run.timed(run.reports[-1].end + COMPILE_S)
    return {**row, "warm_up_s": lost_s(run.reports, row["step_us"])}


def measure_tuned(run: Run) -> dict[str, Any]:
    """The time to the verdict runs from the first step. The steps and the time lost until then are
    those of the timed loop, less what its start costs alone."""
    alone = (rows_of(run.example, "alone") or [{"step_us": math.nan, "warm_up_s": 0}])[0]
    run.need(lambda: run.reports or re.search(VERDICT, run.words), LOAD_S)
    run.listen(lambda: re.search(VERDICT, run.words), OPTIONS.patience)
    verdict, decided_at = re.search(VERDICT, run.words), run.heard_at
    row: dict[str, Any] = {"verdict": verdict[1] if verdict else "none", **run.timed(decided_at)}
    row["change_pct"] = 100 * (row["step_us"] / alone["step_us"] - 1)
    if told := re.search(r"microseconds: (-[\d.]+)%", " ".join(run.words.split())):
        row["told_pct"] = float(told[1])
    if told := re.search(r"step takes ([\d.]+) micro", " ".join(run.words.split())):
        row["told_step_pct"] = 100 * (float(told[1]) / row["step_us"] - 1)
    row["verdict_s"] = decided_at - min(run.began_at, run.reports[0].start)
    if before := [each for each in run.reports if each.start < decided_at]:
        row["verdict_steps"] = steps_in(before)
        row["lost_s"] = lost_s(before, alone["step_us"]) - alone["warm_up_s"]
    return row


def measure_exhaustive(run: Run) -> dict[str, Any]:
    answer = r"best: ([\d.]+) us, ([-+\d.]+)%, (.*)\n"
    run.need(lambda: re.search(answer, run.words), EXHAUSTIVE_S)
    step_us, change_pct, choice = re.findall(answer, run.words)[0]
    return {"step_us": float(step_us), "change_pct": float(change_pct), "choice": choice}


def describe(row: dict[str, Any]) -> str:
    forms = {
        "step_us": "{:8.2f} us",
        "range_pct": "(range {:4.1f}%)",
        "change_pct": "{:+5.1f}%",
        "told_pct": "(told {:+.1f}%)",
        "told_step_pct": "(step told {:+.1f}%)",
        "verdict": "{:6}",
        "verdict_s": "after {:4.1f} s,",
        "verdict_steps": "{:.0f} steps;",
        "lost_s": "lost {:.2f} s",
        "choice": "{}",
    }
    cells = (form.format(row[name]) for name, form in forms.items() if name in row)
    return f"{row['example']:27} {row['way']:10} {' '.join(cells)}  [{row['turn_s']:.1f} s]"


def take_turns(wanted: Sequence[tuple[str, str, int]]) -> None:
    """Starting takes seconds and little of the GPU, so all do that together."""
    start, runs = time.monotonic(), []
    for each in sorted(wanted, key=lambda each: not is_python(each[0])):
        with carrying_on():
            runs.append((wanted.index(each), Run(*each)))
    for _, run in runs:
        run.listen(lambda: "ready\n" in run.words, start + START_S - time.monotonic())  # noqa: B023
        if "ready\n" not in run.words:
            end_process(run.process)
    print(f"{len(runs)} programs started in {time.monotonic() - start:.0f} s")
    measures = {"alone": measure_alone, "exhaustive": measure_exhaustive}
    for _, run in sorted(runs, key=lambda each: each[0]):
        start = time.monotonic()
        with carrying_on(), contextlib.ExitStack() as turn:
            turn.callback(end_process, run.process)
            run.go()
            row = {"example": run.example, "way": run.way}
            row.update(measures.get(run.way, measure_tuned)(run))
            turn.close()
            ROWS.append({**row, "turn_s": time.monotonic() - start})
            print(describe(ROWS[-1]))
            write_csv(FOLDER / "gains.csv", ROWS)


def as_searched(example: str) -> str:
    """The exhaustive search captures a graph of its own."""
    return example.replace(" --graph", "")


def conclude(example: str) -> None:
    changes = [row["change_pct"] for row in rows_of(example, "tune")]
    if len(changes) > 1:
        print(f"{example}: {len(changes)} runs, from {min(changes):+.1f} to {max(changes):+.1f}%")
    errors = [row["told_step_pct"] for row in rows_of(example, "tune") if "told_step_pct" in row]
    if len(errors) > 1:
        print(f"{example}: the step that is told is off by {statistics.median(errors):+.1f}%")
    for best in rows_of(as_searched(example), "exhaustive"):
        if changes and best["change_pct"] <= -2:
            print(f"{example}: {changes[0] / best['change_pct']:.0%} of the exhaustive gain")


def run_all(examples: Sequence[str], searched: Sequence[str], ways: Sequence[str]) -> None:
    wanted = []
    for example in examples:
        if set(ways) != {"exhaustive"}:
            wanted.append((example, "alone", 1))
        if "tune" in ways or "plan" in ways:
            count = OPTIONS.repeat if example == examples[0] or OPTIONS.examples else 1
            wanted += [(example, "tune", i + 1) for i in range(count)]
        if "call" in ways and is_python(example):
            wanted.append((example, "call", 1))
    if "exhaustive" in ways:
        names = dict.fromkeys(map(as_searched, filter(is_python, searched)))
        wanted += [(name, "exhaustive", 1) for name in names]
    take_turns(wanted)
    for example in examples:
        conclude(example)
    if "plan" in ways:
        saved = [row for example in examples for row in rows_of(example, "tune")[:1]]
        take_turns([(row["example"], "plan", 1) for row in saved if row["verdict"] in GAINS])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("examples", nargs="*", default=[])
    parser.add_argument("--ways", default="tune,plan,exhaustive", type=lambda text: text.split(","))
    parser.add_argument("--repeat", type=int, default=1, help="tune each named example so often")
    parser.add_argument("--seconds", type=float, default=0.4, help="how long to time each step")
    parser.add_argument("--patience", type=float, default=12, help="seconds to wait for a verdict")
    OPTIONS = parser.parse_intermixed_args()
    if not set(OPTIONS.ways) <= set(WAYS):
        parser.error(f"the ways are {', '.join(WAYS)}")
    BINARY, FOLDER = OPTIONS.binary.resolve(), OPTIONS.folder.resolve()
    ROWS: list[dict[str, Any]] = []
    FOLDER.mkdir(parents=True, exist_ok=True)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with contextlib.ExitStack() as CLEANUP:
        run_all(OPTIONS.examples or EXAMPLES, OPTIONS.examples or SEARCHED, OPTIONS.ways)
