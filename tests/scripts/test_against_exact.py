"""bench/against_exact.py, on a model of the command that has two levels and a steep edge."""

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

EDGE_BYTES = 2**20
GRID = [2**power for power in range(12, 25)]


def run(shift=lambda seed: 1, slower=lambda seed: 1, **changes):
    """The status and the output, if --exact has its edge and latency scaled, and those changes."""

    def sweep(_, *words):
        seed, is_exact = words[-1], "--exact" in words
        sizes = map(int, words[words.index("--ws") + 1].split(",")) if is_exact else GRID
        rows = []
        for size in sizes:
            past = size / (EDGE_BYTES * (shift(seed) if is_exact else 1)) - 1
            cycles = min(max(450 + 2500 * past, 300), 600) * (slower(seed) if is_exact else 1)
            row = {"device": "model", "mode": "cg", "stride_bytes": 128, "ws_bytes": size}
            row.update(status="ok", clock_mhz=1980, latency_cycles=cycles)
            rows.append({**row, **(changes if is_exact else {})})
        names = ("mode", "level", "latency_cycles", "fits_bytes", "halfway_bytes")
        levels = (("cg", "L2", 300, 0.94 * EDGE_BYTES, EDGE_BYTES), ("cg", "DRAM", 600, None, None))
        return {"rows": rows, "levels": [dict(zip(names, level)) for level in levels]}

    output = io.StringIO()
    arguments = mock.patch("sys.argv", ["bench", "l2chase"])
    with mock.patch.object(bench, "sweep", sweep), arguments, contextlib.redirect_stdout(output):
        return bench.main(), " ".join(output.getvalue().split())


class AgainstExactTest(unittest.TestCase):
    def assert_run(self, exit_status, words, **model):
        found, output = run(**model)
        self.assertIn(words, output)
        self.assertEqual(found, exit_status, output)

    def test_an_edge_is_judged_by_its_size_though_its_latency_is_a_tenth_off(self):
        self.assert_run(0, "half-way size +2.04%", shift=lambda _: 0.98)
        self.assert_run(1, "half-way size +4.17% (limit 3.0%, MISSED)", shift=lambda _: 0.96)
        self.assert_run(1, "half-way size -3.85% (limit 3.0%, MISSED)", shift=lambda _: 1.04)

    def test_an_edge_beyond_the_sizes_that_were_tried_is_a_miss(self):
        for factor in (0.9, 1.1):
            self.assert_run(1, "(limit 3.0%, MISSED)", shift=lambda _, factor=factor: factor)

    def test_a_plateau_is_held_to_half_a_percent(self):
        self.assert_run(0, "DRAM plateau -0.40%", slower=lambda _: 1.004)
        self.assert_run(1, "DRAM plateau -0.60% (limit 0.5%, MISSED)", slower=lambda _: 1.006)

    def test_the_median_of_three_decides_and_not_the_best(self):
        for odd, status in (({1}, 0), ({1, 2}, 1)):
            self.assertEqual(run(shift=lambda seed, odd=odd: 0.9 if seed in odd else 1)[0], status)
            self.assertEqual(run(slower=lambda seed, odd=odd: 1 + 0.01 * (seed in odd))[0], status)

    def test_another_clock_or_a_disturbed_run_is_not_compared_and_fails(self):
        self.assert_run(0, "L2 plateau +0.00%", clock_mhz=1973)
        self.assert_run(1, "L2 plateau not measured", clock_mhz=1995)
        self.assert_run(1, "half-way size not measured", status="disturbed", latency_cycles=None)
