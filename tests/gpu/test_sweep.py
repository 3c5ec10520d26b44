"""The curve, against the textbook method, other seeds and known figures."""

import runpy
import statistics
from collections import defaultdict

from gpu_support import KIB, MIB, GpuTest, HopperTest, level_cycles, measured, only, select
from support import BINARY, REPOSITORY

SEEDS = range(1, 11)


def level_of(row):
    """The level on whose plateau a row of the default sweep lies; None on a slope."""
    for level in select(measured()["levels"], mode=row["mode"]):
        is_inside = row["ws_bytes"] <= 0.9 * (level["fits_bytes"] or float("inf"))
        if is_inside and abs(row["latency_cycles"] / level["latency_cycles"] - 1) < 0.02:
            return level["level"]
    return None


class MethodTest(GpuTest):
    def lap_cycles(self, *line):
        """Three whole laps use up a row's time, and so it may miss the precision."""
        (row,) = self.rows(*line)
        self.assertIn(row["status"], ("ok", "noisy"))
        return float(row["latency_cycles"])

    def test_the_fast_method_finds_the_levels_of_the_textbook_one(self):
        bench = runpy.run_path(str(REPOSITORY / "bench" / "against_exact.py"))
        gaps = bench["find_gaps"](BINARY)
        print(*gaps, sep="\n")
        self.assertGreater(len(gaps), len(measured()["levels"]))
        self.assertEqual([str(gap) for gap in gaps if not gap.is_met], [])

    def assert_agrees_with_exact(self, *line):
        for fast, exact in zip(measured(*line)["rows"], measured(*line, "--exact")["rows"]):
            most = max(2, fast["ci95_pct"] + exact["ci95_pct"])
            self.assert_within(fast["latency_cycles"], exact["latency_cycles"], most, fast)

    def test_the_warm_up_leaves_l1_as_one_thread_does(self):
        # The single sizes are on the steepest step of Hopper's slope.
        for sizes, carveout in (("64K:1M,244K", 0), ("128K:256K,215K", 25), ("64K:256K,156K", 50)):
            self.assert_agrees_with_exact("--ws", sizes, "--mode", "ca", "--carveout", carveout)

    def test_evict_first_modes_agree_with_the_textbook_method(self):
        self.assert_agrees_with_exact("--ws", "200K,560K,4M,8M,16M", "--mode", "cs,lu,no-allocate")

    def test_the_widest_warm_up_leaves_no_hits_in_l1(self):
        rows = [row for seed in SEEDS for row in measured("--seed", seed)["rows"]]
        rows = [row for row in rows if row["ws_bytes"] >= 16 * MIB]
        gaps = [
            ca["latency_cycles"] / cg["latency_cycles"] - 1
            for ca, cg in zip(select(rows, mode="ca"), select(rows, mode="cg"))
        ]
        self.assertLess(abs(statistics.mean(gaps)), 0.001)

    def test_a_row_can_be_repeated_alone(self):
        for mode in ("cs", "cg"):
            after = measured("--ws", "64K,2M,4M", "--mode", "evict-last,cg,cs")["rows"]
            expected = only(after, ws_bytes=4 * MIB, mode=mode)["latency_cycles"]
            self.assert_within(self.lap_cycles("--ws", "4M", "--mode", mode), expected, 2)

    def test_levels_are_steady_over_seeds(self):
        for seed in SEEDS:
            for level in measured("--seed", seed)["levels"]:
                usual = level_cycles(level["level"], level["mode"])
                self.assert_within(level["latency_cycles"], usual, 1, level)

    def test_intervals_cover_the_mean_and_are_not_padded(self):
        repeats = defaultdict(list)
        for seed in SEEDS:
            for row in measured("--seed", seed)["rows"]:
                repeats[row["ws_bytes"], row["mode"]].append(row)
        covers, widths = [], []
        for rows in repeats.values():
            if len(rows) < len(SEEDS) or level_of(rows[0]) in (None, "L1"):
                continue
            cycles = [row["latency_cycles"] for row in rows]
            for row in rows:
                half_width = row["latency_cycles"] * row["ci95_pct"] / 100
                covers.append(abs(row["latency_cycles"] - statistics.mean(cycles)) <= half_width)
                widths.append(half_width / statistics.stdev(cycles))
        coverage, width = statistics.mean(covers), statistics.median(widths)
        print(f"{len(covers)} intervals: {coverage:.1%} cover, at {width:.2f} deviations")
        self.assertGreaterEqual(coverage, 0.93)
        self.assertLessEqual(width, 3)

    def test_compare_calls_ten_more_runs_the_same(self):
        self.l2chase("-o", "base.csv")
        for _ in range(10):
            self.l2chase("-o", "new.csv")
            verdicts = {row["verdict"] for row in self.rows("compare", "base.csv", "new.csv")}
            self.assertEqual(verdicts, {"same"})

    def test_single_loads_average_to_the_sweep(self):
        sizes = ("--ws", "16K,4M,256M", "--mode", "ca")
        for means in measured("hist", *sizes)["percentiles"]:
            swept = only(measured(*sizes)["rows"], ws_bytes=means["ws_bytes"])["latency_cycles"]
            self.assertAlmostEqual(means["mean_cycles"], swept, delta=max(2, 0.02 * swept))

    def test_every_gpu_is_measured(self):
        gpus = {row["uuid"] for row in self.rows("devices") if row["index"]}
        rows = self.rows("--device", "all", "--ws", "4M", "--mode", "cg")
        self.assertEqual(sorted(row["uuid"] for row in rows), sorted(gpus))


class FiguresTest(HopperTest):
    def test_l1_reads_32_to_its_edge(self):
        rows = [
            row for row in select(measured()["rows"], mode="ca") if row["ws_bytes"] <= 208 * KIB
        ]
        self.assertGreater(len(rows), 50)
        for row in rows:
            self.assertAlmostEqual(row["latency_cycles"], 32, delta=0.3, msg=row["ws_bytes"])

    def test_the_four_levels(self):
        levels = [level["level"] for level in select(measured()["levels"], mode="ca")]
        self.assertEqual(levels, ["L1", "L2", "L2-mixed", "DRAM"])
        for name, cycles in (("L2", 283), ("L2-mixed", 522), ("DRAM", 674)):
            self.assert_within(level_cycles(name), cycles, 6, name)

    def test_the_writing_of_a_long_chain_leaves_no_hits_for_the_first_mode(self):
        # Only a row that is timed on the nodes written last could have them, so this tries many.
        for seed in SEEDS:
            for row in measured("--seed", seed)["rows"]:
                if row["ws_bytes"] >= 2 * row["l2_bytes"]:
                    self.assert_within(row["latency_cycles"], level_cycles("DRAM"), 1.5, row)

    def test_bypassing_l1_makes_no_miss_cheaper(self):
        verdicts = [row["verdict"] for row in measured()["verdict"]]
        self.assertEqual(verdicts, ["costs", *["no difference"] * 3])

    def test_the_map_has_two_partitions_and_their_spread(self):
        result = measured("map")
        self.assertEqual({row["partition"] for row in result["rows"]}, {0, 1})
        spread = only(result["spread"], partition="all")
        self.assert_within(spread["min_cycles"], 270, 3)
        self.assert_within(spread["max_cycles"], 298, 3)
