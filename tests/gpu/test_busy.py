"""Beside a process that saturates the GPU, nothing wrong is called right."""

import json
import subprocess
from pathlib import Path

from gpu_support import GpuTest, measured, only, select

SWEEP = ("--ws", "4K:256M", "--steps", "1")


class BusyTest(GpuTest):
    def beside_a_hog(self, *command_lines):
        source = Path(__file__).with_name("hog.cu")
        subprocess.run([self.tool("nvcc"), "-arch=native", source], cwd=self.folder, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.folder / "a.out"], **pipes) as hog:
            self.assertEqual(hog.stdout.readline(), b"busy\n")
            runs = [self.l2chase(*line, "--format", "json", status=None) for line in command_lines]
            self.assertIsNone(hog.poll())
        for run in runs:
            self.assertIn(run.returncode, (0, 5), run.stderr)
            self.assertIn("another process", run.stderr)
        return [json.loads(run.stdout) for run in runs]

    def test_rows_advice_and_answers_are_right_or_flagged(self):
        explain = ("explain", "streams", "streaming", "launches", "bypass")
        sweep, persist, answers = self.beside_a_hog(SWEEP, ("persist", "--ws", "16M"), explain)
        self.assertEqual(len(sweep["rows"]), len(measured(*SWEEP)["rows"]))
        for row in select(sweep["rows"], status="ok"):
            quiet = only(measured(*SWEEP)["rows"], ws_bytes=row["ws_bytes"], mode=row["mode"])
            self.assert_within(row["latency_cycles"], quiet["latency_cycles"], 5, row)
        self.assertEqual({each["verdict"] for each in persist["advice"]}, {"inconclusive"})
        for busy, quiet in zip(answers["answers"], measured(*explain)["answers"]):
            self.assertIn(busy["verdict"], ("inconclusive", quiet["verdict"]), busy)
