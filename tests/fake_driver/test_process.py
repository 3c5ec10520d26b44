"""The program is started and ends as it would without `tune`."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from tuned import BINARY, PROGRAM, SOLVER, STAND_IN, TuneTest

WAITS = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {2, 10, 15})
print("ready", flush=True)
got = [signal.sigwait({2, 10, 15})]
while signal.sigtimedwait({2, 10, 15}, 0.3):
    got.append(0)
sys.exit(40 * len(got) + got[0])
"""
# RTLD_NEXT finds this function again if dlsym takes our library for its caller.
NEXT_UID = """
#define _GNU_SOURCE
#include <dlfcn.h>
int getuid(void) { return 9 + ((int (*)(void))dlsym(RTLD_NEXT, "getuid"))(); }
"""


class ProcessTest(TuneTest):
    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, **options}
        return subprocess.Popen([BINARY, "tune", "--", *words], **pipes)

    def test_arguments_input_output_and_status_are_the_programs(self):
        words = ["-o", "--help", "a b", "$(false)", "", "--", "*"]
        script = 'printf "[%s]" "$@"; cat; exit 7'
        done = self.l2chase("tune", "--", "sh", "-c", script, "sh", *words, input="in", status=7)
        self.assertEqual(done.stdout, "".join(f"[{word}]" for word in words) + "in")
        self.assertRegex(done.stderr, r"\Al2chase: not tuned: the program did not use CUDA.*\n\Z")

    def test_it_inherits_signals_descriptors_and_no_setting_of_cuda(self):
        def ignore_some():
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

        looks = (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"])
        for look in (*looks, ["printenv", "CUDA_DEVICE_MAX_CONNECTIONS"]):
            alone, tuned = (
                subprocess.run([*before, *look], capture_output=True, preexec_fn=ignore_some)
                for before in ([], [BINARY, "tune", "--"])
            )
            self.assertEqual((tuned.stdout, tuned.returncode), (alone.stdout, alone.returncode))

    def test_a_signal_that_ends_the_program_ends_tune(self):
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE):
            self.l2chase("tune", "--", "sh", "-c", f"kill -{number} $$", status=-number)

    def test_a_signal_to_tune_reaches_the_program_once(self):
        for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGTERM):
            with self.start(sys.executable, "-c", WAITS) as process:
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual(process.wait(), 40 + number)

    def test_a_signal_to_the_process_group_reaches_the_program_once(self):
        for leaves in ("", "import os; os.setsid()"):
            for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGTERM):
                with self.start(
                    sys.executable, "-c", leaves + WAITS, start_new_session=True
                ) as process:
                    process.stdout.readline()
                    os.killpg(process.pid, number)
                    self.assertEqual(process.wait(), 40 + number)

    def test_so_does_one_to_the_command_and_then_to_the_group(self):
        with self.start(sys.executable, "-c", WAITS, start_new_session=True) as process:
            process.stdout.readline()
            process.terminate()
            os.killpg(process.pid, signal.SIGTERM)
            self.assertEqual(process.wait(), 40 + signal.SIGTERM)

    def test_only_the_command_bears_its_name_and_no_helper_outlives_it(self):
        with self.start("sh", "-c", "echo; read line", stdin=subprocess.PIPE) as process:
            process.stdout.readline()
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            time.sleep(0.3)
            for name in (f"/proc/{pid}/{part}" for pid in children for part in ("comm", "cmdline")):
                self.assertNotIn("l2chase", Path(name).read_text())
            process.communicate(b"\n")
        self.assertEqual([Path(f"/proc/{pid}").exists() for pid in children], [False, False])

    def test_other_preloaded_libraries_and_sanitizers_still_work(self):
        (self.folder / "uid.c").write_text(NEXT_UID)
        (self.folder / "main.c").write_text(
            f"int getuid(void); int main(void) {{ return getuid() - {os.getuid()}; }}"
        )
        for words in (
            "-shared -fPIC uid.c -o uid.so -ldl",
            "main.c -o plain",
            "-fsanitize=address -no-pie main.c -o checked",
        ):
            if subprocess.run(["cc", *words.split()], cwd=self.folder).returncode != 0:
                self.skipTest("needs AddressSanitizer")
        self.l2chase(
            "tune", "--", "sh", "-c", 'LD_PRELOAD="$LD_PRELOAD ./uid.so" ./plain', status=9
        )
        self.l2chase("tune", "--", "./checked")

    def test_it_works_from_a_folder_with_a_blank_and_a_colon(self):
        folder = self.folder / "my tools: new"
        folder.mkdir()
        for name in ("l2chase", "libl2chase_inject.so"):
            shutil.copy(Path(BINARY).with_name(name), folder)
        command = [folder / "l2chase", "tune", "--", PROGRAM, *f"{SOLVER} run:5".split()]
        done = subprocess.run(
            command, env={**os.environ, **STAND_IN}, capture_output=True, text=True
        )
        self.assertRegex(done.stderr, "^l2chase: pin:")

    def test_ctrl_c_on_a_terminal_reaches_the_program_once(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.execv(BINARY, [BINARY, "tune", "--", sys.executable, "-c", WAITS])
        self.addCleanup(os.close, terminal)
        os.read(terminal, 5)
        os.write(terminal, b"\x03")
        self.assertEqual(os.WEXITSTATUS(os.waitpid(pid, 0)[1]), 40 + signal.SIGINT)

    def test_killing_tune_kills_the_program(self):
        with self.start("sh", "-c", "echo; exec sleep 600") as process:
            process.stdout.readline()
            process.kill()
            self.assertEqual(process.communicate(timeout=60)[0], b"")

    def test_it_reports_while_the_program_still_runs_and_lets_its_output_close(self):
        script = f"'{PROGRAM}' {SOLVER} run:10 >/dev/null; exec >&-; exec cat >/dev/null"
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.start("sh", "-c", script, env={**os.environ, **STAND_IN}, **pipes) as process:
            self.assertIn(b"l2chase: pin:", process.stderr.readline())
            self.assertEqual(process.stdout.read(), b"")
            self.assertIsNone(process.poll())


class RefusalTest(TuneTest):
    def test_nothing_starts_after_a_mistake(self):
        touch = ["--", "touch", "started"]
        cases = [
            (["touch", "started"], "needs --", 2),
            (["touch", "--", "started"], "needs --", 2),
            (["--"], "needs a program", 2),
            (["--", "./no-such-program"], "cannot run './no-such-program'", 2),
            (["-o", "no/folder.csv", *touch], "no/folder.csv", 1),
            (["--plot", "no/folder.svg", *touch], "", 1),
            (["-o", "-", *touch], "standard output is the program's", 2),
            (["-o", "started", *touch], "would replace an input", 2),
            (["-o", "a.xlsx", *touch], "workbook", 2),
            (["--format", "json", *touch], "add -o", 2),
            (["--delay", "-1", *touch], "--delay", 2),
        ]
        for words, cause, status in cases:
            with self.subTest(words):
                self.assert_refused(["tune", *words], cause, status=status)
                self.assertEqual(self.files(), [])

    def test_a_copy_of_the_program_alone_says_what_it_lacks(self):
        copy = shutil.copy(BINARY, self.folder)
        done = subprocess.run([copy, "tune", "--", "echo"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("tune needs libl2chase_inject.so", done.stderr)
