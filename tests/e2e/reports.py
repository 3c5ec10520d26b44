"""What the tests of reports share: reading a page, and a report made of released recordings."""

import json
from html.parser import HTMLParser
from urllib.parse import unquote

import synthetic
from pictures import NO_GNUPLOT, texts
from support import REPOSITORY, ProgramTest, csv_rows

RECORDINGS = REPOSITORY / "tests" / "releases" / "1.0"
SECTIONS = ["sweep", "hist", "map", "load", "explain", "geometry"]

GPU_SECTIONS = ["hist", "map", "geometry", "load", "explain"]


class Page(HTMLParser):
    """`words` is all the text, `top` that of the first screen, and `unfolded` all that shows
    before anything is opened, pictures included."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.words, self.top, self.unfolded = set(), [], [], [], []
        self.unfolded_tables = 0
        self.inside = {"header": False, "details": False, "summary": False}
        self.feed(path.read_text(encoding="utf-8"))

    def shows(self):
        return not self.inside["details"] or self.inside["summary"]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.inside[tag] = "open" not in dict(attrs)
        self.unfolded_tables += tag == "table" and self.shows()
        if source := dict(attrs).get("src"):
            kind, _, svg = source.partition(",")
            assert kind == "data:image/svg+xml", source
            self.pictures.append(texts(unquote(svg).encode()))
            self.unfolded += self.pictures[-1] if self.shows() else []

    def handle_endtag(self, tag):
        self.inside[tag] = False

    def handle_data(self, data):
        self.words.append(data)
        self.top += [data] if self.inside["header"] else []
        self.unfolded += [data.strip()] if self.shows() else []


class ReportTest(ProgramTest):
    """A test changes `recorded`, the rows of an H100, and `text`, the lines of each section."""

    def setUp(self):
        super().setUp()
        self.recorded = {
            name: csv_rows((RECORDINGS / f"{name}.csv").read_text("utf-8")) for name in SECTIONS
        }
        self.text = {}
        self.format = 1

    def summary(self):
        """Writes the folder, and returns its summary.json, which needs no gnuplot."""
        lines = [f"l2chase report {self.format}", "title\tAn H100", "run_id\tr1"]
        for name, rows in self.recorded.items():
            synthetic.write(self.folder / f"{name}.csv", name, rows, run_id="r1")
            lines += [f"section\t{name}\tmeasured", *self.text.get(name, [])]
        (self.folder / "report.txt").write_text("\n".join([*lines, "end"]))
        self.assert_refused(["report", "--from", "."], "gnuplot", status=1, env=NO_GNUPLOT)
        return json.loads((self.folder / "summary.json").read_text("utf-8"))

    def where(self, section, **cells):
        rows = [row for row in self.recorded[section] if cells.items() <= row.items()]
        self.assertTrue(rows, cells)
        return rows
