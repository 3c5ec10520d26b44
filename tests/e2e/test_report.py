"""The pages that `l2chase report` draws, with real gnuplot."""

import json
import shutil
import signal
from xml.etree import ElementTree

import synthetic
from pictures import needs_gnuplot
from reports import GPU_SECTIONS, Page, ReportTest
from support import RECORDINGS, ProgramTest


class Refusals(ProgramTest):
    def test_wrong_usage(self):
        self.assert_refused(["report"], "-o DIR", "--from DIR")
        self.assert_refused(["report", "-o", "a", "--from", "b"], "one folder")
        self.assert_refused(["report", "--from", "a", "--device", "cpu"], "--device")
        self.assert_refused(["report", "-o", "a", "--device", "cpu", "--sm", "1"], "--sm")
        self.assert_refused(["report", "-o", "a", "--device", "all"], "one device")
        self.assertEqual(self.files(), [])

    def test_folders_that_will_not_do(self):
        (self.folder / "file").touch()
        self.assert_refused(["report", "--from", "."], "report.txt", status=1)
        for folder in ("no/such", "file"):
            self.assert_refused(["report", "-o", folder, "--device", "cpu"], folder, status=1)


@needs_gnuplot
class Pages(ProgramTest):
    def write_report(self, device):
        lines = ["l2chase report 1", f"title\t{device}", "run_id\tr1"]
        for kind in ["sweep", *GPU_SECTIONS]:
            synthetic.write(self.folder / f"{kind}.csv", kind, device=device)
            lines += [f"section\t{kind}\tmeasured", f"paragraph\t{device}"]
        (self.folder / "report.txt").write_text("\n".join([*lines, "end"]))

    def test_a_signal_stops_all_plots_that_are_being_drawn(self):
        self.write_report(synthetic.DEVICE)
        slow = self.folder / "bin" / "gnuplot"
        slow.parent.mkdir()
        slow.write_text(f"#!/bin/sh\nkill -TERM $PPID\nexec {shutil.which('sleep')} 1000\n")
        slow.chmod(0o755)
        before = self.files()
        env = {"PATH": str(slow.parent), "TMPDIR": str(self.folder)}
        self.l2chase("report", "--from", ".", env=env, status=128 + signal.SIGTERM)
        self.assertEqual(set(self.files()) - set(before), {"summary.json"})

    def test_every_section_is_drawn_and_names_stay_text(self):
        device = "Synthetic <script>alert(1)</script> & 100%41#"
        self.write_report(device)
        self.l2chase("report", "--from", ".")
        page = Page(self.folder / "index.html")
        self.assertNotIn("script", page.tags)
        self.assertEqual(page.words.count(device), 8)
        self.assertEqual(
            json.loads((self.folder / "summary.json").read_text())["device"]["name"], device
        )
        self.assertEqual([device in "".join(shown) for shown in page.pictures], [True] * 6)

    def test_a_section_with_nothing_to_draw_costs_only_its_picture(self):
        self.write_report(synthetic.DEVICE)
        synthetic.write(self.folder / "map.csv", "map", status="disturbed")
        self.assertIn("no plot of map", self.l2chase("report", "--from", ".").stderr)
        page = Page(self.folder / "index.html")
        self.assertEqual(len(page.pictures), 5)
        self.assertIn("No plot: every row is disturbed", "".join(page.words))

    def test_rows_of_another_run_are_not_mixed_in(self):
        self.write_report(synthetic.DEVICE)
        (self.folder / "index.html").write_text("earlier")
        synthetic.write(self.folder / "load.csv", "load", run_id="r2")
        self.assert_refused(["report", "--from", "."], "load.csv", "another run", status=1)
        self.assertEqual((self.folder / "index.html").read_text(), "earlier")


