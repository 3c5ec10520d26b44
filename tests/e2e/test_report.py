"""`l2chase report` on the CPU, with real gnuplot."""

import shutil
from html.parser import HTMLParser
from urllib.parse import unquote

import synthetic
from pictures import NO_GNUPLOT, needs_gnuplot, texts
from support import ProgramTest

GPU_SECTIONS = ["hist", "map", "geometry", "load", "explain"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.words = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if source := dict(attrs).get("src"):
            kind, _, svg = source.partition(",")
            assert kind == "data:image/svg+xml", source
            self.pictures.append(texts(unquote(svg).encode()))

    def handle_data(self, data):
        self.words.append(data)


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
    def test_data_now_and_the_page_later(self):
        first = self.folder / "it's <a> `report`"
        arguments = ["report", "-o", first, "--device", "cpu", "--seed", "41"]
        done = self.l2chase(*arguments, env=NO_GNUPLOT, status=None)
        self.assertIn(done.returncode, (0, 5), done.stderr)  # a shared CPU may be disturbed
        self.assertIn("l2chase report --from", done.stderr)
        self.assertEqual({row["seed"] for row in self.file_rows(first / "sweep.csv")}, {"41"})
        self.assertFalse((first / "index.html").exists())

        shutil.move(str(first), self.folder / "moved")
        self.assert_refused(["report", "--from", "moved"], "gnuplot", status=1, env=NO_GNUPLOT)
        self.l2chase("report", "--from", "moved")
        page = Page(self.folder / "moved" / "index.html")
        self.assertEqual(len(page.pictures), 1)
        self.assertIn("Latency (ns)", page.pictures[0])
        self.assertIn("L1", page.words)
        for name in ["shared", *GPU_SECTIONS]:
            self.assertIn(f"Skipped {name}: ", "".join(page.words))

        self.l2chase("report", "-o", "moved", "--device", "cpu", status=None)
        self.assertNotIn("41", {row["seed"] for row in self.file_rows("moved/sweep.csv")})
        self.assertEqual(
            sorted(path.name for path in (self.folder / "moved").iterdir()),
            ["index.html", "report.txt", "sweep.csv", "sweep.json", "sweep.svg"],
        )

    def write_report(self, device):
        lines = ["l2chase report 1", f"title\t{device}", "run_id\tr1"]
        for kind in ["sweep", *GPU_SECTIONS]:
            synthetic.write(self.folder / f"{kind}.csv", kind, device=device)
            lines += [f"section\t{kind}\tmeasured", f"paragraph\t{device}"]
        (self.folder / "report.txt").write_text("\n".join([*lines, "end"]))

    def test_every_section_is_drawn_and_names_stay_text(self):
        device = "Synthetic <script>alert(1)</script> & 100%41#"
        self.write_report(device)
        self.l2chase("report", "--from", ".")
        page = Page(self.folder / "index.html")
        self.assertNotIn("script", page.tags)
        self.assertEqual(page.words.count(device), 8)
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
