"""How right and how quick `profile` is. It needs an idle GPU, and for two parts Nsight Compute.

    python3 bench/profile_accuracy.py build/l2chase FOLDER [--parts library,speed,kernels,examples]
                                      [EXAMPLE...]

library   planted states of L2, `bench` beside Triton's do_bench, and what a profile leaves behind
speed     how long a profile of a thousand kernels takes, against Nsight Compute
kernels   each kernel of several programs, against a trace and against Nsight Compute
examples  each example's profile, and its checksum and speed against a run without l2chase

FOLDER gets kernels.csv, and each profile as JSON, CSV and text. An example that has no .py file is
the path of a program, such as the built examples/heat.cu; it gets only a profile.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import difflib
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = [
    "develop",
    "develop --graph",
    "develop --by-frame --graph",
    "generate",
    "resnet",
    "train",
]
EXAMPLES += ["train --range step", "server", "compiled", "recurrent_jax", "sparse"]
COMPARED = ["jacobi", "matvec", "lstm", "conjugate_gradients", "sparse", "matmul"]
LONG_STEP = "static_cache"
COUNTERS = ["gpu__time_duration.sum", "dram__bytes_read.sum", "dram__bytes_write.sum"]
NCU = "ncu --profile-from-start off --clock-control none --print-kernel-base mangled".split()
ONE_PASS = [*NCU, "--csv", "--page=raw", "--print-units=base", "--metrics", ",".join(COUNTERS)]
START_S, PROFILE_S, NCU_S, FEW_KERNELS = 90, 20, 30, 4
Rows = Sequence["dict[str, Any]"]
Part = Iterator[None]  # it starts its programs, yields, and then gives each its turn


def wait_until(is_done: Callable[[], object], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not is_done() and time.monotonic() < end:
        time.sleep(0.01)
    return bool(is_done())


def environment_for(binary: Path, jax_share: float) -> dict[str, str]:
    """Many programs run side by side, so each gets few threads, and JAX a share of the memory."""
    return {
        **os.environ,
        "PYTHONPATH": str(ROOT / "python"),
        "L2CHASE_LIBRARY": str(binary.with_name("libl2chase.so")),
        "XLA_PYTHON_CLIENT_MEM_FRACTION": str(jax_share),
        "OMP_NUM_THREADS": "2",
    }


class Subject:
    """A program of profile_subjects.py, or with no role any other. It waits for its turn."""

    def __init__(self, name: str, role: str, names: list[str], tool: Sequence[object] = ()) -> None:
        self.stem, self.role = stem_of(name), role
        for stale in FOLDER.glob(f"{self.stem.name}.*"):
            stale.unlink()
        waiter = 'touch "$0.ready"; until [ -e "$0.go" ]; do sleep 0.05; done; exec "$@"'
        program = [sys.executable, ROOT / "bench/profile_subjects.py", self.stem, role]
        env = environment_for(BINARY, jax_share=0.2)
        command = [*tool, *(program if role else ["sh", "-c", waiter, self.stem]), *names]
        with self.file("txt").open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, env=env, start_new_session=True
            )
        SUBJECTS.append(self)

    def file(self, extension: str) -> Path:
        return Path(f"{self.stem}.{extension}")

    def words(self) -> str:
        return self.file("txt").read_text(errors="replace")

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def go(self, order: object = None) -> None:
        self.file("new").write_text(json.dumps(order))
        self.file("new").rename(self.file("go"))

    def end(self) -> None:
        if not self.has_ended():
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        for extension in ("ready", "go", "stop"):
            self.file(extension).unlink(missing_ok=True)

    def answer(self, seconds: float = PROFILE_S) -> Any:
        wait_until(self.has_ended, seconds)
        self.end()
        if not self.file("answer").exists():
            raise RuntimeError(f"{self.stem.name} gave no answer: {self.words()[-1500:]}")
        return json.loads(self.file("answer").read_text())


def stem_of(name: str) -> Path:
    return Path(FOLDER, re.sub(r"\W+", "-", Path(name).name))


def start_profile(name: str, examples: list[str], options: Sequence[str] = ()) -> Subject:
    is_python = (ROOT / f"examples/{examples[0].split()[0]}.py").exists()
    tool = [BINARY, "profile", "-o", f"{stem_of(name)}.json", *options, "--"]
    return Subject(name, "profiled" if is_python else "", examples, tool)


def write_csv(path: Path, rows: Rows) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)


def take_profile(subject: Subject) -> tuple[Any, Any]:
    """The profile, and the program's own answer if it has one."""
    subject.go()
    has_spoken = r"l2chase: (no )?profile:"
    wait_until(lambda: re.search(has_spoken, subject.words()) or subject.has_ended(), PROFILE_S)
    subject.file("stop").touch()
    if not subject.role:
        wait_until(subject.file("json").exists, 1)
        subject.process.terminate()
        subject.file("answer").write_text("null")
    answer = subject.answer(5)
    profile = json.loads(
        subject.file("json").read_text() if subject.file("json").exists() else "{}"
    )
    if not profile.get("profiles"):
        raise RuntimeError(f"{subject.stem.name} got no profile: {subject.words()[-1500:]}")
    write_csv(subject.file("csv"), profile["rows"])
    return profile, answer