@needs_gnuplot
class Layout(ReportTest):
    def draw(self, *options):
        done = self.l2chase("report", "--from", ".", *options)
        return Page(self.folder / "index.html"), done.stderr

    def test_the_first_screen_has_the_card_the_hierarchy_and_the_findings(self):
        for row in self.recorded["sweep"]:
            row.update(clock_mhz=1410, memory_clock_mhz=2619, ecc="on")
        summary = self.summary()
        page, _ = self.draw()
        top = " ".join(page.top)
        for words in (
            "H100",
            "driver 580.",
            "SM clock 1410 MHz",
            "memory clock 2619 MHz",
            "ECC on",
        ):
            self.assertIn(words, top)
        for words in ("L2-mixed", "24 MiB", "50 MiB reported", "682 cycles", *summary["findings"]):
            self.assertIn(words, page.top)
        self.assertIn(f"{summary['figures']['l2_read_gb_s']['value']:.0f}", page.top)
        self.assertEqual(summary["device"]["ecc"], "on")
        self.assertEqual(summary["figures"]["memory_clock_mhz"]["value"], 2619)

    def test_a_recorded_report_shows_its_answers_and_folds_their_evidence(self):
        recorded = RECORDINGS / "report"
        shutil.copytree(recorded, self.folder, dirs_exist_ok=True)
        page, _ = self.draw()
        self.assertNotIn("##", "".join(page.words))
        self.assertEqual(page.unfolded_tables, 3)  # the hierarchy, other memories, and other hops
        lines = [
            line.split("\t") for line in (recorded / "report.txt").read_text("utf-8").split("\n")
        ]
        questions = [line[1] for line in lines if line[0] == "paragraph" and line[1].endswith("?")]
        self.assertGreater(len(questions), 30)
        self.assertEqual(set(questions) - set(page.unfolded), set())
        for evidence in (line[1].strip() for line in lines if line[0] == "verbatim"):
            self.assertIn(evidence, "".join(page.words))
            self.assertNotIn(evidence, "".join(page.unfolded))

    def test_a_flush_is_advised_only_if_it_was_tried_on_written_data(self):
        shutil.copytree(RECORDINGS / "report", self.folder, dirs_exist_ok=True)
        self.assertNotIn("For a cold", " ".join(self.draw()[0].top))
        path = self.folder / "explain.csv"
        rows = path.read_text("utf-8").replace(",size,50 MiB (1 x", ",size-written,200 MiB (4 x")
        path.write_text(rows, "utf-8")
        self.assertIn("first read 200 MiB (4 x L2)", " ".join(self.draw()[0].top))

    def test_a_disturbed_sweep_shows_no_level_above_the_fold(self):
        for row in self.recorded["sweep"][::3]:
            row["status"] = "disturbed"
        self.summary()
        page, errors = self.draw()
        self.assertIn("the levels are left out", errors)
        self.assertIn("the levels are left out", " ".join(page.top))
        self.assertNotRegex(" ".join(page.unfolded), r"\bL1 \d|\b68\d cycles")
        self.assertIn("DRAM 682", page.pictures[0])

    def test_a_plot_is_not_put_under_a_question_that_it_did_not_ask(self):
        self.summary()
        page, _ = self.draw()
        for words in (page.unfolded, page.pictures[-2]):
            self.assertIn("reads of a third of L2 while nothing is pinned", " ".join(words))

    def test_plot_size_sets_the_files_and_a_tall_plot_keeps_the_width(self):
        self.summary()
        _, errors = self.draw("--plot-size", "4x4in")
        roots = [ElementTree.parse(self.folder / f"{n}.svg").getroot() for n in ("map", "geometry")]
        self.assertEqual([root.get("width") for root in roots], ["384", "384"])
        self.assertEqual([root.get("height") == "384" for root in roots], [True, False])
        self.assertIn("geometry needs more height", errors)
        self.assertNotIn("map needs", errors)

    def test_a_summary_of_the_user_is_left_alone(self):
        self.summary()
        (self.folder / "summary.json").write_text('{"mine": 1}')
        self.assertIn("left alone", self.draw()[1])
        self.assertEqual(json.loads((self.folder / "summary.json").read_text()), {"mine": 1})
