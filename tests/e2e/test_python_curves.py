"""l2chase.sweep and l2chase.levels, on the CPU and on recordings."""

import math
import shutil
import sys
import warnings

from support import RECORDINGS, REPOSITORY, ProgramTest

sys.path.insert(0, str(REPOSITORY / "python"))
import l2chase

REPORT = RECORDINGS / "report"


def found(rows):
    return [(row["mode"], row["level"], float(row["latency_cycles"])) for row in rows]


class CurvesTest(ProgramTest):
    def setUp(self):
        super().setUp()
        warnings.simplefilter("ignore", RuntimeWarning)  # a busy CPU's rows are noisy

    def test_a_sweep_has_the_columns_of_the_csv_and_takes_its_options(self):
        rows = l2chase.sweep("cpu", "4K:16K", steps=1, precision=50, exact=False, seed=7)
        self.assertEqual([row["ws_bytes"] for row in rows], [4096, 8192, 16384])
        self.assertEqual(list(rows[0]), list(self.rows("-d", "cpu", "--ws", "4K")[0]))
        self.assertEqual((rows[0]["seed"], rows[0]["latency_cycles"]), (7, None))
        self.assertGreater(rows[0]["latency_ns"], 0)

    def test_lists_and_flags(self):
        rows = l2chase.sweep(device="cpu", ws=[4096, "8K"], mode=("plain",), exact=True)
        self.assertEqual([row["ws_bytes"] for row in rows], [4096, 8192])
        self.assertEqual(rows[0]["method"], "exact")

    def test_warnings_are_pythons(self):
        with self.assertWarnsRegex(RuntimeWarning, "share"):
            l2chase.sweep("cpu", "4K", stride=8)

    def test_mistakes_are_exceptions_that_name_them(self):
        for options, words in (({"ws": "4Q"}, "4Q"), ({"mode": "cg"}, "cg"), ({"stp": 1}, "stp")):
            with self.assertRaisesRegex(ValueError, words):
                l2chase.sweep("cpu", **options)
        with self.assertRaisesRegex(TypeError, "output"):
            l2chase.sweep("cpu", output="x.csv")
        with self.assertRaises(l2chase.Error) as caught:
            l2chase.sweep(device=999)
        self.assertEqual(caught.exception.status, 3)
        for rows in ([], ["ws_bytes"]):
            with self.assertRaisesRegex(ValueError, "list of dicts"):
                l2chase.levels(rows)
        with self.assertRaisesRegex(l2chase.Error, "sweep.csv"):
            l2chase.levels(self.folder)

    def test_rows_a_file_and_a_folder_give_the_levels_of_the_command(self):
        expected = found(self.rows("levels", REPORT / "sweep.csv"))
        self.assertIn("DRAM", [level for _, level, _ in expected])
        rows = self.file_rows(REPORT / "sweep.csv")
        as_pandas = [{name: cell or math.nan for name, cell in row.items()} for row in rows]
        for source in (rows, iter(as_pandas), REPORT, str(REPORT / "sweep.csv")):
            self.assertEqual(found(l2chase.levels(source)), expected)
        self.assertEqual(found(self.rows("levels", REPORT)), expected)

    def test_levels_does_not_write_over_the_report_that_it_reads(self):
        shutil.copytree(REPORT, self.folder / "report")
        self.assert_refused(["levels", "report", "-o", "report/sweep.csv"], "would replace")
