"""`compare --fleet` on model recordings."""

import random

from model_recordings import LEVELS, MIB, Model, healthy, write_fleet
from support import ProgramTest

SLOW = dict.fromkeys(LEVELS, 1.15)


def fleet_of(count, seed=1, scatter=0.02):
    chance = random.Random(seed)
    return [healthy(number, chance, scatter) for number in range(count)]


class FleetTest(ProgramTest):
    def compare(self, models, status, *more):
        """Returns the verdict on each host, or file without one, that is not the same."""
        files = write_fleet(self.folder, models)
        self.done = self.l2chase("compare", "--fleet", *files, *more, "-o", "o.csv", status=status)
        return {
            row["host"] or row["file"]: row["recording_verdict"]
            for row in self.file_rows("o.csv")
            if row["recording_verdict"] != "same"
        }

    def test_one_slow_recording_of_200_is_named_alone(self):
        models = fleet_of(200)
        models[77].slower = {name: 1.15 * own for name, own in models[77].slower.items()}
        models[77].columns = {"driver": "12.9"}
        self.assertEqual(self.compare(models, 4), {"node77": "different"})
        self.assertIn("node77 GPU-0000004d-0000-0000-0000-000000000000", self.done.stdout)
        self.assertIn("driver 12.9", self.done.stdout)
        self.assertEqual(len({row["recording"] for row in self.file_rows("o.csv")}), 200)
        self.assertLessEqual(len(self.done.stdout.splitlines()), 24)

    def test_beyond_the_tolerance_but_within_the_scatter_is_no_outlier(self):
        self.assertEqual(self.compare(fleet_of(60, scatter=0.04), 0), {})
        rows = self.file_rows("o.csv")
        self.assertGreater(max(abs(float(row["difference_pct"])) for row in rows), 8)

    def test_beyond_the_scatter_but_within_the_tolerance_is_no_outlier(self):
        models = [*fleet_of(20, scatter=0.001), Model(20, slower={"L2": 1.04})]
        self.assertEqual(self.compare(models, 0), {})
        self.assertEqual(self.compare(models, 4, "--tolerance", 2), {"node20": "different"})

    def test_noise_at_some_sizes_does_not_split_a_fleet(self):
        """Two pairs of healthy cards lie up to 6.3% apart by chance."""
        for factor, status in ((1.061, 0), (1.07, 5)):
            models = [Model(n, slower={"L2": factor if n < 2 else 1}) for n in range(4)]
            self.assertEqual(len(self.compare(models, status)), 4 if status else 0)

    def test_a_halved_l2_and_a_throttled_clock_are_outliers(self):
        models = fleet_of(16)
        models[1].larger = {"L2": 0.5, "L2-mixed": 0.5}
        models[2].clock_mhz = 1440
        self.assertEqual(self.compare(models, 4), {"node1": "different", "node2": "different"})
        rows = [row for row in self.file_rows("o.csv") if row["verdict"] == "different"]
        found = {(row["host"], row["quantity"]) for row in rows if row["remark"] != "clock"}
        self.assertIn(("node1", "halfway_bytes"), found)
        self.assertEqual({quantity for host, quantity in found if host == "node2"}, {"clock_mhz"})

    def test_throttled_clocks_are_named_however_many_they_are(self):
        for count, slow, mhz in (
            *((size, few, 450) for size in (2, 3, 4, 8) for few in range(1, size)),
            (4, 3, 1500),
            (32, 16, 1500),
            (32, 31, 900),
        ):
            with self.subTest(f"{slow} of {count} at {mhz}"):
                models = fleet_of(count, scatter=0.005)
                for model in models[:slow]:
                    model.clock_mhz = mhz
                named = {f"node{number}": "different" for number in range(slow)}
                self.assertEqual(self.compare(models, 4), named)
                rows = self.file_rows("o.csv")
                clocks = [row for row in rows if row["quantity"] == "clock_mhz"]
                self.assertEqual({round(float(row["reference"])) for row in clocks}, {1800})
                others = [row for row in rows if row["verdict"] != "same" and row not in clocks]
                self.assertEqual({row["remark"] for row in others}, {"clock"})

    def test_one_clock_that_is_a_little_ahead_of_many_is_the_outlier(self):
        models = [*fleet_of(15), Model(15, clock_mhz=2100)]
        self.assertEqual(self.compare(models, 4), {"node15": "different"})

    def test_models_slices_and_settings_form_groups(self):
        kinds = [{}, {"device": "Synthetic 2"}, {"sm_count": 16}, {"l2_bytes": 48 * MIB}]
        kinds.append({"carveout_pct": 50})
        models = [
            Model(3 * group + member, slower={"DRAM": 1 + group / 5}, columns=columns)
            for group, columns in enumerate(kinds)
            for member in range(3)
        ]
        self.assertEqual(self.compare(models, 0), {})
        groups = {row["host"]: int(row["group"]) for row in self.file_rows("o.csv")}
        self.assertEqual(groups, {f"node{number}": number // 3 + 1 for number in range(15)})
        self.assertIn("carveout_pct 50", self.done.stdout)

    def test_too_few_agree_is_said_once_and_never_of_an_outlier(self):
        self.compare([Model(0), Model(1, slower=SLOW)], 5)
        self.assertEqual(self.done.stdout.count("too few agree"), 2)
        slower = {"L2": 1.09, "DRAM": 1.5}
        self.compare([Model(0), Model(1, slower={"L2": 1.005}), Model(2, slower=slower)], 4)
        self.assertIn("split", {row["remark"] for row in self.file_rows("o.csv")})
        self.assertNotIn("too few agree", self.done.stdout)

    def test_groups_of_one_two_and_three(self):
        self.assertEqual(self.compare([Model(0)], 5), {"node0": "inconclusive"})
        self.assertEqual([row["remark"] for row in self.file_rows("o.csv")], ["no-peer"])
        self.assertEqual(self.compare([Model(0), Model(1, slower={"L2": 1.03})], 0), {})
        both = {"node0": "inconclusive", "node1": "inconclusive"}
        self.assertEqual(self.compare([Model(0), Model(1, SLOW)], 5), both)
        three = [Model(0), Model(1, SLOW), Model(2)]
        self.assertEqual(self.compare(three, 4), {"node1": "different"})

    def test_one_file_may_hold_the_whole_fleet(self):
        models = [*fleet_of(7), Model(7, SLOW)]
        (self.folder / "all.csv").write_text("".join(model.text() for model in models))
        self.assertEqual(self.compare([], 4, "all.csv"), {"node7": "different"})

    def test_bad_recordings_are_named_and_the_rest_compared(self):
        bad = {
            "empty.csv": ("", 1),
            "header.csv": (Model().text().splitlines(keepends=True)[0], 1),
            "torn.csv": (Model().text()[:-100], 1),
            "stopped.csv": ("".join(Model(8).text().splitlines(keepends=True)[:150]), 5),
            "busy.csv": (Model(9, columns={"status": "disturbed"}).text(), 5),
        }
        for name, (text, status) in bad.items():
            with self.subTest(name):
                (self.folder / name).write_text(text)
                verdicts = self.compare(fleet_of(4, scatter=0.005), status, name)
                self.assertEqual(list(verdicts.values()), ["inconclusive"])
                self.assertIn(name, self.done.stdout)
        verdicts = self.compare([*fleet_of(7), Model(7, SLOW)], 4, *bad)
        self.assertEqual((verdicts["node7"], len(verdicts)), ("different", 1 + len(bad)))

    def test_a_few_disturbed_rows_are_only_mentioned(self):
        (self.folder / "few.csv").write_text(Model(5).text().replace(",ok,", ",disturbed,", 3))
        self.assertEqual(self.compare(fleet_of(4, scatter=0.005), 0, "few.csv"), {})
        self.assertRegex(self.done.stderr, r"few.csv\): 3 of 320 rows are disturbed")

    def test_many_outliers_keep_the_summary_short(self):
        models = [Model(number, SLOW if number < 25 else {}) for number in range(70)]
        self.assertEqual(len(self.compare(models, 4)), 25)
        self.assertIn("and 5 more", self.done.stdout)
        self.assertRegex(self.done.stdout, r"45 \D+ 25 \D+ 0 ")
