"""What the tests on a GPU share. They need it to be otherwise idle."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support import BINARY, ProgramTest, csv_rows

KIB = 2**10
MIB = 2**20


@functools.lru_cache(maxsize=None)
def first_gpu():
    done = subprocess.run([BINARY, "devices"], capture_output=True, text=True, check=False)
    return next((row for row in csv_rows(done.stdout) if row["index"] == "0"), None)


@functools.lru_cache(maxsize=None)
def run_once(arguments):
    command = [BINARY, *map(str, arguments), "--format", "json"]
    start = time.monotonic()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return time.monotonic() - start, json.loads(output)


def measured(*arguments):
    """The JSON result of a command line, which is run once for all tests of a file."""
    return run_once(arguments)[1]


def seconds_of(*arguments):
    """How long that run took, from the program's start to its end."""
    return run_once(arguments)[0]


def select(rows, **wanted):
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


def only(rows, **wanted):
    (row,) = select(rows, **wanted)
    return row


def level_cycles(name, mode="cg"):
    return only(measured()["levels"], mode=mode, level=name)["latency_cycles"]


class GpuTest(ProgramTest):
    """Holds on any GPU."""

    @classmethod
    def setUpClass(cls):
        if not first_gpu():
            raise unittest.SkipTest("needs a GPU")

    def assert_within(self, value, expected, percent, what=None):
        self.assertAlmostEqual(value, expected, delta=expected * percent / 100, msg=what)

    def cycles(self, *arguments):
        return float(only(self.rows(*arguments), status="ok")["latency_cycles"])

    @contextlib.contextmanager
    def beside(self, kind):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program("hog"), kind], **pipes) as hog:
            self.assertEqual(hog.stdout.readline(), b"busy\n")
            yield
            self.assertIsNone(hog.poll())

    def tune_until_verdict(self, *arguments):
        """The program's output, and our words. It gets a line of input once `tune` has answered."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command, words = [BINARY, "tune", *map(str, arguments)], ""
        with subprocess.Popen(command, cwd=self.folder, bufsize=0, **pipes) as process:
            limit = threading.Timer(40, process.terminate)
            limit.start()
            self.addCleanup(limit.cancel)
            for line in process.stderr:
                words += line.decode()
                if re.match(rb"l2chase: (pin|stream|clear|leave|inconclusive|not tuned):", line):
                    with contextlib.suppress(BrokenPipeError):
                        process.stdin.write(b"\n")
            output = process.stdout.read().decode()
        self.assertEqual(process.returncode, 0, output + words)
        return output, " ".join(words.split())

    def tool(self, name):
        path = f"{os.environ.get('L2CHASE_TOOLKIT_PATH', '')}:{os.environ['PATH']}"
        return shutil.which(name, path=path) or self.skipTest(f"needs {name}")

    def program(self, name, *options, folder=Path(__file__).parent):
        """The program of NAME.cu, built once beside the binary."""
        source = folder / f"{name}.cu"
        built = Path(BINARY).with_name(f"gpu_test_{name}")
        changed = max(each.stat().st_mtime for each in (source, *folder.glob("*.cuh")))
        if not built.exists() or built.stat().st_mtime < changed:
            command = [self.tool("nvcc"), "-arch=native", source, "-o", built, *options]
            subprocess.run(command, check=True)
        return built


class HopperTest(GpuTest):
    """Expects the figures that an independent program measured on H100 and H200."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        if first_gpu()["compute_capability"] != "9.0" or first_gpu()["persistence"] != "yes":
            raise unittest.SkipTest("needs a whole H100 or H200")
