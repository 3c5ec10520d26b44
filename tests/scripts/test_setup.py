"""scripts/setup.sh, on a PATH that holds only stand-ins for the tools and package managers."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SETUP = Path(__file__).resolve().parents[2] / "scripts/setup.sh"
BASE_TOOLS = "awk bash cat chmod cut env grep sleep timeout touch true".split()
INSTALLS_GNUPLOT = """case "$*" in *--no-download*|*--cacheonly*)
    touch "$PATH_DIR/gnuplot"; chmod +x "$PATH_DIR/gnuplot" ;;
esac"""


class SetupTest(unittest.TestCase):
    def setUp(self):
        self.bin = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.bin)
        for tool in BASE_TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.log = self.bin / "calls"
        self.log.touch()
        self.add_tool("sudo", '[ "$1" = -n ] || exit 1; shift; exec "$@"')

    def add_tool(self, name, body=""):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def add_manager(self, name, body=""):
        self.add_tool(name, f'echo "$*" >>"$PATH_DIR/calls"\n{body}')

    def run_setup(self, *jobs, **variables):
        folders = {name: str(self.bin) for name in ("PATH", "PATH_DIR", "TOOLS")}
        # Standard input stays open, so that anything which prompts runs into the time limit.
        read_end, write_end = os.pipe()
        with open(read_end) as silent, open(write_end, "w"):
            done = subprocess.run(
                [SETUP, *jobs],
                env={**folders, **variables},
                stdin=silent,
                capture_output=True,
                text=True,
                timeout=60,
            )
        self.assertEqual(done.stdout, "")
        return done.returncode, done.stderr

    def test_nothing_missing_is_silent_and_installs_nothing(self):
        self.add_manager("apt-get")
        self.add_tool("gnuplot")
        self.assertEqual(self.run_setup("plot"), (0, ""))
        self.assertEqual(self.log.read_text(), "")

    def test_apt_installs_only_what_is_missing(self):
        self.add_manager("apt-get", INSTALLS_GNUPLOT)
        self.add_tool("python3")
        self.assertEqual(self.run_setup("plot", "python"), (0, "setup: installing gnuplot-nox\n"))
        self.assertTrue(self.log.read_text().endswith("install --no-download gnuplot-nox\n"))

    def test_dnf_gets_its_own_package_names(self):
        self.add_manager("dnf", INSTALLS_GNUPLOT)
        self.assertEqual(self.run_setup("plot"), (0, "setup: installing gnuplot-minimal\n"))

    def test_setup_no_installs_nothing(self):
        self.add_manager("apt-get", INSTALLS_GNUPLOT)
        status, text = self.run_setup("plot", SETUP="no")
        self.assertEqual((status, self.log.read_text()), (0, ""))
        self.assertIn("no gnuplot, so skipping plots", text)

    def test_a_package_manager_that_hangs_or_prompts_is_given_up(self):
        for body in ("exec sleep 600", "read -r answer"):
            with self.subTest(body):
                self.add_manager("apt-get", body)
                status, text = self.run_setup("plot", SETUP_TIMEOUT="1")
                self.assertEqual(status, 0)
                self.assertIn("no gnuplot, so skipping plots", text)

    def test_cmake_must_be_new_enough(self):
        self.add_tool("cc")
        self.add_tool("c++")
        for version, expected in {"3.9.6": 1, "3.21.4": 1, "3.22.0": 0, "4.1.2": 0}.items():
            with self.subTest(version):
                self.add_tool("cmake", f"echo cmake version {version}")
                status, text = self.run_setup("build")
                self.assertEqual(status, expected)
                self.assertEqual("without CMake 3.22 or later" in text, bool(expected))
