"""Every column and JSON key of an earlier release's `tune` is still written."""

import re
from pathlib import Path

from tuned import SOLVER, TuneTest

RELEASES = Path(__file__).resolve().parents[1] / "releases"


class ReleaseTest(TuneTest):
    def test_no_name_has_gone(self):
        self.tune(f"{SOLVER} run:5", "-o", "tried.json")
        written = set(re.findall(r'"(\w+)":', (self.folder / "tried.json").read_text("utf-8")))
        lists = [path.read_text("utf-8") for path in RELEASES.glob("*/tune-names.txt")]
        released = set(" ".join(lists).split())
        self.assertIn("step_change_pct", released)
        self.assertEqual(released - written, set())
