"""Runs one file of unittest cases: run_unittest.py FILE.

Unlike `python -m unittest`, it fails on a file with no cases, and gives ctest a status of its own
when every case was skipped.
"""

import os
import sys
import unittest
from pathlib import Path

ALL_SKIPPED = 77


class CountingResult(unittest.TextTestResult):
    # testsRun cannot be used: it leaves out skipped classes, and subtests fail one by one.
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


def main():
    path = Path(sys.argv[1]).resolve()
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    suite = unittest.defaultTestLoader.discover(".", pattern=path.name)
    result = unittest.TextTestRunner(sys.stdout, verbosity=2, resultclass=CountingResult).run(suite)
    failed = len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)
    for reason in sorted({reason for _, reason in result.skipped}):
        print(f"skipped: {reason}")
    print(f"{result.passed} passed, {failed} failed, {len(result.skipped)} skipped")
    if failed or not (result.passed or result.skipped):
        return 1
    return 0 if result.passed else ALL_SKIPPED


if __name__ == "__main__":
    sys.exit(main())
