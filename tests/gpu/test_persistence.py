"""Windows, the advisor and the experiments."""

import math
import signal
import subprocess

from gpu_support import BINARY, HopperTest, level_cycles, measured, only, select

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
    "set-aside/unused": "nothing",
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
        before = self.cycles(*EVICTED), measured("explain", "set-aside")["answers"][0]["verdict"]
        for words in (["explain"], ["persist", "--ws", "8M:64M"]):
            with subprocess.Popen([BINARY, *words], stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                process.send_signal(signal.SIGINT)
                process.communicate()
            self.assertEqual(process.returncode, 128 + signal.SIGINT)
            self.assert_within(self.cycles(*EVICTED), before[0], 1)
            self.assertEqual(self.rows("explain", "set-aside")[0]["verdict"], before[1])


class AdvisorTest(HopperTest):
    def test_a_scan_of_48m_beats_the_recipe(self):
        advice = only(measured("persist", "--ws", "48M")["advice"], reuse="cyclic")
        self.assertEqual(advice["verdict"], "helps")
        self.assertLessEqual(advice["against_recipe_pct"], -4)

    def test_look_ups_in_48m_do_as_well_as_ratio_1_and_beat_no_window(self):
        result = measured("persist", "--ws", "48M")
        rows = select(result["rows"], reuse="random")
        again_us = only(result["advice"], reuse="random")["kernel_us"]
        self.assertLessEqual(again_us, 1.05 * only(rows, ratio_1=1)["kernel_us"])
        self.assertLessEqual(again_us, 0.85 * only(rows, strategy="none")["kernel_us"])

    def test_at_16m_streaming_loads_beat_a_window(self):
        chosen = select(measured("persist", "--ws", "16M")["rows"], recommended=1)
        self.assertEqual([row["strategy"] for row in chosen], ["stream-loads"] * 2)


class ExplainTest(HopperTest):
    def test_the_known_answers(self):
        found = verdicts(measured("explain"))
        self.assertEqual({question: found[question] for question in VERDICTS}, VERDICTS)
        self.assertNotIn("inconclusive", found.values())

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
