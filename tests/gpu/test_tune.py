"""`tune` and the library's pins, in real programs. Their gains are in bench/tune_gains.py."""

import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import unittest
from pathlib import Path

from gpu_support import BINARY, HopperTest

REPOSITORY = Path(__file__).resolve().parents[2]
MOST_S = 12  # of a profile and a search


class HazardTest(HopperTest):
    def tune(self, kind, seconds=MOST_S):
        """The change in the program's own time, in percent, and our words."""
        program = self.program("hazards", "-lcuda")
        output, words = self.tune_until_verdict("--", program, kind, seconds)
        before, after = map(float, output.split())
        return 100 * (after / before - 1), words

    def test_other_threads_free_unmap_capture_and_fork(self):
        change, words = self.tune("threads")
        self.assertIn("l2chase: pin:", words)
        self.assertLess(change, -3)

    def test_a_new_step_does_not_pay_for_the_old_ones_set_aside(self):
        change, words = self.tune("change")
        self.assertRegex(words, "l2chase: pin: .*l2chase: unpinned: ")
        self.assertLess(change, 1.5)

    def test_a_kernel_without_end(self):
        self.assertIn("never falls idle", self.tune("endless", 1.2)[1])

    def test_kernels_that_wait_for_another_threads_launch(self):
        self.assertIn("too short", self.tune("partner", 0)[1])

    def test_a_program_with_a_window_of_its_own(self):
        self.assertRegex(self.tune("own", 0.5)[1], "too long to have any effect.*left alone")

    def test_a_busy_gpu(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program("hog"), "kernels"], **pipes) as hog:
            hog.stdout.readline()
            self.assertIn("another process is using", self.tune("plain", 4.5)[1])


class PhaseTest(HopperTest):
    def tune(self, kind):
        """What the program measured. It has been pinned, and was never held up for long."""
        output, self.words = self.tune_until_verdict("--", self.program("phases"), kind, MOST_S)
        found = json.loads(output)
        print(kind, found, re.findall(r"goes from .*?%|took [\d.]+ s", self.words))
        self.assertRegex(self.words, "^l2chase: pin:")
        self.assertNotRegex(self.words, "warning|not tuned")
        self.assertLess(found["step"], -3)
        self.assertLess(found["freed"], 3)
        self.assertLess(found["pause_s"], 0.1)
        return found

    def told_pct(self):
        return float(re.search(r"microseconds: (-[\d.]+)%", self.words)[1])

    def assert_gain_is_the_programs(self, found):
        self.assertAlmostEqual(self.told_pct(), found["step"], delta=2)

    def keep_cpus_awake(self):
        """A host function waits until a CPU wakes up for it, which in a virtual machine moves the
        step by a tenth from one second to the next. Loops of the lowest priority prevent that."""
        cpus = sorted(os.sched_getaffinity(0))
        for cpu in cpus:
            loop = subprocess.Popen(["sh", "-c", "while :; do :; done"])
            self.addCleanup(loop.wait)
            self.addCleanup(loop.kill)
            os.sched_setaffinity(loop.pid, [cpu])
            os.sched_setscheduler(loop.pid, os.SCHED_IDLE, os.sched_param(0))
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        os.sched_setaffinity(0, cpus[::2][-3:])

    def test_other_work_runs_at_its_own_speed(self):
        found = self.tune("other")
        self.assertLess(max(found["memset"], found["copy"], found["kernel"], found["data"]), 3)

    def test_a_long_kernel_in_another_stream(self):
        self.assertLess(self.tune("side")["meanwhile"], 3)

    def test_host_functions_that_wait_for_later_launches(self):
        self.assert_gain_is_the_programs(self.tune("gate"))
        self.keep_cpus_awake()
        self.tune("gates")

    def test_the_gain_of_a_step_with_a_host_function_is_the_programs_own(self):
        """Such a step, alone too, differs by 5% from one second to the next, which is more than the
        limit. So runs alone and under `tune` take turns, and their means are compared."""

        def last_step_us(found):
            return found["alone_us"] * (1 + found["step"] / 100)

        def run_alone():
            command = [self.program("phases"), "gates", "0"]
            return json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))

        alone_us, tuned_us, told = [], [], []
        self.keep_cpus_awake()
        for _ in range(7):
            alone_us.append(last_step_us(run_alone()))
            tuned_us.append(last_step_us(self.tune("gates")))
            told.append(self.told_pct())
        change = 100 * (statistics.mean(tuned_us) / statistics.mean(alone_us) - 1)
        print("gates alone", alone_us, "tuned", tuned_us, "told", told)
        self.assertAlmostEqual(statistics.mean(told), change, delta=2)

    def test_a_reset_and_cleared_persistence(self):
        self.tune("reset")

    def test_its_figures_are_the_programs_own(self):
        found = self.tune("graph")
        told = re.search(r"from ([\d.]+) to [\d.]+ microseconds", self.words)
        self.assert_within(float(told[1]), found["alone_us"], 3)
        self.assert_gain_is_the_programs(found)


