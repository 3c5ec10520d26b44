"""`tune` and the library's pins, in real programs. Their gains are in bench/tune_gains.py."""

import importlib.util
import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from gpu_support import BINARY, HopperTest

REPOSITORY = Path(__file__).resolve().parents[2]


class HazardTest(HopperTest):
    def tune(self, kind, seconds):
        """The change in the program's own time, in percent, and our words."""
        done = self.l2chase("tune", "--", self.program("hazards", "-lcuda"), kind, seconds)
        before, after = map(float, done.stdout.split())
        return 100 * (after / before - 1), " ".join(done.stderr.split())

    def test_other_threads_free_unmap_capture_and_fork(self):
        change, words = self.tune("threads", 9)
        self.assertIn("l2chase: pin:", words)
        self.assertLess(change, -3)

    def test_a_new_step_does_not_pay_for_the_old_ones_set_aside(self):
        change, words = self.tune("change", 6)
        self.assertRegex(words, "l2chase: pin: .*l2chase: unpinned: ")
        self.assertLess(change, 1.5)

    def test_a_kernel_without_end(self):
        self.assertIn("never falls idle", self.tune("endless", 0.5)[1])

    def test_kernels_that_wait_for_another_threads_launch(self):
        self.assertIn("too short", self.tune("partner", 0)[1])

    def test_a_program_with_a_window_of_its_own(self):
        self.assertRegex(self.tune("own", 0.5)[1], "too long to have any effect.*left alone")

    def test_a_busy_gpu(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program("hog"), "kernels"], **pipes) as hog:
            hog.stdout.readline()
            self.assertIn("another process is using its GPU", self.tune("plain", 3.5)[1])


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
"""


def has(*modules):
    return unittest.skipUnless(all(map(importlib.util.find_spec, modules)), f"needs {modules}")


class PythonTest(HopperTest):
    @has("torch")
    def test_results_are_bit_for_bit_the_same(self):
        program = [sys.executable, REPOSITORY / "examples/jacobi.py", "--steps", "36000"]
        # Mapped memory, in place of the usual allocations.
        env = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
        tuned = self.l2chase("tune", "-o", "tried.json", "--", *program, env=env)
        self.assertEqual(tuned.stdout, subprocess.check_output(program, text=True))
        (decision,) = json.loads((self.folder / "tried.json").read_text())["decisions"]
        self.assertLess(decision["step_change_pct"], -20)

    @has("torch", "cupy", "numba")
    def test_arrays_of_every_kind(self):
        library = str(Path(BINARY).with_name("libl2chase.so"))
        env = {**os.environ, "PYTHONPATH": str(REPOSITORY / "python"), "L2CHASE_LIBRARY": library}
        subprocess.run([sys.executable, "-c", PINS_OF_EVERY_KIND], env=env, check=True)
