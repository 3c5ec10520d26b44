"""`profile`, `resident`, `flush` and `bench` in real programs. bench/profile_accuracy.py compares
their figures with other tools'."""

import importlib.util
import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from gpu_support import BINARY, MIB, HopperTest, select

REPOSITORY = Path(__file__).resolve().parents[2]
os.environ["L2CHASE_LIBRARY"] = str(Path(BINARY).with_name("libl2chase.so"))
sys.path.insert(0, str(REPOSITORY / "python"))
l2chase = importlib.import_module("l2chase")

# Before each `neg`, a known share of `a` is in L2. Work outside the range is no part of the step.
PLANTED = """
import os, time, torch
a, large = torch.rand(4 << 20, device="cuda"), torch.rand(64 << 20, device="cuda")
end = time.time() + 15
while time.time() < end and not os.path.exists("found.json"):
    with torch.cuda.nvtx.range("planted"):
        for quarters in range(5):
            large.sum()
            a[: max(1, quarters << 20)].mul_(1)
            a.neg_()
    large[:100].cos_()
    torch.cuda.synchronize()
"""


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"needs {module}")


class ProfileTest(HopperTest):
    def profile(self, *line):
        done = self.l2chase("profile", "-o", "found.json", *line)
        print(done.stderr)
        found = json.loads((self.folder / "found.json").read_text())
        self.assertTrue(found.get("profiles"), done.stderr)
        self.assertLessEqual(found["profiles"][0]["borrowed_bytes"], 256 * MIB)
        return done.stdout, found["rows"]

    def assert_shares(self, rows, expected):
        self.assertEqual(len(rows), len(expected), rows)
        for row, share in zip(rows, expected):
            self.assertAlmostEqual(row["resident_pct"], share, delta=5, msg=row)


class CommandTest(ProfileTest):
    def test_arrays_in_a_pool_are_found_inside_a_conditional_graph(self):
        program = [self.program("conditional"), "--steps", "9000"]
        checksum, rows = self.profile("--", *program)
        self.assertEqual(checksum, subprocess.check_output(program, text=True))
        sizes = {row["address"]: row["buffer_bytes"] / MIB for row in rows if row["buffer"]}
        self.assertEqual([round(size) for size in sizes.values() if size > 1], [25] * 3)

    def test_plain_cuda(self):
        _, rows = self.profile("--", self.program("heat", folder=REPOSITORY / "examples"), 2)
        sizes = [round(row["buffer_bytes"] / MIB) for row in select(rows, launch=1)]
        self.assertEqual((rows[0]["kernel"], sizes), ("conduct", [16] * 3))

    def test_a_busy_gpu_gets_no_figure(self):
        heat = self.program("heat", folder=REPOSITORY / "examples")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program("hog"), "kernels"], **pipes) as hog:
            hog.stdout.readline()
            words = " ".join(self.l2chase("profile", "--", heat, 2).stderr.split())
        self.assertRegex(words, "no profile: .*another process")

    @needs("torch")
    def test_planted_states_in_a_named_range(self):
        _, rows = self.profile("--range", "planted", "--", sys.executable, "-c", PLANTED)
        self.assert_shares([row for row in rows if "neg" in row["kernel"]], (0, 25, 50, 75, 100))
        self.assertFalse([row for row in rows if "cos" in row["kernel"]])


@needs("torch")
class LibraryTest(ProfileTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.torch = torch = importlib.import_module("torch")
        cls.a, cls.b = (torch.rand(4 * MIB, device="cuda") for _ in range(2))
        cls.large = torch.rand(16 * MIB, device="cuda")

    def test_resident_finds_planted_states_and_leaves_them(self):
        self.a.mul_(1)
        for quarters in range(5):
            l2chase.flush()
            self.a[: quarters * MIB].mul_(1)
            self.assertLess(l2chase.resident(self.b).share, 0.05)
            share, ci95 = l2chase.resident(self.a.__dlpack__())
            self.assertAlmostEqual(share, quarters / 4, delta=0.05)
            self.assertLess(ci95, 0.03)

    def test_bench_tells_the_states_apart_in_any_stream(self):
        self.large.sum()
        with self.torch.cuda.stream(self.torch.cuda.Stream()):
            fits, streams = l2chase.bench(self.a.neg_), l2chase.bench(self.large.sum)
        print(fits, streams)
        self.assertLess(fits.warm_us, 0.95 * fits.cold_us)
        self.assertLess(1.1 * streams.cold_us, streams.dirty_us)

    def test_bench_gives_no_figure_for_what_it_cannot_time(self):
        other = self.torch.cuda.Stream()
        self.assertRaisesRegex(ValueError, "launched nothing", l2chase.bench, lambda: None)
        self.assertRaisesRegex(ValueError, "launched nothing", l2chase.bench, self.a.neg_, other)
        self.assertRaisesRegex(ValueError, "waits", l2chase.bench, lambda: self.a.sum().item())

    def test_a_profile_of_training_has_the_modules_names_and_changes_no_result(self):
        def trainer():
            self.torch.manual_seed(1)
            layers = [self.torch.nn.Linear(1024, 1024, device="cuda") for _ in range(20)]
            model, x = self.torch.nn.Sequential(*layers), self.a[: 64 * 1024].view(64, -1)
            optimizer, calls = self.torch.optim.SGD(model.parameters(), lr=1e-3), []

            def step():
                optimizer.zero_grad()
                model(x).square().mean().backward()
                calls.append(optimizer.step())

            return model, step, calls

        (model, step, calls), (twin, twins_step, _) = trainer(), trainer()
        names = {row["buffer"] for row in l2chase.profile(step, model).rows}
        self.assertLessEqual({f"{layer}.weight" for layer in range(20)}, names)
        for _ in calls:
            twins_step()
        self.assertTrue(all(map(self.torch.equal, model.parameters(), twin.parameters())))

    def test_a_profile_can_follow_one_that_failed_and_takes_a_graph_whole(self):
        def fails(calls=[]):  # noqa: B006
            calls.append(self.a.neg_())
            return 1 / (12 - len(calls))

        self.assertRaises(ZeroDivisionError, l2chase.profile, fails)
        self.assertRaisesRegex(ValueError, "launched nothing", l2chase.profile, lambda: None)
        self.a.add_(self.b)
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            self.a.add_(self.b)
        rows = l2chase.profile(graph.replay, [self.a, self.b]).rows
        found = sorted((row["work"], row["buffer"]) for row in rows)
        self.assertEqual(found, [("graph", "buffers[0]"), ("graph", "buffers[1]")])
