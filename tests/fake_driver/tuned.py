"""Runs `tune` on the program of program.c, with the stand-in in the driver's place."""

import json
import os
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from support import BINARY, ProgramTest

FOLDER = Path(BINARY).parent / "tests/fake_driver"
PROGRAM = str(FOLDER / "fake_program")
STAND_IN = {"LD_LIBRARY_PATH": str(FOLDER)}

# Pinning all of b in 24 MiB makes this step 25% faster in the model.
SOLVER = "a=24 b=24 c=24 step:ra,wb,wb,wb,rc,wa"
HOOK_US = 20  # on a sluggish one
UNTOUCHED = {"set_aside_mib": 9, "marked_mib": 0}
GONE = {**UNTOUCHED, "is_watched": 0, "held": 0}
PINNED = {"set_aside_mib": 24, "marked_mib": 24}


class TuneTest(ProgramTest):
    def tune(self, script, *options, gpu="", env=None):
        """The state after each `run`. Our words are in self.words, on one line."""
        env = {**STAND_IN, "FAKE_GPU": gpu, **(env or {})}
        done = self.l2chase("tune", *options, "--", PROGRAM, *script.split(), env=env)
        self.words = " ".join(done.stderr.split())
        self.lines = done.stderr.splitlines()
        return [json.loads(line) for line in done.stdout.splitlines()]

    def alone(self, script, gpu=""):
        done = subprocess.run(
            [PROGRAM, *script.split()],
            env={**os.environ, **STAND_IN, "FAKE_GPU": gpu},
            capture_output=True,
            check=True,
        )
        return [json.loads(line) for line in done.stdout.splitlines()]

    def assert_state(self, state, expected):
        self.assertEqual({name: state[name] for name in expected}, expected, self.words)
