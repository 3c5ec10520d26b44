"""compute-sanitizer finds nothing in any kernel. Timings under it mean nothing."""

import subprocess

from gpu_support import BINARY, HopperTest

EVERY_MODE = "ca,cg,plain,cs,lu,cv,nc,no-allocate,evict-first,evict-last,atomic"
EVERY_MODE += ",cas,acquire,cp-async-ca,cp-async-cg,bulk"
ON_CHIP = "--ws 2K --memory shared,cluster,constant,texture"
RUNS = [
    ("memcheck", f"--ws 1K,3M --mode {EVERY_MODE}"),
    ("memcheck", "--ws 3M --mode bulk --copy 1K"),
    ("memcheck", ON_CHIP),
    ("memcheck", "--ws 4K --memory host,host-wc,managed --mode cg"),
    ("memcheck", "--ws 1M --mode cg --evict 8M --persist --attach graph"),
    ("memcheck", "hist --ws 1M"),
    ("memcheck", "load --ws 1M"),
    ("memcheck", "persist --ws 1M --evict 8M --reuse cyclic,random,update,atomic"),
    ("memcheck", "explain streaming launches fences bypass"),
    ("memcheck", "geometry"),
    ("memcheck", "bandwidth --ws 64K,4M --in-flight 8K"),
    ("memcheck", "bandwidth --memory host --ws 1M"),
    ("memcheck", "handoff --memory cluster"),
    ("racecheck", ON_CHIP),
    ("synccheck", ON_CHIP),
    ("synccheck", "--ws 3M --mode cg"),
]


class SanitizerTest(HopperTest):
    def test_nothing_is_found(self):
        for tool, words in RUNS:
            command = [self.tool("compute-sanitizer"), "--tool", tool, BINARY, *words.split()]
            done = subprocess.run(
                [*command, "-o", "/dev/null", "-q"], capture_output=True, text=True
            )
            if "Device not supported" in done.stdout:
                self.skipTest("compute-sanitizer does not run on this machine")
            with self.subTest(f"{tool} {words}"):
                self.assertRegex(done.stdout, r"SUMMARY: (0 errors|0 hazards)", done.stdout[:2000])
                self.assertIn(done.returncode, (0, 5), done.stderr)
