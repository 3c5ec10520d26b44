"""Streams, the slow state of graphs, and the answer at once, on a model GPU whose L2 holds the
32 MiB that were touched last and were not streamed."""

import json

from tuned import GONE, SOLVER, UNTOUCHED, TuneTest

# b is used twice in each step, and a and c evict it in between unless they stream.
REUSE = "a=30 b=30 c=30 step:ra,wb,rc,wb"
TOO_LARGE = "a=96 step:ra"
NODES = "a=0.1 step:" + "ra," * 200 + "c graph"


class StreamTest(TuneTest):
    def tune(self, script, gpu="cached"):
        states = super().tune(script, "-o", "tried.json", gpu=gpu)
        self.decision = json.loads((self.folder / "tried.json").read_text())["decisions"][0]
        return states

    def test_what_is_not_used_again_streams_and_nothing_is_set_aside(self):
        for way in ("", "graph"):
            before, _, after = self.tune(f"{REUSE} {way} run:0.2 run:9 run:20")
            change = 100 * (after["step_us"] / before["step_us"] - 1)
            self.assertEqual(self.decision["verdict"], "stream")
            self.assert_state(after, UNTOUCHED)
            self.assertLess(change, -27)
            self.assertAlmostEqual(self.decision["step_change_pct"], change, delta=0.5)

    def test_a_buffer_that_is_too_large_streams_only_its_end(self):
        for way in ("", "graph"):
            before, _, after = self.tune(
                f"{TOO_LARGE} {way} run:0.2 run:9 run:20", "cached thrashing"
            )
            self.assertEqual(self.decision["verdict"], "stream")
            self.assertEqual(self.decision["unstreamed_bytes"], 30 << 20)
            self.assertIn("30 MiB from the start does not stream", self.words)
            self.assert_state(after, UNTOUCHED)
            self.assertAlmostEqual(after["step_us"] / before["step_us"], 1 - 0.6 * 30 / 96, 2)

    def test_other_work_gets_no_window(self):
        script = f"{REUSE} run:9 step:ra,ra run:1"
        self.assertEqual(
            self.tune(script)[-1]["step_us"], self.alone(script, "cached")[-1]["step_us"]
        )

    def test_an_updated_graph_never_runs_stale(self):
        for moment in (0.48, 0.6, 1.5, 9):
            for update in ("update:d", "disable"):
                self.tune(f"d=30 {REUSE} graph run:{moment} {update} free:a run:9")

    def test_a_window_follows_the_update_of_a_graph(self):
        *_, before, _, after = self.tune(f"d=30 {REUSE} graph run:9 run:1 update:d run:2 run:1")
        self.assertAlmostEqual(after["step_us"], before["step_us"], delta=0.2)

    def test_the_slow_state_of_graphs_is_cleared_and_named(self):
        before, _, after = self.tune(f"{NODES} overlap run:0.2 run:5 run:1")
        self.assertEqual(self.decision["verdict"], "clear")
        self.assertAlmostEqual(before["step_us"] - after["step_us"], 80, delta=1)
        self.assert_state(after, GONE)

    def test_but_not_where_it_is_absent_or_comes_back(self):
        for state in ("", "overlaps"):
            self.assert_state(self.tune(f"{NODES} {state} run:5")[-1], GONE)
            self.assertEqual(self.decision["verdict"], "leave")

    def test_with_nothing_to_win_it_leaves_at_once(self):
        for step in ("c", "ra,i,i", "va,i,i", "?"):
            script = f"{SOLVER} step:{step} run:{9 if step == '?' else 1.5}"
            self.assert_state(self.tune(script)[-1], GONE)
            self.assertRegex(self.words, "^l2chase: leave: .*The costliest: ")
