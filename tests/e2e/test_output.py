"""Formats, output files and wrong options, on a short sweep of the CPU."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import BINARY, TIMEOUT_S, ProgramTest, csv_rows
from terminal import Terminal

SHORT = ("--device", "cpu", "--ws", "4K,8K,16K")
SIZES = [4096, 8192, 16384]
LONG = ("--device", "cpu", "--ws", "4K:256M", "--steps", "32")


def sizes(rows):
    return [int(row["ws_bytes"]) for row in rows]


class OutputTest(ProgramTest):
    def read(self, name):
        return (self.folder / name).read_text()

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [BINARY, *arguments],
            cwd=self.folder,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def wait_for_rows(self, name):
        path, deadline = self.folder / name, time.monotonic() + TIMEOUT_S
        while not path.exists() or path.read_text().count("\n") < 12:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)


class Formats(OutputTest):
    def test_a_pipe_gets_csv_and_nothing_else(self):
        for extra in ([], ["-o", "-"], ["-o", "/dev/stdout"]):
            done = self.l2chase(*SHORT, *extra)
            self.assertTrue(done.stdout.startswith("ws_bytes,mode,latency_cycles,latency_ns,"))
            self.assertEqual(sizes(csv_rows(done.stdout)), SIZES)
            self.assertRegex(done.stderr, r"\A(l2chase: warning: .*\n)*\Z")
        self.assertEqual(self.files(), [])

    def test_json_has_the_columns_of_csv(self):
        result = json.loads(self.l2chase(*SHORT, "--format", "JSON").stdout)
        self.assertEqual((result["schema"], result["command"]), (1, "sweep"))
        self.assertIs(result["complete"], True)
        self.assertEqual([row["ws_bytes"] for row in result["rows"]], SIZES)
        self.assertIsNone(result["rows"][0]["latency_cycles"])
        self.assertEqual(list(result["rows"][0]), list(self.rows(*SHORT)[0]))

    def test_the_extension_chooses_unless_format_does(self):
        self.assertIn("Wrote 3 rows to a.JSON", self.l2chase(*SHORT, "-o", "a.JSON").stdout)
        self.assertEqual(sizes(json.loads(self.read("a.JSON"))["rows"]), SIZES)
        self.assertEqual(self.l2chase(*SHORT, "-qo", "b.json", "--format", "csv").stdout, "")
        self.assertEqual(sizes(self.file_rows("b.json")), SIZES)
        self.l2chase(*SHORT, "-o", "c", "--format", "table")
        self.assertRegex(self.read("c"), r"working set .*\n +4 KiB .*\n +8 KiB .*\n +16 KiB ")
        self.assertEqual(self.files(), ["a.JSON", "b.json", "c"])

    def test_colour_only_on_a_terminal_that_wants_it(self):
        command = [BINARY, *SHORT, "--format", "table"]
        self.assertNotIn("\033", self.l2chase(*command[1:]).stdout)
        for env, coloured in (({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)):
            with Terminal(command, env=env) as terminal:
                self.assertEqual("\033[1m" in terminal.finish(), coloured)

    def test_a_terminal_gets_text_for_people(self):
        with Terminal([BINARY, *SHORT]) as terminal:
            text = terminal.finish()
        self.assertIn("KiB", text)
        self.assertNotIn("ws_bytes", text)

    def test_a_long_run_shows_progress_and_clears_it(self):
        with Terminal([BINARY, *LONG, "-o", "a.csv"], cwd=self.folder) as terminal:
            terminal.expect(r"\[[# ]{20}\] \d+/\d+")
            terminal.process.terminate()
            after_progress = terminal.finish().rsplit("\033[K\033[K", 1)[1]  # drawn, then cleared
        self.assertNotIn("\033[K", after_progress)
        self.assertIn("l2chase: interrupted", after_progress)

    def test_quiet_shows_no_progress(self):
        with Terminal([BINARY, *LONG, "-qo", "a.csv"], cwd=self.folder) as terminal:
            self.wait_for_rows("a.csv.partial")
            time.sleep(1.5)
            terminal.process.terminate()
            self.assertNotIn("\033[K", terminal.finish())


class Files(OutputTest):
    def test_wrong_options_are_refused_and_cost_no_file(self):
        self.write("a.csv", "old")
        for arguments, words in (
            (["--ws", "8M:4M"], "reversed"),
            (["--ws", "4\nM"], "4?M'"),
            (["--form", "csv"], "did you mean --format?"),
            (["--format", "xml"], "table, csv, json"),
            (["4M"], "unexpected argument '4M'"),
            (["sweep"], "the command comes first"),
            (["--plot", "./a.csv"], "both name"),
            (["--plot", "a.gif"], ".svg"),
            (["-o", "a.svg"], "use --plot"),
        ):
            with self.subTest(arguments):
                self.assert_refused([*SHORT, "-o", "a.csv", *arguments], words)
        self.assertEqual((self.files(), self.read("a.csv")), (["a.csv"], "old"))

    def test_an_unwritable_path_is_refused_before_the_work(self):
        self.assert_refused([*LONG, "-o", "no/a.csv"], "'no/a.csv'", "folder", status=1)
        self.assert_refused([*LONG, "--plot", "no/a.svg"], "no/a.svg", status=1)
        self.assert_refused([*LONG, "-o", "."], "directory", status=1)

    def test_standard_output_that_is_a_file_is_appended_to(self):
        self.write("log", "earlier\n")
        with (self.folder / "log").open("a") as log:
            self.l2chase(*SHORT, "-o", "/dev/stdout", stdout=log)
        earlier, text = self.read("log").split("\n", 1)
        self.assertEqual((earlier, sizes(csv_rows(text))), ("earlier", SIZES))

    def test_a_fifo_gets_the_rows_and_stays_a_fifo(self):
        os.mkfifo(self.folder / "fifo")
        process = self.start(*SHORT, "-o", "fifo")
        self.assertEqual(sizes(self.file_rows("fifo")), SIZES)
        self.assertEqual(process.wait(TIMEOUT_S), 0)
        self.assertTrue((self.folder / "fifo").is_fifo())

    def test_a_closed_standard_error_puts_no_warning_in_the_file(self):
        self.l2chase(*SHORT, "--stride", "8", "-o", "a.csv", preexec_fn=lambda: os.close(2))
        self.assertEqual(sizes(self.file_rows("a.csv")), SIZES)

    def test_without_gnuplot_the_rows_are_saved_beside_the_plot(self):
        self.write("p.csv", "old")
        bare = {"env": {"PATH": str(self.folder)}, "status": 1}
        errors = self.l2chase(*SHORT, "--format", "table", "--plot", "p.svg", **bare).stderr
        self.assertRegex(errors, r"\Al2chase: warning: gnuplot(.|\n)*p-2\.csv\n\Z")
        self.assertEqual((sizes(self.file_rows("p-2.csv")), self.read("p.csv")), (SIZES, "old"))
        self.assertIn(
            "q.csv", self.l2chase(*SHORT, "-o", "q.csv", "--plot", "p.svg", **bare).stderr
        )
        self.assertEqual(self.files(), ["p-2.csv", "p.csv", "q.csv"])

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_a_plot_leaves_the_csv_in_the_pipe_pure(self):
        self.assertEqual(sizes(self.rows(*SHORT, "--plot", "p.svg")), SIZES)
        self.assertIn("</svg>", self.read("p.svg"))
        self.assertEqual(self.files(), ["p.svg"])


class EarlyEnds(OutputTest):
    def assert_rows_kept(self, errors, name, form):
        text = self.read(name)
        if form == "json":
            self.assertIs(json.loads(text)["complete"], False)
            count = len(json.loads(text)["rows"])
        elif form == "csv":
            count = sum(row["time"].endswith("Z") for row in csv_rows(text))
            self.assertEqual(count + 1, len(text.splitlines()))
        else:
            count = len(text.split("\n\n")[0].splitlines()) - 1
        self.assertGreater(count, 1)
        self.assertIn(f"; kept {count} rows ", errors)

    def test_a_signal_keeps_the_rows_and_the_earlier_file(self):
        stops = {"csv": signal.SIGINT, "json": signal.SIGTERM, "table": signal.SIGHUP}
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL))
        for form, stop in stops.items():
            with self.subTest(form):
                self.write(form, "old")
                process = self.start(*LONG, "--format", form, "-o", form)
                self.wait_for_rows(f"{form}.partial")
                process.send_signal(stop)
                errors = process.communicate(timeout=TIMEOUT_S)[1]
                self.assertEqual((process.returncode, self.read(form)), (128 + stop, "old"))
                self.assertRegex(errors, rf"interrupted by {stop.name}; .* in {form}\.partial\n")
                self.assert_rows_kept(errors, f"{form}.partial", form)

    def test_a_signal_ends_the_json_on_standard_output(self):
        with (self.folder / "out").open("w") as out:
            process = self.start(*LONG, "--format", "json", stdout=out)
        self.wait_for_rows("out")
        process.terminate()
        errors = process.communicate(timeout=TIMEOUT_S)[1]
        self.assertIn("on standard output", errors)
        self.assert_rows_kept(errors, "out", "json")

    def test_a_signal_shows_the_rows_that_the_summary_would_have_stood_for(self):
        with Terminal([BINARY, "--device", "cpu", "--steps", "32"]) as terminal:
            terminal.expect(r"\[[# ]{20}\] [1-9]\d+/")
            terminal.process.terminate()
            self.assertRegex(terminal.finish(), r"(?s)working set.* KiB .*kept \d+ rows")

    def test_a_full_disk_keeps_whole_rows_and_the_earlier_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

        for form in ("csv", "json"):
            self.write(f"a.{form}", "old")
            errors = self.l2chase(*LONG, "-o", f"a.{form}", preexec_fn=limit, status=1).stderr
            self.assertIn("free some space", errors)
            self.assertEqual(self.read(f"a.{form}"), "old")
            self.assert_rows_kept(errors, f"a.{form}.partial", form)

    def test_a_full_device_is_an_error(self):
        self.assertIn("No space left", self.l2chase(*LONG, "-o", "/dev/full", status=1).stderr)
        with Path("/dev/full").open("w") as full:
            self.assertIn("standard output", self.l2chase(*LONG, stdout=full, status=1).stderr)

    def test_a_closed_pipe_ends_the_run_silently(self):
        process = self.start(*LONG)
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual(process.wait(TIMEOUT_S), 128 + signal.SIGPIPE)
        self.assertRegex(process.stderr.read(), r"\A(l2chase: warning: .*\n)*\Z")

    def test_a_signal_ends_a_wait_for_input(self):
        process = self.start("levels", "-", "-o", "a.csv", stdin=subprocess.PIPE)
        state = Path(f"/proc/{process.pid}/stat")
        while process.poll() is None and not (self.files() and ") S " in state.read_text()):
            time.sleep(0.005)
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT_S), 128 + signal.SIGTERM)
        self.assertEqual(process.stderr.read(), "l2chase: interrupted by SIGTERM\n")
        self.assertEqual(self.files(), [])
