"""What the end-to-end tests share: the real binary, a temporary folder and result files."""

import csv
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BINARY = str(Path(os.environ["L2CHASE"]).resolve())
REPOSITORY = Path(__file__).resolve().parents[2]
# Of an H100, with a whole report, and in h200/ of an H200. They never change, as results/ does.
RECORDINGS = REPOSITORY / "tests" / "releases" / "1.0-af1c502"
TIMEOUT_S = 300


def csv_rows(text):
    """The rows of a CSV text, each a dict of strings."""
    return list(csv.DictReader(io.StringIO(text)))


class ProgramTest(unittest.TestCase):
    """Runs the program in `self.folder`, which is new for each test."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="l2chase-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def l2chase(self, *arguments, status=0, env=None, **options):
        """Runs the program and checks its exit status, unless `status` is None.

        `env` is added to the environment; other keywords go to subprocess.run.
        """
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder}
        if "input" not in options:
            settings["stdin"] = subprocess.DEVNULL
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            env={**os.environ, **(env or {})},
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_S,
            check=False,
            **{**settings, **options},
        )
        if status is not None:
            self.assertEqual(done.returncode, status, f"{arguments}: {done.stderr}")
        return done

    def rows(self, *arguments, **options):
        """The CSV rows that a successful run writes to standard output."""
        return csv_rows(self.l2chase(*arguments, **options).stdout)

    def file_rows(self, name):
        return csv_rows((self.folder / name).read_text(encoding="utf-8"))

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def assert_refused(self, arguments, *words, status=2, **options):
        """The run prints nothing but one line of error, which holds all `words`."""
        done = self.l2chase(*arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"\Al2chase: [^\n]+\n\Z")
        for word in words:
            self.assertIn(word, done.stderr)
        return done
