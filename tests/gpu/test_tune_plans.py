"""What `tune` does besides pinning: streaming, clearing the slow state of graphs, and saved plans.

The program checks its own results, and fails if one is wrong.
"""

import json
import re

from gpu_support import HopperTest

MOST_S = 12  # of a profile and a search
GAIN_PCT = -8


class PlanTest(HopperTest):
    def tune(self, kind, *options, mib=20):
        """What the program measured."""
        program = [self.program("plans"), kind, MOST_S, mib]
        output, self.words = self.tune_until_verdict("-o", "tried.json", *options, "--", *program)
        print(kind, *options, output.strip(), self.words[:600], sep=" | ")
        return json.loads(output)

    def decision(self):
        (decision,) = json.loads((self.folder / "tried.json").read_text())["decisions"]
        return decision

    def assert_streams(self, kind, *options):
        """A small pin in the set-aside as it was may add to the gain."""
        found, decision = self.tune(kind, *options), self.decision()
        self.assertRegex(self.words, r"^l2chase: (stream|pin): .*Stream a buffer")
        self.assertLess(found["step"], GAIN_PCT)
        self.assertEqual(decision["set_aside_bytes"], found["set_aside_bytes"])
        self.assert_within(decision["baseline_step_us"], found["alone_us"], 3)
        self.assertAlmostEqual(decision["step_change_pct"], found["step"], delta=3)
        return found

    def assert_plan_applies_to_its_shape_alone(self, kind, searched):
        search_ms = self.decision()["elapsed_ms"]
        found = self.tune(kind, "--plan", "plan.json")
        self.assertRegex(self.words, r"^l2chase: (stream|pin): ")
        self.assertAlmostEqual(found["step"], searched["step"], delta=2)
        self.assertLess(self.decision()["elapsed_ms"], search_ms)
        found = self.tune(kind, "--plan", "plan.json", mib=18)
        self.assertRegex(self.words, r"^l2chase: not tuned: .*the plan is for")
        self.assertEqual(len(re.findall("l2chase:", self.words)), 1)
        self.assertAlmostEqual(found["step"], 0, delta=2)

    def test_plain_launches_stream_and_their_plan_is_saved(self):
        found = self.assert_streams("eager", "--save", "plan.json")
        self.assert_plan_applies_to_its_shape_alone("eager", found)

    def test_a_graph_streams_and_its_plan_is_saved(self):
        found = self.assert_streams("graph", "--save", "plan.json")
        self.assert_plan_applies_to_its_shape_alone("graph", found)

    def test_an_updated_graph_never_runs_stale(self):
        """Each change must meet a plan in force, or the right result would show nothing. So those
        that may end the plan get a process each."""
        found = self.tune("updates", "--save", "plan.json")
        self.assertIn("Stream a buffer", self.words)
        for phase in ("step", "source", "parameters", "updated"):
            self.assertLess(found[phase], GAIN_PCT, phase)
        for kind in ("disables", "moves"):
            self.assertLess(self.tune(kind, "--plan", "plan.json")["step"], GAIN_PCT, kind)

    def test_the_slow_state_of_graphs_is_cleared_and_named(self):
        found = self.tune("slow")
        self.assertGreater(found["slow_us"], 1.08 * found["fresh_us"])
        self.assertRegex(self.words, r"^l2chase: clear: .*slow state.*one stream")
        self.assert_within(found["after_us"], found["fresh_us"], 3)
        change_pct = 100 * (found["after_us"] / found["slow_us"] - 1)
        self.assertAlmostEqual(self.decision()["step_change_pct"], change_pct, delta=3)

    def test_a_slow_state_that_comes_back_in_every_step_is_no_gain(self):
        found = self.tune("relapse")
        self.assertGreater(found["after_us"], 1.08 * found["fresh_us"])
        self.assertEqual(self.decision()["verdict"], "leave")
