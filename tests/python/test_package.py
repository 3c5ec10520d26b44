"""The Python package and the C functions behind it, on the stand-in driver.

It tests the package in python/, or with L2CHASE_PYTHON the one that this interpreter has installed.
"""

import os
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["L2CHASE"]).resolve().parent


class PackageTest(unittest.TestCase):
    """The cases run in a process of their own, where the stand-in also takes the clock's place."""


def make_test(name):
    def test(self):
        env = {**os.environ, "LD_PRELOAD": str(BUILD / "tests/fake_driver/libcuda.so.1")}
        if "L2CHASE_PYTHON" not in env:
            env["PYTHONPATH"] = str(HERE.parents[1] / "python")
            env["L2CHASE_LIBRARY"] = str(BUILD / "libl2chase.so")
        command = [env.get("L2CHASE_PYTHON", sys.executable), HERE / "cases.py", f"Cases.{name}"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("Exception ignored", done.stderr)

    return test


for line in (HERE / "cases.py").read_text(encoding="utf-8").splitlines():
    if line.startswith("    def test_"):
        case = line.split()[1].partition("(")[0]
        setattr(PackageTest, case, make_test(case))