def describe(name: str, profile: Any) -> str:
    whole = profile["profiles"][0]
    return (
        f"{name:20} {whole['per_step']:.0f} launches ({whole['steps']}), step "
        f"{whole['step_us']} us, idle {whole['idle_pct']}%, saving {whole['saving_pct']}%, "
        f"{whole['action']}; took {whole['elapsed_ms'] / 1e3:.1f} s, "
        f"{whole['elapsed_steps']} steps, {whole['borrowed_bytes'] / 2**20:.0f} MiB"
    )


@contextlib.contextmanager
def carrying_on() -> Iterator[None]:
    try:
        yield
    except Exception:
        traceback.print_exc(limit=-1, file=sys.stdout)


def library() -> Part:
    subject = Subject("library", "library", [])
    yield
    subject.go()
    subject.answer(40)
    print(subject.words())


def counters_of(subject: Subject) -> list[tuple[str, list[float]]]:
    """Each kernel's symbol and counters, in the second of two steps."""
    subject.go(2)
    subject.answer()
    lines = [line for line in subject.words().splitlines() if line.startswith('"')]
    rows = [row for row in csv.DictReader(lines) if row["ID"]][1:]
    return [
        (row["Kernel Name"], [float(row[name].replace(",", "")) for name in COUNTERS])
        for row in rows[len(rows) // 2 :]
    ]


def launches_of(profile: Any) -> list[dict[str, Any]]:
    symbols = {kernel["kernel"]: kernel["symbol"] for kernel in profile["kernels"]}
    launches: dict[int, dict[str, Any]] = {}
    for row in (row for row in profile["rows"] if row["work"] == "kernel"):
        launch = {name: row[name] for name in ("kernel", "time_us", "cold_us", "warm_us")}
        launch.update(
            symbol=symbols[row["kernel"]], touched_mb=0, missed_mb=0, missed_unwritten_mb=0
        )
        launch = launches.setdefault(row["launch"], launch)
        touched_mb = (row["used_bytes"] or 0) * (row["touched_pct"] or 0) / 1e8
        missed_mb = touched_mb * (1 - (row["resident_pct"] or 0) / 100)
        launch["touched_mb"] += touched_mb
        launch["missed_mb"] += missed_mb
        launch["missed_unwritten_mb"] += 0 if row["written"] else missed_mb
    return list(launches.values())


def pairs_of(ours: list[str], theirs: list[str]) -> list[tuple[int, int]]:
    """The places of equal kernels. A step that was found by its period may start anywhere."""

    def matches(turn: int) -> list[tuple[int, int]]:
        matcher = difflib.SequenceMatcher(None, ours[turn:] + ours[:turn], theirs, autojunk=False)
        blocks = matcher.get_matching_blocks()
        return [((a + i + turn) % len(ours), b + i) for a, b, size in blocks for i in range(size)]

    return max(map(matches, range(len(ours))), key=len)


def judge(rows: Rows, ours: str, theirs: str) -> None:
    pairs = [(row[ours], row[theirs]) for row in rows if row[ours] and row.get(theirs)]
    near = sum(abs(a - b) <= max(0.1 * b, 1) for a, b in pairs)
    gaps = sorted(a - b for a, b in pairs)
    print(
        f"{ours} is within 10% or 1 us of {theirs} for {near} of {len(rows)} kernels; the "
        f"differences run from {gaps[0]:+.2f} to {gaps[-1]:+.2f} us, median "
        f"{statistics.median(gaps):+.2f}"
    )


def kernels() -> Part:
    profiled = start_profile("compared", COMPARED)
    traced = Subject("trace", "traced", COMPARED)
    cold, warm = (
        Subject(f"ncu-{control}", "counted", COMPARED, [*ONE_PASS, "--cache-control", control])
        for control in ("all", "none")
    )
    yield
    profile, _ = take_profile(profiled)
    print(describe("compared", profile))
    launches, trace = launches_of(profile), []
    with carrying_on():
        traced.go()
        trace = traced.answer()
    colds, in_step = counters_of(cold), counters_of(warm)
    print(f"kernels: {len(launches)} here, {len(colds)} counted, {len(trace) / 20} traced")
    rows = []
    for ours, i in pairs_of([each["symbol"] for each in launches], [each[0] for each in colds]):
        row = {name: value for name, value in launches[ours].items() if name != "symbol"}
        if len(trace) == 20 * len(colds):
            row["trace_us"] = statistics.median(us for _, us in trace[i :: len(colds)])
        row.update(ncu_cold_us=colds[i][1][0] / 1e3, ncu_cold_read_mb=colds[i][1][1] / 1e6)
        row.update(ncu_read_mb=in_step[i][1][1] / 1e6, ncu_written_mb=in_step[i][1][2] / 1e6)
        rows.append({n: round(v, 2) if isinstance(v, float) else v for n, v in row.items()})
    write_csv(FOLDER / "kernels.csv", rows)
    judge(rows, "cold_us", "ncu_cold_us")
    with carrying_on():
        judge(rows, "time_us", "trace_us")
    reading = [row for row in rows if row["ncu_cold_read_mb"] >= 1]
    inside = sum(
        row["missed_unwritten_mb"] - slack <= row["ncu_read_mb"] <= row["missed_mb"] + slack
        for row in reading
        for slack in [0.05 * row["touched_mb"]]
    )
    print(
        f"DRAM's reads lie between the missed bytes without and with written buffers, give or "
        f"take 5% of those touched, for {inside} of the {len(reading)} kernels that read 1 MB"
    )


def start_pair(name: str) -> tuple[Subject, Subject | None]:
    example, *range_name = name.split(" --range ")
    profiled = start_profile(name, [example], ["--range", *range_name] if range_name else [])
    has_twin = (ROOT / f"examples/{example.split()[0]}.py").exists() and not range_name
    return profiled, Subject(f"{name} alone", "alone", [example]) if has_twin else None


def compare_pair(profiled: Subject, alone: Subject | None) -> Any:
    profile, ours = take_profile(profiled)
    print(describe(profiled.stem.name, profile))
    if alone:
        alone.go(ours["bursts"])
        theirs = alone.answer()
        print(
            f"{'':20} alone {theirs['step_us']:.1f} us, after the profile {ours['step_us']:.1f}; "
            f"results {'identical' if ours['checksum'] == theirs['checksum'] else 'DIFFERENT'}"
        )
    return profile


def examples() -> Part:
    pairs = [start_pair(name) for name in OPTIONS.examples]
    yield
    for pair in pairs:
        with carrying_on():
            compare_pair(*pair)


def speed() -> Part:
    """With its default metrics, Nsight Compute gets only a few kernels, to spare the GPU."""
    pair = start_pair(LONG_STEP)
    whole = Subject("ncu whole", "counted", [LONG_STEP], [*NCU, "--metrics", COUNTERS[0]])
    few = Subject("ncu few", "counted", [LONG_STEP], [*NCU, f"--launch-count={FEW_KERNELS + 1}"])
    yield
    launches = compare_pair(*pair)["profiles"][0]["per_step"]
    whole.go(1)
    print(f"Nsight Compute, with one metric: {whole.answer(NCU_S):.1f} s for the step")
    few.go(1)
    seconds = few.answer(NCU_S)
    print(
        f"Nsight Compute, with its default metrics: {seconds:.1f} s for {FEW_KERNELS} kernels, and "
        f"at that pace {seconds * launches / FEW_KERNELS:.0f} s for the step"
    )


def run_parts(parts: dict[str, Part]) -> None:
    start = time.monotonic()
    for part in parts.values():
        with carrying_on():
            next(part)
    wait_until(lambda: all(s.file("ready").exists() or s.has_ended() for s in SUBJECTS), START_S)
    print(f"{len(SUBJECTS)} programs started in {time.monotonic() - start:.0f} s")
    for name, part in parts.items():
        start = time.monotonic()
        print(f"\n== {name}")
        with carrying_on():
            next(part, None)
        print(f"({time.monotonic() - start:.0f} s)")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (library, speed, kernels, examples)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("examples", nargs="*", default=EXAMPLES)
    parser.add_argument("--parts", default=",".join(PARTS))
    OPTIONS = parser.parse_intermixed_args()
    BINARY, FOLDER = OPTIONS.binary.resolve(), OPTIONS.folder.resolve()
    SUBJECTS: list[Subject] = []
    FOLDER.mkdir(parents=True, exist_ok=True)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        run_parts({name: PARTS[name]() for name in OPTIONS.parts.split(",")})
    finally:
        for subject in SUBJECTS:
            subject.end()
