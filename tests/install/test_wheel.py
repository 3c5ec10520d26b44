"""`pip install` from a git URL, into an environment that has nothing else."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = REPOSITORY / os.environ.get("BUILD", "build")
STAND_IN = BUILD / "tests/fake_driver"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command}: {done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done


class WheelTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="l2chase-wheel-")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.programs = cls.folder / "venv/bin"
        run("cmake", "-B", BUILD, "-S", REPOSITORY, "-DL2CHASE_TESTS=ON")
        run("cmake", "--build", BUILD, "--target", "fake_program", "fake_cupti")
        run(sys.executable, "-m", "venv", cls.programs.parent)
        source = cls.folder / "source"
        shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build*", "shared"))
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
            run("git", *words, cwd=source)
        pip = cls.programs / "pip"
        build = [pip, "wheel", "--wheel-dir", cls.folder, f"git+{source.as_uri()}"]
        run(*build, env={**os.environ, "CUDAARCHS": "90-real", "CMAKE_ARGS": ""})
        (wheel,) = cls.folder.glob("*.whl")
        run(pip, "install", "--target", cls.folder / "target", wheel)
        run(pip, "install", wheel)

    def test_the_command_finds_its_injected_library(self):
        program = [STAND_IN / "fake_program", *"a=24 b=24 step:ra,wb,wb run:5".split()]
        env = {"LD_LIBRARY_PATH": str(STAND_IN)}
        for programs in (self.programs, self.folder / "target/bin"):
            done = run(programs / "l2chase", "tune", "--", *program, env=env)
            self.assertIn("l2chase: pin:", done.stderr)

    def test_the_module_passes_its_tests(self):
        env = {"L2CHASE": str(BUILD / "l2chase"), "L2CHASE_PYTHON": str(self.programs / "python")}
        tests = REPOSITORY / "tests"
        run(sys.executable, tests / "run_unittest.py", tests / "python/test_package.py", env=env)

    def test_a_notebook_sweeps_and_reads_the_recorded_reports_with_no_path(self):
        code = "import sys, l2chase as l; print(len(l.sweep('cpu', 4096)), l.levels(sys.argv[1]))"
        for prefix, python, env in (
            ("venv", self.programs / "python", {}),
            ("target", sys.executable, {"PYTHONPATH": str(self.folder / "target")}),
        ):
            for card in ("h100", "h200"):
                report = self.folder / prefix / f"share/l2chase/results/{card}-report"
                self.assertRegex(run(python, "-c", code, report, env=env).stdout, "^1 .*'DRAM'")

    def test_a_user_of_the_module_gets_its_types(self):
        user = self.folder / "user.py"
        user.write_text("import l2chase\nname: str = l2chase.tune(print, {}).change_pct\n")
        command = ["mypy", "--strict", "--python-executable", self.programs / "python", user]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder)
        self.assertRegex(done.stdout, r'expression has type "float".*\nFound 1 error')

    def test_it_holds_what_it_needs_and_no_more(self):
        listed = run(self.programs / "pip", "show", "--files", "l2chase").stdout
        for name in ("bin/l2chase", "libl2chase_inject.so", "libl2chase.so", "py.typed"):
            self.assertIn(name, listed)
        self.assertNotIn("libl2chase.a", listed)
