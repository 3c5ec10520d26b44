"""The judgement of bench/speed_after_leave.py, on a model of a host whose speed wanders."""

import random
import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
import speed_after_leave as bench


def measure(seed, cost_pct, processes_pct):
    """The host slows two turns in three, each by up to a half."""
    chance = random.Random(seed)

    def turn_us():
        return 9000 * chance.gauss(1, 0.002) * chance.choice([1, *[chance.uniform(1, 1.5)] * 2])

    def process(factor):
        factor *= chance.gauss(1, processes_pct / 100)
        return [factor * turn_us() for _ in range(60)]

    groups = ([process(factor) for _ in range(4)] for factor in (1, 1 + cost_pct / 100))
    return bench.change_pct(*groups)


class SpeedAfterLeaveTest(unittest.TestCase):
    def verdicts(self, cost_pct, processes_pct):
        found = (measure(seed, cost_pct, processes_pct) for seed in range(50))
        return {bench.judge(low, high).split(":")[0] for _, low, high in found}

    def test_a_cost_of_two_percent_is_told_from_none(self):
        self.assertEqual(self.verdicts(0, 0.1), {"met"})
        self.assertEqual(self.verdicts(2, 0.1), {"MISSED"})
        self.assertEqual(self.verdicts(-2, 0.1), {"MISSED"})

    def test_processes_that_differ_are_not_taken_for_a_pass(self):
        self.assertNotIn("met", self.verdicts(0, 5))

    def test_the_interval_holds_the_cost_in_nineteen_runs_of_twenty(self):
        found = [measure(seed, 3, 2) for seed in range(1000)]
        self.assertAlmostEqual(sum(low <= 3 <= high for _, low, high in found), 950, delta=20)
