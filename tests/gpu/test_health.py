"""`check`, the link to the host and Python's curves, on a GPU that is known to be sound."""

import statistics
import subprocess
import sys
import time

from gpu_support import MIB, GpuTest, HopperTest, level_cycles, measured, only
from support import REPOSITORY, csv_rows

sys.path.insert(0, str(REPOSITORY / "python"))
import l2chase


class HealthTest(GpuTest):
    def test_twenty_checks_of_twenty_are_healthy(self):
        seconds, values = [], {}
        for _ in range(20):
            start = time.monotonic()
            done = self.l2chase("check", status=None)
            seconds.append(round(time.monotonic() - start, 2))
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            for row in csv_rows(done.stdout):
                values.setdefault((row["check"], row["verdict"]), []).append(row["value"])
        print("seconds:", sorted(seconds))
        for line, found in values.items():
            print(*line, len(found), "times, from", min(found), "to", max(found))

    def test_it_is_no_worse_than_its_own_baseline(self):
        self.l2chase("check", "-o", "base.csv")
        rows = self.rows("check", "--baseline", "base.csv")
        self.assertEqual([row["verdict"] for row in rows if row["basis"] == "baseline"], ["ok"] * 5)

    def test_beside_another_process_it_cannot_tell(self):
        for kind in ("kernels", "upload", "download"):
            with self.beside(kind):
                start = time.monotonic()
                self.l2chase("check", status=5)
                print(f"beside {kind}: {time.monotonic() - start:.2f} s")

    def test_straight_after_a_job_that_freed_most_of_the_memory(self):
        subprocess.run([self.program("hog"), "free"], check=True)
        self.l2chase("check")

    def test_the_link_agrees_with_plain_timed_copies(self):
        ours, plain = [], []
        for _ in range(7):  # in turn, since a shared host's link varies
            rows = self.rows("bandwidth", "--memory", "host", "--ws", "256M")
            ours.append([float(row["bandwidth_gb_s"]) for row in rows])
            output = subprocess.check_output([self.program("plain_copies"), str(256 * MIB)])
            plain.append([float(word) for word in output.split()])
        print("l2chase:", ours, "plain:", plain)
        for row, own, other in zip(rows, zip(*ours), zip(*plain)):
            self.assert_within(statistics.median(own), statistics.median(other), 3, row["traffic"])


class NotebookTest(HopperTest):
    def test_pythons_levels_are_those_of_the_command(self):
        levels = l2chase.levels(l2chase.sweep(device=0, ws="4K:256M", mode="cg"))
        print([(level["level"], level["latency_cycles"]) for level in levels])
        for name in ("L2", "DRAM"):
            self.assert_within(only(levels, level=name)["latency_cycles"], level_cycles(name), 2)
        self.assertEqual({row["throttle"] for row in measured()["rows"]}, {None})
