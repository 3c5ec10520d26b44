"""What `tune` gains on the examples, by their own clocks. It needs an idle GPU.

    python3 bench/tune_gains.py build/l2chase [--ways alone,tune,call] ["jacobi --graph"...]

The way `verdict` is `tune`, ended as soon as it has decided. An example that has no .py file is
the path of a program, such as the built examples/heat.cu.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ["jacobi", "jacobi --graph", "matvec --graph", "lstm --graph", "momentum_cupy"]
EXAMPLES += ["nearest_triton", "conjugate_gradients", "conjugate_gradients --graph", "matmul"]
EXAMPLES += ["decoder --graph", "generate", "generate --llama", "static_cache", "resnet", "train"]
EXAMPLES += ["server", "compiled", "recurrent_jax", "sparse", "develop"]
STARTED_TOGETHER = 16
VERDICT = "(pin|leave|inconclusive|not tuned):"

# Importing a framework takes seconds and no GPU, so programs do that together and then wait.
WAITER = """
import os, runpy, sys
sys.argv.pop(0)
if sys.argv[0].endswith(".py"):
    source = open(sys.argv[0]).read()
    exec("\\n".join(line for line in source.splitlines() if line.startswith("import ")))
if sys.argv[0].endswith(".py") and "transformers" in source:
    from transformers import GPT2LMHeadModel, LlamaForCausalLM
print(flush=True)
input()
if not sys.argv[0].endswith(".py"):
    os.execv(sys.argv[0], sys.argv)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def start(binary: Path, example: str, way: str) -> subprocess.Popen[str]:
    name, *options = example.split()
    script = ROOT / f"examples/{name}.py"
    command = [
        sys.executable,
        "-u",
        "-c",
        WAITER,
        str(script) if script.exists() else name,
        *options,
    ]
    command = [str(binary), "tune", "--", *command] if way in ("tune", "verdict") else command
    paths = f"{ROOT / 'examples'}:{ROOT / 'python'}"
    return subprocess.Popen(
        command + ["--tune"] * (way == "call"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={
            **os.environ,
            "PYTHONPATH": paths,
            "L2CHASE_LIBRARY": str(binary.with_name("libl2chase.so")),
        },
    )


def finish(process: subprocess.Popen[str], way: str) -> tuple[float, str]:
    """The mean step of two reports after the decision and one to settle, and the other words."""
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    words, times = "", []
    for line in process.stdout:
        report = re.search(r"([\d.]+) us a step", line)
        if not report:
            words += line.strip() + " "
        elif way == "alone" or re.search(VERDICT, words):
            times.append(float(report[1]))
        if len(times) == 3 or (way == "verdict" and re.search(VERDICT, words)):
            process.terminate()
            break
    process.wait()
    return (times[1] + times[2]) / 2 if len(times) == 3 else float("nan"), words


def summary_of(words: str) -> str:
    found = re.findall(
        r"\b(?:pin|leave|inconclusive)(?=:)|not tuned.*|(?<=Pin ).*?aside|"
        r"[\d.]+ to [\d.]+ microseconds: [-+][\d.]+%|(?<=takes )[\d.]+|by [-+][\d.]+%|"
        r"(?<=find )\d+% of|(?<=took )[\d.]+ s",
        words.split("The buffers that")[0],
    )
    return "; ".join(found) or words[-300:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("examples", nargs="*", default=EXAMPLES)
    parser.add_argument("--ways", default="alone,tune,call")
    options = parser.parse_intermixed_args()
    runs = [(example, way) for example in options.examples for way in options.ways.split(",")]
    runs = [run for run in runs if run[1] != "call" or not run[0].startswith("generate")]
    alone_us: dict[str, float] = {}
    for first in range(0, len(runs), STARTED_TOGETHER):
        batch = runs[first : first + STARTED_TOGETHER]
        processes = [start(options.binary.resolve(), *run) for run in batch]
        for process in processes:
            assert process.stdout
            process.stdout.readline()
        for (example, way), process in zip(batch, processes):
            step_us, words = finish(process, way)
            if way == "alone":
                alone_us[example] = step_us
            change = 100 * (step_us / alone_us.get(example, float("nan")) - 1)
            print(f"{example:28} {way:5} {step_us:7.2f} us {change:+5.1f}%  {summary_of(words)}")


if __name__ == "__main__":
    main()
