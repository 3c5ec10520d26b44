"""bench/against_exact.py, on a model of the command that has two sizes on a plateau and an edge."""

import contextlib
import importlib.util
import io
import unittest
from pathlib import Path
from unittest import mock

PATH = Path(__file__).resolve().parents[2] / "bench" / "against_exact.py"
SPEC = importlib.util.spec_from_file_location("against_exact", PATH)
bench = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(bench)

LEVEL = {"mode": "cg", "fits_bytes": 4096, "latency_cycles": 300}
ROW = {"mode": "cg", "status": "ok", "latency_cycles": 300, "clock_mhz": 1980, "l2_bytes": 4096}
LEFT_OUT = "rows left out: a run was disturbed, or the SM clock changed"


def run(changed_sizes=(1024,), **changes):
    """The status and the output, if those rows of --exact have the changes."""

    def sweep(_, *words):
        rows = [{**ROW, "device": "model", "ws_bytes": size} for size in (1024, 2048, 4096)]
        for row in rows:
            if "--exact" in words and row["ws_bytes"] in changed_sizes:
                row.update(changes)
        return {"rows": rows, "levels": [LEVEL]}

    output = io.StringIO()
    arguments = mock.patch("sys.argv", ["bench", "l2chase"])
    with mock.patch.object(bench, "sweep", sweep), arguments, contextlib.redirect_stdout(output):
        return bench.main(), output.getvalue()


class AgainstExactTest(unittest.TestCase):
    def test_a_small_step_of_the_clock_is_compared(self):
        status, output = run(clock_mhz=1973, latency_cycles=299.5)
        self.assertEqual(status, 0)
        self.assertIn("plateaus: 2 rows", output)

    def test_a_gap_at_the_same_clock_is_a_miss(self):
        status, output = run(latency_cycles=302)
        self.assertEqual(status, 1)
        self.assertIn("cg: -0.66% from 302.0 cycles", output)

    def test_another_clock_or_a_disturbed_run_is_left_out_and_fails(self):
        for changes in (
            {"clock_mhz": 1995, "latency_cycles": 302},
            {"clock_mhz": None, "latency_cycles": None, "status": "disturbed"},
        ):
            status, output = run(**changes)
            self.assertEqual(status, 1)
            self.assertIn(f"1 {LEFT_OUT}", output)
            self.assertIn("plateaus: 1 rows, median +0.00%", output)

    def test_every_row_left_out(self):
        status, output = run((1024, 2048, 4096), clock_mhz=1995)
        self.assertEqual(status, 1)
        self.assertIn(f"3 {LEFT_OUT}", output)
        self.assertIn("plateaus: no rows", output)
