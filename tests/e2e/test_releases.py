"""Recordings of earlier releases still open, and documented command lines are still accepted."""

import json
import re
import shlex
import shutil
import unittest

from pictures import marks
from support import REPOSITORY, ProgramTest, csv_rows

RELEASES = sorted(path.parent for path in REPOSITORY.glob("tests/releases/*/commands.txt"))
# Shown as a table, as an image, and in part. unit/results/test_releases.c checks their cells.
WITHOUT_A_MARK_PER_ROW = ("hops", "handoff", "addresses")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def documented_lines():
    """Lines of code blocks only, since a sentence may start with the program's name too."""
    pages = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    code = [*re.findall(r"^    (.*)", text, re.M), *text.split("```")[1::2]]
    return re.findall(r"^(?:build/)?(l2chase(?: .*)?)$", "\n".join(code), re.M)


def read_rows(path):
    return csv_rows(path.read_text(encoding="utf-8"))


@unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
class ReleaseTest(ProgramTest):
    def test_every_recording_is_drawn(self):
        for path in (path for release in RELEASES for path in release.glob("*.csv")):
            with self.subTest(path):
                if path.stem == "devices":
                    self.assert_refused(["plot", path, "-o", "out.svg"], "no picture")
                    continue
                lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
                (self.folder / "part.csv").write_text("".join(lines[: 1 + len(lines) // 3]))
                whole, part = (self.marks_of(each) for each in (path, "part.csv"))
                self.assertGreaterEqual(whole - part, len(lines) / 6, "rows left no mark")

    def marks_of(self, recording):
        self.l2chase("plot", recording, "-o", "out.svg")
        return marks((self.folder / "out.svg").read_text(encoding="utf-8"))

    def test_a_sweep_still_has_its_levels(self):
        for release in RELEASES:
            then, now = (
                read_rows(release / "levels.csv"),
                self.rows("levels", release / "sweep.csv"),
            )
            self.assertEqual([row["level"] for row in now], [row["level"] for row in then])
            for old, new in zip(then, now):
                cycles = float(old["latency_cycles"])
                self.assertAlmostEqual(float(new["latency_cycles"]), cycles, delta=cycles / 100)

    def test_a_report_is_still_drawn(self):
        for release in RELEASES:
            shutil.copytree(release / "report", self.folder / release.name)
            self.l2chase("report", "--from", release.name)
            page = (self.folder / release.name / "index.html").read_text("utf-8")
            self.assertRegex(page, r">L2</td>")
            summary = json.loads((self.folder / release.name / "summary.json").read_text("utf-8"))
            self.assertGreater(summary["figures"]["l2_latency_ns"]["value"], 0)
            for earlier in (release / "report").glob("summary.json"):
                self.assert_keeps(json.loads(earlier.read_text("utf-8")), summary)
            for rows in (release / "report").glob("*.csv"):
                if rows.stem not in WITHOUT_A_MARK_PER_ROW:
                    picture = (self.folder / release.name / f"{rows.stem}.svg").read_text("utf-8")
                    self.assertGreaterEqual(marks(picture), len(read_rows(rows)) / 2, rows)

    def assert_keeps(self, then, now):
        """The summary still has every key, section, answer and figure that it had."""
        self.assertEqual(set(then) - set(now), set())
        for part in ("device", "sections", "answers"):
            self.assertEqual([name for name in then[part] if name not in now[part]], [], part)
        for name, figure in then["figures"].items():
            self.assertEqual({key: now["figures"][name][key] for key in figure}, figure, name)

    def check_line(self, line):
        """Runs it with no GPU, among copies of a sweep under the names of its inputs."""
        words = shlex.split(re.sub(r"(\S*)\*(\S*)", r"\1a\2 \1b\2", line), comments=True)[1:]
        words = [word.lstrip("/") for word in words]  # so that nothing is written elsewhere
        self.setUp()
        for before, word in zip(["", *words], words):
            if word.endswith(".csv") and before == "--baseline":
                (self.folder / word).write_text("check,value,kind\nsm-clock,1980,check\n")
            elif word.endswith(".csv") and before != "-o":
                (self.folder / word).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(RELEASES[-1] / "sweep.csv", self.folder / word)
            if before == "--plan":
                shutil.copy(RELEASES[0].parent / "1.1-plans/pin.json", self.folder / word)
            if before == "--from" or (word.endswith("-report") and before != "-o"):
                shutil.copytree(RELEASES[-1] / "report", self.folder / word)
        if "--" in words:  # the user's own program follows
            words[words.index("--") + 1 :] = ["true"]
        if "cpu" in words and "--ws" not in words:
            words.append("--help")  # the whole CPU takes too long here, and has its own tests
        done = self.l2chase(*words, status=None, env=NO_GPU)
        why = self.l2chase("hist", status=3, env=NO_GPU).stderr.strip()
        lacks_gpu = done.returncode == 3 and why.split(": ", 1)[1] in done.stderr
        self.assertTrue(done.returncode == 0 or lacks_gpu, f"{line}: {done.stderr}")

    def test_released_and_documented_command_lines_are_accepted(self):
        lines = set(documented_lines())
        self.assertIn("l2chase --ws 4M --mode cg", lines)
        for release in RELEASES:
            lines.update((release / "commands.txt").read_text(encoding="utf-8").splitlines())
        for line in sorted(lines):
            with self.subTest(line):
                self.check_line(line)
