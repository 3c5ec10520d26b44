"""Beside another process, nothing wrong is called right, and a quiet GPU is not called busy."""

import json
import subprocess

from gpu_support import MIB, GpuTest, first_gpu, measured, only, select

EXPLAIN = ("explain", "streams", "streaming", "launches", "bypass")


def sweep():
    """Sizes on every level and close to L2's edges, but not on them: there a row moves with the
    pages that an allocation gets."""
    l2_bytes = int(first_gpu()["l2_bytes"])
    shares = (0.1, 0.3, 0.4, 0.44, 0.7, 0.8, 0.9, 0.95, 1.3, 2, 4)
    return "--ws", ",".join(["4K", "64K", "1M", *(str(int(l2_bytes * share)) for share in shares)])


class BusyTest(GpuTest):
    def result(self, *line, cause=""):
        run = self.l2chase(*line, "--format", "json", status=None)
        self.assertIn(run.returncode, (0, 5), run.stderr)
        self.assertIn(cause, run.stderr)
        return json.loads(run.stdout)

    def right_rows(self, cause=""):
        rows, quiet_rows = self.result(*sweep(), cause=cause)["rows"], measured(*sweep())["rows"]
        self.assertEqual(len(rows), len(quiet_rows))
        for row in select(rows, status="ok"):
            quiet = only(quiet_rows, ws_bytes=row["ws_bytes"], mode=row["mode"])
            self.assert_within(row["latency_cycles"], quiet["latency_cycles"], 5, row)
        print(f"{len(select(rows, status='ok'))} of {len(rows)} rows are ok")
        return rows

    def assert_most_rows_are_ok_and_right(self):
        """Passing traffic is waited out, even for sizes at which it evicts lines."""
        large = [row for row in self.right_rows() if row["ws_bytes"] > row["l2_bytes"] / 4]
        self.assertGreater(len(select(large, status="ok")), len(large) / 2)

    def assert_no_wrong_advice_or_answer(self, cause):
        advice = self.result("persist", "--ws", "16M", cause=cause)["advice"]
        self.assertEqual({each["verdict"] for each in advice}, {"inconclusive"})
        answers = self.result(*EXPLAIN, cause=cause)["answers"]
        for busy, quiet in zip(answers, measured(*EXPLAIN)["answers"]):
            self.assertIn(busy["verdict"], ("inconclusive", quiet["verdict"]), busy)

    def setUp(self):
        super().setUp()
        measured(*sweep())
        measured(*EXPLAIN)

    def test_kernels(self):
        with self.beside("kernels"):
            self.right_rows("another process")
            self.assert_no_wrong_advice_or_answer("another process")

    def test_uploads_leave_the_small_rows(self):
        with self.beside("upload"):
            rows = self.right_rows("outside traffic")
            self.assert_no_wrong_advice_or_answer("outside traffic")
            for command in ("hist", "load"):
                self.result(command, "--ws", "256M", cause="outside traffic")
        self.assertEqual({row["status"] for row in rows if row["ws_bytes"] <= MIB}, {"ok"})

    def test_downloads(self):
        with self.beside("download"):
            self.right_rows("outside traffic")

    def test_bursts(self):
        with self.beside("bursts"):
            for _ in range(4):
                self.assert_most_rows_are_ok_and_right()

    def test_straight_after_a_job_that_freed_most_of_the_memory(self):
        subprocess.run([self.program("hog"), "free"], check=True)
        self.assert_most_rows_are_ok_and_right()

    def test_twenty_quiet_sweeps_have_no_disturbed_row(self):
        for seed in range(1, 21):
            self.assertEqual(select(measured("--seed", seed)["rows"], status="disturbed"), [])
