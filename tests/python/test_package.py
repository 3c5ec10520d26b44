"""The Python package and the C functions behind it, on the stand-in driver.

It tests the package in python/, or with L2CHASE_PYTHON the one that this interpreter has installed.
"""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["L2CHASE"]).resolve().parent


class PackageTest(unittest.TestCase):
    """The cases run in a process of their own, where the stand-in also takes the clock's place."""


def make_test(cases, name):
    def test(self):
        env = {**os.environ, "LD_PRELOAD": str(BUILD / "tests/fake_driver/libcuda.so.1")}
        if "L2CHASE_PYTHON" not in env:
            env["PYTHONPATH"] = str(HERE.parents[1] / "python")
            env["L2CHASE_LIBRARY"] = str(BUILD / "libl2chase.so")
        command = [env.get("L2CHASE_PYTHON", sys.executable), cases, f"Cases.{name}"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("Exception ignored", done.stderr)
        if "skipped=" in done.stderr:
            self.skipTest("needs CUPTI's headers")

    return test


for file in HERE.glob("*cases.py"):
    for case in re.findall(r"^    def (test_\w+)", file.read_text(encoding="utf-8"), re.M):
        setattr(PackageTest, case, make_test(file, case))
