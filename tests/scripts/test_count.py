"""The count that ends `make test`, from the log of a real ctest run of small programs."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON_CASES = """import unittest
class Cases(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self): self.fail()
    def test_left_out(self): self.skipTest("no GPU")
"""
CMOCKA_TOTALS = """cat <<END
[  FAILED  ] test_a
[  PASSED  ] 4 test(s).
[  FAILED  ] 2 test(s), listed below:
[  FAILED  ] test_a
END
exit 2"""


def count(**programs):
    """Each program is a Python module if it starts with `import`, else a shell script."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with open(folder / "CTestTestfile.cmake", "w") as tests:
            for program, text in programs.items():
                (folder / f"{program}.py").write_text(text)
                python = f'"{sys.executable}" "{ROOT}/tests/run_unittest.py"'
                runner = python if text.startswith("import") else "sh"
                print(f"add_test(some/{program} {runner} {program}.py)", file=tests)
        subprocess.run(["ctest"], cwd=folder, capture_output=True)
        log = folder / "Testing/Temporary/LastTest.log"
        awk = ["awk", "-f", ROOT / "scripts/count_tests.awk", log]
        done = subprocess.run(awk, capture_output=True, text=True)
    return done.returncode, done.stdout.strip().splitlines()


class CountTest(unittest.TestCase):
    def test_cases_of_all_programs_are_added(self):
        self.assertEqual(
            count(python=PYTHON_CASES, cmocka=CMOCKA_TOTALS, script="true"),
            (
                1,
                [
                    "skipped in some: no GPU",
                    "failed: some/python",
                    "failed: some/cmocka",
                    "6 passed, 3 failed, 1 skipped",
                ],
            ),
        )

    def test_success(self):
        result = count(cmocka="echo '[  PASSED  ] 12 test(s).'")
        self.assertEqual(result, (0, ["12 passed, 0 failed, 0 skipped"]))

    def test_a_crash_after_the_last_case_fails(self):
        result = count(leak="echo '[  PASSED  ] 3 test(s).'; kill -SEGV $$")
        self.assertEqual(result, (1, ["failed: some/leak", "3 passed, 1 failed, 0 skipped"]))

    def test_a_file_with_no_cases_fails(self):
        result = count(empty="import unittest")
        self.assertEqual(result, (1, ["failed: some/empty", "0 passed, 1 failed, 0 skipped"]))
