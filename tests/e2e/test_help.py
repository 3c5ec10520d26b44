"""Help, the man page and the shell completions."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support import ProgramTest
from terminal import Terminal


class HelpTest(ProgramTest):
    def commands(self):
        listed = self.l2chase("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        names = re.findall(r"^  (\w+)", listed, re.MULTILINE)
        self.assertEqual(names[0], "sweep")
        return names

    def options(self, command):
        text = self.l2chase("help", command).stdout
        return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.MULTILINE)


class Help(HelpTest):
    def test_every_way_to_ask_gives_the_same_help_within_80_columns(self):
        self.assertEqual(self.l2chase("help").stdout, self.l2chase("-h").stdout)
        for command in self.commands():
            with self.subTest(command):
                text = self.l2chase("help", command).stdout
                self.assertEqual(self.l2chase(command, "--wrong", "--help").stdout, text)
                self.assertIn("--quiet", self.options(command))
                prose = text.split("Examples:")[0]
                self.assertLessEqual(max(map(len, prose.splitlines())), 80)

    def test_help_shows_choices_presets_and_how_to_write_sizes(self):
        text = " ".join(self.l2chase("--help").stdout.split())
        for words in ("one of table, csv, json", "(default 8)", "Sizes are binary", "32M:64M"):
            self.assertIn(words, text)

    def test_version(self):
        self.assertRegex(
            self.l2chase("--version").stdout,
            r"\Al2chase \d+\.\d+\.\d+\n(CUDA \d+\.\d.*, built for .*\d.*|built without CUDA.*)\n\Z",
        )

    def test_an_unknown_command_lists_the_commands(self):
        self.assert_refused(["swep"], "'swep'", *self.commands())
        self.assert_refused(["help", "swep"], "'swep'", "sweep")
        self.assert_refused(["help", "sweep", "map"], "'map'")

    def test_help_that_cannot_be_written_is_an_error(self):
        with Path("/dev/full").open("w") as full:
            done = self.l2chase("--help", stdout=full, status=1)
        self.assertIn("No space left", done.stderr)

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_the_man_page_renders_cleanly_with_every_option(self):
        page = subprocess.run(
            ["groff", "-man", "-ww", "-Tascii", "-P-cbou"],
            input=self.l2chase("help", "--man").stdout,
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual(page.stderr, "")
        for command in self.commands():
            section = re.split(r"\n   l2chase ", page.stdout.split(f"l2chase {command} [OP")[1])[0]
            for option in self.options(command):
                self.assertRegex(section, rf"\n +(-\w, )?{option}\s")


class Completion:
    """Presses Tab in a real shell. Control-T shows the line, and Control-U clears it."""

    def setUp(self):
        super().setUp()
        (self.folder / "_l2chase").write_text(self.l2chase("help", f"--{self.shell[0]}").stdout)
        (self.folder / "two words.csv").touch()
        home = {"HOME": str(self.folder), "INPUTRC": os.devnull, "HISTFILE": os.devnull}
        self.terminal = Terminal(self.shell, columns=200, env=home, cwd=self.folder)
        self.addCleanup(self.terminal.__exit__)
        self.terminal.type(f"{self.start}; PS1=ready$((6 * 7))\n")
        self.terminal.expect("ready42")

    def completed(self, line):
        self.terminal.type(f"l2chase {line}\t\x14\x15")
        return self.terminal.expect(r"<<l2chase (.*?)>>")[1].rstrip(" =,")

    def test_commands_values_and_files(self):
        for line, expected in {
            "swe": "sweep",
            "help swe": "help sweep",
            "--vers": "--version",
            "--forma": "--format",
            "--format j": "--format json",
            "sweep --format=j": "sweep --format=json",
            "--mode ca,evict-f": "--mode ca,evict-first",
            "--memory tex --forma": "--memory tex --format",
            "--memory tex": "--memory texture",
            "--ws tw": "--ws tw",
            "-o tw": r"-o two\ words.csv",
            "levels tw": r"levels two\ words.csv",
        }.items():
            self.assertEqual(self.completed(line), expected)

    def test_every_option_of_every_command(self):
        for command in self.commands():
            options = self.options(command)
            for option in options:
                if sum(other.startswith(option[:-1]) for other in options) == 1:
                    line = f"{command} {option}"
                    self.assertEqual(self.completed(line[:-1]), line)


@unittest.skipUnless(shutil.which("bash"), "needs bash")
class BashCompletion(Completion, HelpTest):
    shell = ("bash", "--norc", "-i")
    start = r"""source ./_l2chase; bind -x '"\C-t": echo "<<$READLINE_LINE>>"'"""

    @unittest.skipUnless(shutil.which("shellcheck"), "needs shellcheck")
    def test_shellcheck(self):
        command = ["shellcheck", "--shell=bash", self.folder / "_l2chase"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stdout), (0, ""))


@unittest.skipUnless(shutil.which("zsh"), "needs zsh")
class ZshCompletion(Completion, HelpTest):
    shell = ("zsh", "-f", "-i")
    start = (
        "fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e; "
        'show() { print -r -- "<<$BUFFER>>" }; zle -N show; bindkey "^T" show'
    )
