"""Recordings whose keywords have been put into the other letter case."""

import csv
import shutil

from pictures import needs_gnuplot
from support import RECORDINGS, REPOSITORY, ProgramTest, csv_rows

KEYWORDS = """basis experiment layout memory mode other_memory property quantity question
    recording_verdict role series statistic status steps strategy topic traffic unit work""".split()
# These hold phrases and CUDA's names too, which are only shown.
AMONG_PHRASES = {
    "level": {"L1", "L2", "DRAM"},
    "verdict": {"rule", "same", "inconclusive", "pin", "stream"},
    "case": {"as found", "the largest", "map", "staircase", "reads", "writes", "copies"},
}


def swap_case(path):
    rows = csv_rows(path.read_text("utf-8"))
    for row in rows:
        for name, text in row.items():
            if name in KEYWORDS or text in AMONG_PHRASES.get(name, ()):
                row[name] = text.swapcase()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@needs_gnuplot
class LetterCase(ProgramTest):
    def test_a_plot_is_the_same(self):
        paths = [RECORDINGS / name for name in ("compare.csv", "levels.csv", "tune.csv")]
        paths += [RECORDINGS / "report/explain.csv", REPOSITORY / "results/h200-profile.csv"]
        for path in paths:
            with self.subTest(path.name):
                shutil.copy(path, self.folder / "a.csv")
                self.l2chase("plot", "a.csv", "-o", "a.svg")
                swap_case(self.folder / "a.csv")
                self.l2chase("plot", "a.csv", "-o", "b.svg")
                self.assert_same("a.svg", "b.svg")

    def test_a_report_has_the_same_figures_and_page(self):
        for name in ("a", "b"):
            shutil.copytree(RECORDINGS / "report", self.folder / name)
        for path in self.folder.glob("b/*.csv"):
            swap_case(path)
        for name in ("a", "b"):
            self.l2chase("report", "--from", name)
        for name in ("summary.json", "index.html"):
            self.assert_same(f"a/{name}", f"b/{name}")

    def test_names_keep_their_capitals(self):
        self.l2chase("plot", RECORDINGS / "report/explain.csv", "-o", "a.svg")
        self.assertIn("Persisting", (self.folder / "a.svg").read_text("utf-8"))
        text = (REPOSITORY / "results/h200-profile.csv").read_text("utf-8")
        (self.folder / "a.csv").write_text(text.replace("loop_multiply_fusion_3", "Map"), "utf-8")
        self.l2chase("plot", "a.csv", "-o", "a.svg")
        self.assertIn(">Map<", (self.folder / "a.svg").read_text("utf-8"))

    def assert_same(self, *names):
        first, second = ((self.folder / name).read_text("utf-8").splitlines() for name in names)
        for expected, found in zip(first, second):
            self.assertEqual(found[:2000], expected[:2000], names)
        self.assertTrue(first == second, names)
