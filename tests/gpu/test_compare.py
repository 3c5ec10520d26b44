"""`compare` on reports of a real GPU: repeats are the same, and edited copies are different."""

import itertools
import shutil
import subprocess
import tempfile
from pathlib import Path

from gpu_support import MIB, GpuTest, first_gpu  # isort: skip (it puts e2e/ on the path)

from comparing import (
    DIFFERENT,
    SAME,
    ComparingTest,
    edit_report,
    less_bandwidth,
    not_same,
    scaled,
    slower_sm,
)
from support import BINARY, REPOSITORY, csv_rows

REPORTS = 5  # which make ten pairs
EXPERIMENTS = {"sweep", "map", "load", "hops", "addresses", "handoff", "bandwidth"}


def rows_of(report, name):
    return csv_rows((report / name).read_text(encoding="utf-8"))


class CompareTest(GpuTest, ComparingTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = Path(tempfile.mkdtemp(prefix="l2chase-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.reports = [folder / f"report{number}" for number in range(REPORTS)]
        for report in cls.reports:
            subprocess.run([BINARY, "report", "-o", report], stdout=subprocess.DEVNULL, check=True)

    def test_ten_pairs_of_reports_are_the_same(self):
        for base, new in itertools.combinations(self.reports, 2):
            with self.subTest(f"{base.name} {new.name}"):
                result = self.both_ways(base, new, SAME)
                experiments = {row["experiment"] for row in result["rows"]}
                self.assertLessEqual(EXPERIMENTS, experiments)
        self.assertEqual(self.flagged_files(*self.reports, status=SAME), {})

    def test_another_card_of_the_model_is_no_outlier(self):
        others = [
            report
            for report in (REPOSITORY / "results").glob("*-report")
            if rows_of(report, "sweep.csv")[0]["device"] == first_gpu()["device"]
        ]
        if not others:
            self.skipTest("needs a GPU of a model that results/ has a report of")
        self.assertEqual(self.flagged_files(*self.reports, *others, status=SAME), {})
        self.both_ways(others[0], self.reports[0], SAME)

    def test_edited_copies_are_different(self):
        source, *others = self.reports
        fastest = min(rows_of(source, "map.csv"), key=lambda row: float(row["latency_cycles"]))
        for name, change, cells in (
            (
                "load.csv",
                less_bandwidth(0.85),
                {"level": "DRAM", "traffic": "read", "statistic": "peak"},
            ),
            (
                "map.csv",
                slower_sm(fastest["sm"], 1.3),
                {"statistic": "slowest", "sm": int(fastest["sm"])},
            ),
            (
                "sweep.csv",
                lambda row: MIB <= int(row["ws_bytes"]) <= 2 * MIB and scaled(row, 1.12),
                {"from_bytes": MIB, "to_bytes": 2 * MIB},
            ),
        ):
            with self.subTest(name):
                copy = edit_report(source, self.folder / "copy", name, change).name
                result = self.both_ways(others[0], copy, DIFFERENT)
                self.assertIn(tuple(cells.values()), not_same(result, *cells))
                flagged = self.flagged_files(*others, copy, status=DIFFERENT)
                self.assertEqual(flagged, {copy: "different"})

    def test_the_memory_clock_and_the_ecc_state_are_those_of_nvidia_smi(self):
        query = "--query-gpu=clocks.max.memory,ecc.mode.current", "--format=csv,noheader,nounits"
        command = [self.tool("nvidia-smi"), f"--id={first_gpu()['uuid']}", *query]
        mhz, ecc = subprocess.check_output(command, text=True).strip().split(", ")
        for name in ("sweep.csv", "map.csv", "load.csv"):
            row = rows_of(self.reports[0], name)[-1]
            self.assertAlmostEqual(float(row["memory_clock_mhz"]), float(mhz), delta=1)
            self.assertEqual(row["ecc"], "on" if ecc == "Enabled" else "off")
