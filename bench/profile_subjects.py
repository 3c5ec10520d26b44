"""The programs that profile_accuracy.py measures: profile_subjects.py SIGNALS ROLE [EXAMPLE...]

They start together, which takes seconds and little of the GPU, and then take turns. Each makes the
file SIGNALS.ready, waits for SIGNALS.go, and writes its answer to SIGNALS.answer as JSON.
"""

from __future__ import annotations

import hashlib
import importlib
import json
import runpy
import sys
import time
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
BURST, TIMED_S = 100, 0.3
Step = Callable[[], object]


class Program(NamedTuple):
    step: Step
    wait: Step
    arrays: Mapping[str, Any]
    to_bytes: Callable[[Any], bytes]
    tokens: int = 1


def signal(name: str) -> Path:
    return Path(f"{SIGNALS}.{name}")


def wait_for_turn() -> Any:
    signal("ready").touch()
    while not signal("go").exists():
        time.sleep(0.02)
    return json.loads(signal("go").read_text())


def import_for(example: str) -> None:
    source = (EXAMPLES / f"{example.split()[0]}.py").read_text()
    for line in source.splitlines():
        if line.startswith("import "):
            importlib.import_module(line.split()[1])
    if "import transformers" in source:
        exec("from transformers import GPT2LMHeadModel, LlamaForCausalLM")
    if "torch.compile(" in source or "torch.optim" in source:
        importlib.import_module("torch._inductor.compile_fx")


def load(example: str) -> Program:
    """Runs an example as far as its loop."""
    found: list[Program] = []
    stopwatch: Any = importlib.import_module("stopwatch")
    stopwatch.run = lambda *given, **named: found.append(Program(*given, **named))
    sys.argv = example.split()
    runpy.run_path(str(EXAMPLES / f"{sys.argv[0]}.py"), run_name="__main__")
    if "run_torch" in (EXAMPLES / f"{sys.argv[0]}.py").read_text():
        sys.modules["torch"].set_grad_enabled(False)
    return found[0]


def load_all(examples: list[str], before_first_step: Step = lambda: None) -> Program:
    """Several examples, as one step."""
    programs = [load(example) for example in examples]
    whole = programs[0]._replace(step=lambda: [program.step() for program in programs])
    before_first_step()
    for _ in range(1 if whole.tokens > 1 else 3):
        whole.step()
    whole.wait()
    return whole


def run_bursts(
    program: Program, is_done: Callable[[int], bool], burst: int = BURST
) -> tuple[int, float]:
    """How many there were, and the microseconds of a step."""
    count, length, start = 0, max(1, burst // program.tokens), time.perf_counter()
    while count == 0 or not is_done(count):
        for _ in range(length):
            program.step()
        program.wait()
        count += 1
    return count, 1e6 * (time.perf_counter() - start) / (count * length * program.tokens)


def checksum(program: Program) -> str:
    return hashlib.sha256(b"".join(map(program.to_bytes, program.arrays.values()))).hexdigest()


def profiled(examples: list[str]) -> object:
    """It runs until the profile is there, and is then timed."""
    for example in examples:
        import_for(example)
    wait_for_turn()
    program = load_all(examples)
    before, _ = run_bursts(program, lambda _: signal("stop").exists())
    end = time.perf_counter() + TIMED_S
    timed, step_us = run_bursts(program, lambda _: time.perf_counter() > end)
    return {"bursts": [before, timed], "step_us": step_us, "checksum": checksum(program)}


def alone(examples: list[str]) -> object:
    program = load_all(examples)
    before, timed = wait_for_turn()
    run_bursts(program, lambda count: count == before)
    _, step_us = run_bursts(program, lambda count: count == timed)
    return {"step_us": step_us, "checksum": checksum(program)}


def traced(examples: list[str]) -> object:
    """The names and microseconds of the kernels of 20 steps."""
    import torch

    program = load_all(examples)
    wait_for_turn()
    run_bursts(program, lambda _: True)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
        for _ in range(20):
            program.step()
        program.wait()
    trace.export_chrome_trace(str(signal("trace")))
    events = json.loads(signal("trace").read_text())["traceEvents"]
    signal("trace").unlink()
    kernels = sorted(
        (each for each in events if each.get("cat") == "kernel"), key=lambda e: e["ts"]
    )
    return [(kernel["name"], kernel["dur"]) for kernel in kernels]


def counted(examples: list[str]) -> object:
    """For Nsight Compute, whose start-up goes to a spare kernel. The turn says how many steps."""
    import torch

    program = load_all(examples)
    spare = torch.ones(1, device="cuda").neg_()
    steps = wait_for_turn()
    torch.cuda.profiler.start()
    spare.neg_().item()
    start = time.perf_counter()
    for _ in range(steps):
        program.step()
    program.wait()
    torch.cuda.profiler.stop()
    return time.perf_counter() - start


def library(_: list[str]) -> object:
    import profile_library

    profile_library.prepare()
    wait_for_turn()
    return profile_library.measure()


if __name__ == "__main__":
    SIGNALS, role, *names = sys.argv[1:]
    sys.path.append(str(EXAMPLES))
    roles = {each.__name__: each for each in (profiled, alone, traced, counted, library)}
    signal("answer").write_text(json.dumps(roles[role](names)))