class LibraryTest(HopperTest):
    def pinning(self):
        library = Path(BINARY).with_name("libl2chase.a")
        return self.program("pinning", f"-I{REPOSITORY / 'include'}", library)

    def test_sweep_pin_tune_and_unpin(self):
        subprocess.run([self.pinning()], check=True)

    def test_the_sanitizer_finds_nothing(self):
        command = [self.tool("compute-sanitizer"), "--leak-check=no", self.pinning(), "briefly"]
        done = subprocess.run(command, capture_output=True, text=True)
        if "Device not supported" in done.stdout:
            self.skipTest("compute-sanitizer does not run on this machine")
        self.assertIn("SUMMARY: 0 errors", done.stdout)
        self.assertEqual(done.returncode, 0, done.stderr)


PINS_OF_EVERY_KIND = """
import torch, cupy, numba.cuda, l2chase
arrays = [
    torch.nn.Parameter(torch.ones(1024, 1024, device="cuda", dtype=torch.bfloat16)),
    torch.ones(1024, 1024, device="cuda").T,
    cupy.ones((1024, 1024))[::-1],
    numba.cuda.device_array(2**20, "float32"),
]
for array in arrays:
    with l2chase.pinned(array) as pinning:
        assert pinning.kept_share > 0.9, pinning.kept_share
for array in (torch.ones(8), torch.ones(8).pin_memory(), arrays[1][::2], arrays[2][:, :5]):
    try:
        l2chase.pinned(array)
    except ValueError:
        continue
    raise AssertionError(array)

with cupy.cuda.Stream(non_blocking=True) as stream:
    square = cupy.ones((4096, 4096))
    for _ in range(20):
        cupy.matmul(square, square)
    assert not stream.done
    l2chase._memory.wait_for(square, square.data.ptr)
    assert stream.done
"""

# It prints the time of a graph of many small kernels: before, as the search has it, and after.
TUNES_A_GRAPH = """
import time, torch, l2chase
x = torch.ones(8 << 20, device="cuda")
small, graph = x[:32], torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(200):
        small.mul_(1)

def step_us():
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(500):
        graph.replay()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / 500 * 1e6

before, plan = min(step_us(), step_us()), l2chase.tune(graph.replay, {"x": x})
for _ in range(30):
    with l2chase.pinned(x, size="8M"):
        graph.replay()
        torch.cuda.synchronize()
print(before, plan.step_us, step_us())
"""

# It prints how many kernels each of its profiles holds. The first falls into the search.
PROFILES_ITSELF = """
import time, torch
x, y = torch.zeros(2, 6 << 20, device="cuda")

def run(seconds=0):
    end = time.time() + seconds
    while y.add_(x) is y and x.add_(y) is x and time.time() < end:
        pass

for seconds in (1, 4):
    run(seconds)
    torch.cuda.synchronize()
    with torch.profiler.profile() as profile:
        for _ in range(500):
            run()
        torch.cuda.synchronize()
    print(sum("elementwise" in each.name or "l2chase" in each.name for each in profile.events()))
"""


def has(*modules):
    return unittest.skipUnless(all(map(importlib.util.find_spec, modules)), f"needs {modules}")


class PythonTest(HopperTest):
    @has("torch")
    def test_results_are_bit_for_bit_the_same(self):
        program = [sys.executable, REPOSITORY / "examples/jacobi.py", "--steps", "44000"]
        # Mapped memory, in place of the usual allocations.
        env = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
        tuned = self.l2chase("tune", "-o", "tried.json", "--", *program, env=env)
        self.assertEqual(tuned.stdout, subprocess.check_output(program, text=True))
        (decision,) = json.loads((self.folder / "tried.json").read_text())["decisions"]
        self.assertLess(decision["step_change_pct"], -20)

    def with_module(self, program):
        library = str(Path(BINARY).with_name("libl2chase.so"))
        env = {**os.environ, "PYTHONPATH": str(REPOSITORY / "python"), "L2CHASE_LIBRARY": library}
        return subprocess.check_output([sys.executable, "-c", program], env=env, text=True)

    @has("torch", "cupy", "numba")
    def test_arrays_of_every_kind(self):
        self.with_module(PINS_OF_EVERY_KIND)

    @has("torch")
    def test_the_module_leaves_a_graph_at_its_own_speed(self):
        before, told, after = map(float, self.with_module(TUNES_A_GRAPH).split())
        print(before, told, after)
        self.assert_within(told, before, 3)
        self.assert_within(after, before, 3)

    @has("torch")
    def test_the_programs_own_profiler_records_as_it_would_alone(self):
        done = self.l2chase("tune", "--", sys.executable, "-c", PROFILES_ITSELF)
        self.assertEqual(done.stdout.split(), ["1000", "1000"])
        self.assertIn("while its own profiler records", done.stderr)
