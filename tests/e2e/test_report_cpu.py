"""`l2chase report` on the CPU, with real gnuplot."""

import json
import shutil

from pictures import NO_GNUPLOT, needs_gnuplot
from reports import GPU_SECTIONS, Page
from support import ProgramTest


@needs_gnuplot
class Measured(ProgramTest):
    def test_data_now_and_the_page_later(self):
        first = self.folder / "it's <a> `report`"
        arguments = ["report", "-o", first, "--device", "cpu", "--seed", "41"]
        done = self.l2chase(*arguments, env=NO_GNUPLOT, status=None)
        self.assertIn(done.returncode, (0, 5), done.stderr)  # a shared CPU may be disturbed
        self.assertIn("l2chase report --from", done.stderr)
        self.assertEqual({row["seed"] for row in self.file_rows(first / "sweep.csv")}, {"41"})
        self.assertFalse((first / "index.html").exists())
        summary = (first / "summary.json").read_text("utf-8")

        shutil.move(str(first), self.folder / "moved")
        self.assert_refused(["report", "--from", "moved"], "gnuplot", status=1, env=NO_GNUPLOT)
        self.l2chase("report", "--from", "moved")
        page = Page(self.folder / "moved" / "index.html")
        self.assertEqual(len(page.pictures), 1)
        self.assertIn("Latency (ns)", page.pictures[0])
        self.assertEqual((self.folder / "moved" / "summary.json").read_text("utf-8"), summary)
        self.assertTrue("L1" in page.top or json.loads(summary)["sections"]["sweep"] == "disturbed")
        for name in ["shared", *GPU_SECTIONS]:
            self.assertIn(f"Skipped {name}: ", "".join(page.words))

        self.l2chase("report", "-o", "moved", "--device", "cpu", status=None)
        self.assertNotIn("41", {row["seed"] for row in self.file_rows("moved/sweep.csv")})
        self.assertEqual(
            sorted(path.name for path in (self.folder / "moved").iterdir()),
            ["index.html", "report.txt", "summary.json", "sweep.csv", "sweep.json", "sweep.svg"],
        )
