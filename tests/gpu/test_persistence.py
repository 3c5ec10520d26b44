"""Windows and the experiments."""

import math
import signal
import subprocess
import time

from gpu_support import BINARY, HopperTest, level_cycles, measured, select

EVICTED = ("--ws", "8M", "--mode", "cg", "--evict", "256M")
VERDICTS = {
    "streams/covers": "no",
    "streams/shares": "yes",
    "overlap/normal": "the later read",
    "overlap/streaming": "Persisting",
    "overlap/release": "a Normal read / cudaCtxResetPersistingL2Cache",
    "windows/limit": "none up to 64",
    "graphs/alike": "yes",
    "graphs/inherits": "no",
    "properties/keeps": "Persisting",
    "properties/passes": "hitProp Streaming / missProp Streaming",
    "properties/evict-last": "yes",
    "overlap/release-writes": "Normal",
    "properties/passes-writes": "hitProp Streaming / missProp Streaming",
    "set-aside/full": "it slows it",
    "hit-ratio/fixed": "fixed by address",
    "hit-ratio/runs": "512 B",
    "hit-ratio/steps": "in steps of 1/16",
    "streaming/loads": "cs / lu / no-allocate / evict-first",
    "launches/l1": "no",
    "launches/l2": "yes",
    "fences/l1": "__threadfence / __threadfence_system",
    "bypass/l2": "no: the same",
    "bypass/dram": "no: the same",
    "flush/cost": "yes",
    "flush/pinned": "no",
}


def verdicts(result):
    return {f"{each['topic']}/{each['id']}": each["verdict"] for each in result["answers"]}


class WindowTest(HopperTest):
    def test_off_on_off_by_each_way_of_attaching(self):
        off = self.cycles(*EVICTED)
        self.assert_within(off, level_cycles("DRAM"), 2)
        for way in ("stream", "launch", "graph"):
            self.assert_within(self.cycles(*EVICTED, "--persist", "--attach", way), 370, 5, way)
            self.assert_within(self.cycles(*EVICTED), off, 1, way)

    def test_a_window_clamped_to_the_longest_still_pins(self):
        beyond = ("--ws", "160M", "--mode", "cg", "--evict", "256M")
        self.assertLess(self.cycles(*beyond, "--hit-ratio", "0.15"), 0.97 * self.cycles(*beyond))

    def test_an_interrupted_command_leaves_nothing_behind(self):
        def look(*words):
            done = subprocess.run(
                [self.program("leftovers"), *words], capture_output=True, check=True
            )
            return [float(word) for word in done.stdout.split()]

        limit, cycles = look()
        self.assertGreater(look("pin")[1], 1.2 * cycles, "it would not see pinned lines")
        for words in (["explain"], ["persist", "--ws", "8M:64M"]):
            with subprocess.Popen([BINARY, *words], stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                process.send_signal(signal.SIGINT)
                process.communicate()
            self.assertEqual(process.returncode, 128 + signal.SIGINT)
            after = look()
            self.assertEqual(after[0], limit)
            self.assert_within(after[1], cycles, 5)

    def test_a_second_interrupt_ends_an_exact_run(self):
        words = [BINARY, "--exact", "--ws", "1K,1G", "--mode", "cg"]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            for _ in range(2):
                time.sleep(0.5)  # the first falls within a launch of over ten seconds
                process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)


class ExplainTest(HopperTest):
    def test_the_known_answers(self):
        found = verdicts(measured("explain"))
        self.assertEqual({question: found[question] for question in VERDICTS}, VERDICTS)
        self.assertNotIn("inconclusive", found.values())
        self.assertRegex(found["set-aside/unused"], r"it slows .*writes / copies$")

    def test_written_data_outlives_a_read_of_l2s_size_and_the_advised_flush_is_clean(self):
        result = measured("explain", "flush")
        times = verdicts(result)["flush/size-written"].split("(")[1].rstrip(")")
        self.assertIn(times, ("2 x L2", "4 x L2"))
        ns = {row["case"]: row["value"] for row in select(result["rows"], question="cost")}
        self.assertLess(ns[f"after reading {times}"], 0.9 * ns["after writing 1 x L2"])
        self.assert_within(ns[f"after reading {times}"], ns["after reading 4 x L2"], 5)

    def test_five_runs_agree(self):
        for seed in range(2, 6):
            again = verdicts(measured("explain", "--seed", seed))
            self.assertEqual(again, verdicts(measured("explain")))

    def test_the_kept_share_is_a_staircase_of_sixteenths(self):
        stairs = select(measured("explain")["rows"], case="staircase")
        self.assertGreater(len(stairs), 32)
        for row in stairs:
            expected = min(1, (math.floor(16 * row["hit_ratio"]) + 1) / 16)
            self.assertAlmostEqual(row["kept_share"], expected, delta=0.02, msg=row["hit_ratio"])
