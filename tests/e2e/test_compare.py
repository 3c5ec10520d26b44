"""`compare BASE NEW...` on model recordings."""

import json
import random

from comparing import (
    DIFFERENT,
    INCONCLUSIVE,
    LATENCIES,
    SAME,
    UNREADABLE,
    keep_columns,
    slower_between,
)
from model_recordings import KIB, LEVELS, MIB, Model
from support import ProgramTest, csv_rows


def flagged(rows):
    """The levels, and the clock, that are not the same."""
    of_levels = (row for row in rows if not row["statistic"])
    return {(row["level"], row["quantity"]) for row in of_levels if row["verdict"] != "same"}


def remarks(rows):
    """Of the rows of levels that are not the same."""
    of_levels = (row for row in rows if row["level"] and row["verdict"] != "same")
    return {(row["level"], row["remark"]) for row in of_levels}


def change_pct(rows, level, quantity):
    row = next(row for row in rows if (row["level"], row["quantity"]) == (level, quantity))
    return float(row["difference_pct"])


class CompareTest(ProgramTest):
    def write(self, name, recording, seed=0):
        text = recording if isinstance(recording, str) else recording.text(seed)
        (self.folder / name).write_text(text, encoding="utf-8")

    def compare(self, base, new, status, *options):
        """Returns the rows, and the summary with its lines joined."""
        self.write("base.csv", base, seed=1)
        self.write("new.csv", new, seed=2)
        done = self.l2chase(
            "compare", "base.csv", "new.csv", "-o", "out.csv", *options, status=status
        )
        return self.file_rows("out.csv"), " ".join(done.stdout.split())

    def test_ten_runs_on_one_gpu_are_the_same(self):
        chance = random.Random(1)
        for run in range(11):
            model = Model(
                slower={name: chance.uniform(0.99, 1.01) for name in LEVELS},
                larger={name: chance.uniform(0.96, 1.04) for name in LEVELS},
                columns={"seed": run},
                noise=0.005,
            )
            self.write(f"{run}.csv", model, seed=run)
        rows = self.rows("compare", *(f"{run}.csv" for run in range(11)))
        self.assertEqual(len(rows), 10 * 20)
        self.assertEqual({row["verdict"] for row in rows}, {"same"})

    def test_each_level_that_is_8_percent_slower_is_found(self):
        for level in LEVELS:
            with self.subTest(level):
                rows, _ = self.compare(Model(), Model(slower={level: 1.08}), DIFFERENT)
                self.assertEqual(flagged(rows), {(level, "latency_cycles"), (level, "latency_ns")})
                self.assertAlmostEqual(change_pct(rows, level, "latency_cycles"), 8, delta=0.4)

    def test_tolerance_decides(self):
        self.compare(Model(), Model(slower={"L2": 1.08}), SAME, "--tolerance", 10)
        self.compare(Model(), Model(slower={"L2": 1.03}), SAME)
        self.compare(Model(), Model(slower={"L2": 0.97}), DIFFERENT, "--tolerance", 2)

    def test_a_halved_l2_is_found_on_any_usual_grid(self):
        for steps in (3, 4, 8):
            with self.subTest(steps):
                halved = Model(larger={"L2": 0.5, "L2-mixed": 0.5}, steps=steps, refined=False)
                rows, _ = self.compare(Model(), halved, DIFFERENT)
                self.assertIn(("L2", "halfway_bytes"), flagged(rows))
                self.assertNotIn(("L2", "latency_cycles"), flagged(rows))
                self.assertLess(change_pct(rows, "L2", "halfway_bytes"), -40)

    def test_a_halved_l2_is_found_when_the_next_level_is_gone_too(self):
        halved = Model(larger={"L2": 0.5, "L2-mixed": 0.5}, slower={"L2-mixed": 640 / 480})
        rows, _ = self.compare(Model(), halved, DIFFERENT)
        edges = [r for r in rows if (r["level"], r["quantity"]) == ("L2", "halfway_bytes")]
        self.assertEqual([row["verdict"] for row in edges], ["different"] * 2)

    def test_a_grid_too_coarse_to_tell_is_not_the_same(self):
        coarse = {"steps": 1, "refined": False}
        halved = Model(larger={"L1": 0.5}, **coarse)
        rows, _ = self.compare(Model(**coarse), halved, INCONCLUSIVE)
        self.assertEqual(remarks(rows), {("L1", "uncertain")})

    def test_other_grids_ranges_and_modes_are_the_same(self):
        other = Model(steps=4, refined=False, smallest=16 * KIB, largest=1024 * MIB, modes=("ca",))
        rows, summary = self.compare(Model(), other, SAME)
        self.assertEqual({row["level"] for row in rows}, {"", *LEVELS})
        self.assertRegex(summary, "ca,cg.* 1 GiB.* 256 MiB")

    def test_a_lone_point_is_never_a_difference(self):
        model = Model(steps=4, refined=False, modes=("cg",), smallest=8 * MIB)
        text = keep_columns(model.text(), "ws_bytes", "mode", "latency_cycles")
        self.write("base.csv", text)
        lines = text.splitlines()
        for at in range(1, len(lines)):
            for factor in (0.6, 1.5):
                start, cycles = lines[at].rsplit(",", 1)
                wild = [*lines[:at], f"{start},{float(cycles) * factor}", *lines[at + 1 :]]
                self.write("new.csv", "\n".join(wild) + "\n")
                done = self.l2chase("compare", "base.csv", "new.csv", status=None)
                self.assertIn(done.returncode, (SAME, INCONCLUSIVE), done.stdout)

    def single_size(self, size, factor, status, **columns):
        one = {"smallest": size, "largest": size, "columns": columns}
        slower = Model(slower=dict.fromkeys(LEVELS, factor), **one)
        self.compare(slower, Model(**one), status)
        return self.compare(Model(**one), slower, status)[0]

    def test_a_single_size_with_a_tight_interval_can_differ(self):
        for size in (8 * KIB, 4 * MIB, 256 * MIB):
            self.single_size(size, 1.02, SAME)
            self.single_size(size, 1.1, DIFFERENT)
        slow = Model(slower={"L2": 3}, smallest=4 * MIB, largest=4 * MIB)
        self.compare(Model(), slow, DIFFERENT)

    def test_but_not_with_a_wide_interval_or_none(self):
        self.single_size(4 * MIB, 1.3, INCONCLUSIVE, ci95_pct=20)
        rows = self.single_size(4 * MIB, 3, INCONCLUSIVE, ci95_pct="")
        self.assertEqual({row["remark"] for row in rows if row["level"]}, {"lone-point"})

    def test_nor_by_as_little_as_a_moved_edge_explains(self):
        for size, columns in ((28 * MIB, {}), (56 * MIB, {}), (4 * MIB, {"l2_bytes": ""})):
            self.single_size(size, 1.3, INCONCLUSIVE, **columns)
            self.single_size(size, 3, DIFFERENT, **columns)
        at_l1s_end = {"smallest": 190 * KIB, "largest": 190 * KIB}
        self.compare(Model(**at_l1s_end), Model(larger={"L1": 0.96}, **at_l1s_end), INCONCLUSIVE)

    def test_a_changed_clock_is_told_from_changed_cycles(self):
        rows, _ = self.compare(Model(), Model(clock_mhz=1440), DIFFERENT)
        self.assertAlmostEqual(change_pct(rows, "", "clock_mhz"), -20, delta=0.1)
        laid_to_clock = {(r["level"], r["quantity"]) for r in rows if r["remark"] == "clock"}
        self.assertEqual(flagged(rows) - laid_to_clock, {("", "clock_mhz")})
        self.assertLessEqual({("L1", "latency_ns"), ("DRAM", "latency_cycles")}, laid_to_clock)

    def test_changed_cycles_show_beside_a_changed_clock(self):
        for level, factor in (("L2", 1.1), ("L1", 0.9)):
            both = Model(clock_mhz=1440, slower={level: factor})
            rows, _ = self.compare(Model(), both, DIFFERENT)
            self.assertEqual({each for each in remarks(rows) if each[1] != "clock"}, {(level, "")})

    def test_a_small_clock_change_does_not_push_dram_over(self):
        self.compare(Model(), Model(clock_mhz=1872, slower={"DRAM": 1.03}), SAME)

    def test_a_level_that_one_side_did_not_reach_is_inconclusive(self):
        for pair, empty in (
            ((Model(), Model(largest=8 * MIB)), "value"),
            ((Model(largest=8 * MIB), Model()), "reference"),
        ):
            rows, _ = self.compare(*pair, INCONCLUSIVE)
            self.assertEqual(
                remarks(rows), {("L2-mixed", "not-measured"), ("DRAM", "not-measured")}
            )
            self.assertEqual({row[empty] for row in rows if row["level"] == "DRAM"}, {""})

    def test_a_level_that_has_vanished_is_a_difference(self):
        rows, _ = self.compare(Model(), Model(slower={"L2-mixed": 640 / 480}), DIFFERENT)
        self.assertIn(("L2-mixed", "no-plateau"), remarks(rows))

    def test_noise_makes_a_difference_inconclusive(self):
        noisy = Model(slower={"DRAM": 1.08}, columns={"status": "noisy", "ci95_pct": 20})
        rows, _ = self.compare(Model(), noisy, INCONCLUSIVE)
        self.assertIn(("DRAM", "uncertain"), remarks(rows))

    def test_model_settings_and_driver_are_named(self):
        columns = {"device": "Synthetic 2", "carveout_pct": 50, "driver": "13.1", "sm": 7}
        _, summary = self.compare(Model(), Model(columns=columns), SAME)
        for column, value in columns.items():
            self.assertIn(f"{column} {value}", summary)

    def test_a_clock_excuses_nothing_between_models(self):
        other = Model(clock_mhz=1440, columns={"device": "Synthetic 2"})
        rows, _ = self.compare(Model(), other, DIFFERENT)
        self.assertNotIn("clock", {row["remark"] for row in rows})

    def test_minimal_files_compare_in_the_unit_they_share(self):
        plain = Model(modes=("ca",), slower={"DRAM": 1.2}).text()
        minimal = keep_columns(plain, "ws_bytes", "latency_ns")
        rows, summary = self.compare(Model(), minimal, DIFFERENT)
        self.assertEqual(flagged(rows), {("DRAM", "latency_ns")})
        self.assertNotIn("differ:", summary)

    def test_nothing_in_common_is_inconclusive(self):
        rows, _ = self.compare(Model(modes=("ca",)), Model(modes=("cg",)), INCONCLUSIVE)
        self.assertEqual({row["quantity"] for row in rows}, {"clock_mhz"})

    def test_each_gpu_of_a_node_meets_its_own_baseline(self):
        def node(*factors):
            return "".join(
                Model(number, slower={"L2": factor}, columns={"host": "big"}).text()
                for number, factor in enumerate(factors)
            )

        self.compare(node(0.9, 1, 1.1), node(0.9, 1, 1.1), SAME)
        rows, _ = self.compare(node(0.9, 1, 1.1), node(1, 1, 1.1), DIFFERENT)
        self.assertEqual({r["uuid"][:12] for r in rows if r["verdict"] != "same"}, {"GPU-00000000"})
        self.write("new.csv", node(0.9, 1))
        done = self.l2chase("compare", "base.csv", "new.csv", status=INCONCLUSIVE)
        self.assertRegex(done.stderr, "big GPU-00000002-.* has no new recording")

    def test_a_baseline_of_several_runs_offers_the_one_with_the_same_modes(self):
        runs = [Model(modes=(mode,), columns={"run_id": f"r{mode}"}) for mode in ("ca", "cg")]
        for run in runs:
            self.compare("".join(each.text() for each in runs), run, SAME)

    def test_an_unreadable_file_does_not_stop_the_others(self):
        self.write("base.csv", Model())
        done = self.l2chase("compare", "base.csv", "gone.csv", "base.csv", status=UNREADABLE)
        self.assertIn("gone.csv", done.stderr)
        verdicts = {(row["file"], row["recording_verdict"]) for row in csv_rows(done.stdout)}
        self.assertEqual(verdicts, {("gone.csv", "inconclusive"), ("base.csv", "same")})

    def test_json_has_one_verdict_for_each_recording(self):
        self.write("base.csv", Model())
        self.write("new.csv", Model(slower={"L1": 1.5}, noise=0))
        done = self.l2chase("compare", "base.csv", "new.csv", "--format", "json", status=DIFFERENT)
        result = json.loads(done.stdout)
        (verdict,) = result["recordings"]
        self.assertEqual((verdict["verdict"], verdict["host"]), ("different", "node0"))
        self.assertEqual(flagged(result["rows"]), {("L1", unit) for unit in LATENCIES})
        for unit in LATENCIES:
            self.assertAlmostEqual(change_pct(result["rows"], "L1", unit), 50, delta=0.5)

    def test_the_summary_gives_each_reason(self):
        """The one test of their words."""
        ca, cg = Model(modes=("ca",)), Model(modes=("cg",))
        only = [keep_columns(ca.text(), "ws_bytes", unit) for unit in LATENCIES]
        bump = slower_between(ca.text(), 2 * MIB, 8 * MIB, 1.5)
        for base, new, words in (
            (ca, bump, r"different: latency \+\S+% from 2 MiB to 8 MiB\."),
            (ca, Model(slower={"L1": 1.5}, noise=0), r"different: L1 latency \+(49|50)"),
            (ca, Model(larger={"L2": 0.7}), "L2 capacity -"),
            (ca, Model(clock_mhz=1440), r"clock -20.0% \(1440 MHz, not 1800\); the levels"),
            (ca, Model(clock_mhz=1440, slower={"L2": 1.1}), r"L2 cycles \+"),
            (Model(largest=8 * MIB), ca, "DRAM not measured in the baseline"),
            (ca, Model(slower={"DRAM": 1.08}, columns={"ci95_pct": 20}), "uncertain by"),
            (ca, cg, "no mode or sizes in common"),
            (*only, "only cycles"),
        ):
            self.assertRegex(self.compare(base, new, None)[1], words)

    def test_refusals(self):
        self.write("good.csv", Model())
        self.write("busy.csv", Model(columns={"status": "disturbed"}))
        self.write("hist.csv", Model(columns={"kind": "hist"}))
        self.assert_refused(["compare"], "baseline")
        self.assert_refused(["compare", "good.csv"], "--fleet")
        self.assert_refused(["compare", "--fleet"], "no file")
        self.assert_refused(["compare", "good.csv", "good.csv", "--tolerance", "-1"], "-1")
        self.assert_refused(["compare", "gone.csv", "good.csv"], "gone.csv", status=UNREADABLE)
        self.assert_refused(["compare", "hist.csv", "good.csv"], "no sweep", status=UNREADABLE)
        self.assert_refused(["compare", "busy.csv", "good.csv"], "disturbed", status=INCONCLUSIVE)
