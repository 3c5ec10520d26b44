"""`compare` finds a difference wherever it lies on a curve, and is the same both ways round."""

import math
import random
import shutil
import unittest

from comparing import (
    DIFFERENT,
    INCONCLUSIVE,
    SAME,
    ComparingTest,
    csv_text,
    edited,
    keep_columns,
    scaled,
    slower_between,
)
from model_recordings import KIB, LEVELS, MIB, Model, healthy, write_fleet
from pictures import texts
from support import RECORDINGS, csv_rows

H100 = (RECORDINGS / "sweep.csv").read_text(encoding="utf-8")
NS_ONLY = ("ws_bytes", "mode", "latency_ns")


def random_gpu(chance, **settings):
    l2 = chance.uniform(0.2, 1.5)
    return Model(
        slower={name: chance.uniform(0.9, 1.1) for name in LEVELS},
        larger={"L1": chance.uniform(0.3, 1.3), "L2": l2, "L2-mixed": l2},
        **settings,
    )


def random_cpu(chance):
    """As published curves are: nanoseconds, one size per doubling, and plateaus that slope."""
    latency, rows = chance.uniform(1, 3), []
    edges = [chance.randint(15, 17), chance.randint(19, 21), chance.randint(23, 25)]
    for doublings in range(12, 29):
        steep = doublings - 1 in edges or doublings - 2 == edges[-1]
        latency *= chance.uniform(1.8, 4) if steep else chance.uniform(1, 1.15)
        rows.append({"ws_bytes": 2**doublings, "latency_ns": f"{latency:.2f}"})
    return csv_text(rows)


def sizes_of(text):
    return sorted({int(row["ws_bytes"]) for row in csv_rows(text)})


def stretches(result):
    rows = (row for row in result["rows"] if row["statistic"] == "curve")
    return {(row["from_bytes"], row["to_bytes"]) for row in rows if row["verdict"] == "different"}


def with_edge_moved(text, smallest, largest, factor):
    """Stretches the size axis by `factor` between two sizes, which should lie on plateaus."""
    return edited(
        text,
        lambda row: (
            smallest <= int(row["ws_bytes"]) <= largest
            and {"ws_bytes": round(int(row["ws_bytes"]) * factor)}
        ),
    )


class StretchTest(ComparingTest):
    def assert_found(self, base, new, smallest, largest):
        result = self.both_ways(self.put("a.csv", base), self.put("b.csv", new), DIFFERENT)
        changed = [size for size in sizes_of(base) if smallest <= size <= largest]
        self.assertEqual(stretches(result), {(changed[0], changed[-1])})
        return result["reason"]

    def test_edits_of_an_h100_are_named_by_their_sizes(self):
        for smallest, largest, factor, words in (
            (200, 256, 3, r"latency \+200.0% from 215 MiB to 256 MiB"),
            (2, 8, 1.5, r"latency \+50.0% from 2 MiB to 8 MiB"),
            (4, 25, 1.12, r"latency \+12.0% from 4 MiB to 24.7 MiB"),
            (128, 256, 1.12, r"latency \+12.0% from 128 MiB to 256 MiB"),
        ):
            with self.subTest(words):
                new = slower_between(H100, smallest * MIB, largest * MIB, factor)
                self.assertRegex(self.assert_found(H100, new, smallest * MIB, largest * MIB), words)

    def test_a_bump_or_a_dip_is_not_reported_as_an_edge(self):
        for factor in (1.5, 0.6):
            new = slower_between(H100, 2 * MIB, 8 * MIB, factor)
            reason = self.assert_found(H100, new, 2 * MIB, 8 * MIB)
            self.assertEqual(reason, f"latency {100 * (factor - 1):+.1f}% from 2 MiB to 8 MiB")

    def test_random_stretches_of_random_gpus(self):
        """The stretch is a doubling or more, so that part of it is clear of any edge."""
        chance = random.Random(1)
        for trial in range(60):
            model = random_gpu(chance, steps=chance.choice((4, 8, 16)))
            smallest = KIB * 2 ** chance.uniform(0, 17)
            largest = smallest * 2 ** chance.uniform(1, 4)
            factor = chance.uniform(1.1, 3) ** chance.choice((1, -1))
            with self.subTest(trial):
                new = slower_between(model.text(2), smallest, largest, factor)
                self.assert_found(model.text(1), new, smallest, largest)

    def test_random_stretches_of_coarse_cpu_curves_on_plateaus_and_slopes(self):
        chance = random.Random(2)
        for trial in range(60):
            base = random_cpu(chance)
            smallest = 2 ** chance.randint(12, 27)
            largest = smallest * 2 ** chance.randint(1, 4)
            factor = chance.uniform(1.35, 3) ** chance.choice((1, -1))
            with self.subTest(trial):
                new = slower_between(base, smallest, largest, factor)
                self.assert_found(base, new, smallest, largest)

    def test_a_stretch_in_one_mode_or_one_unit(self):
        base = Model().text()
        in_ns = keep_columns(slower_between(base, 2 * MIB, 8 * MIB, 1.3), *NS_ONLY)
        in_cg = edited(
            base,
            lambda row: row["mode"] == "cg" and int(row["ws_bytes"]) <= 4 * KIB and scaled(row, 2),
        )
        self.assert_found(base, in_ns, 2 * MIB, 8 * MIB)
        self.assert_found(base, in_cg, 0, 4 * KIB)

    def test_a_stretch_is_found_across_different_grids(self):
        chance = random.Random(3)
        for trial in range(20):
            coarse = Model(steps=chance.choice((2, 3)), refined=False, smallest=3 * KIB).text()
            smallest = MIB * 2 ** chance.uniform(-1, 1)
            with self.subTest(trial):
                self.both_ways(self.put("a.csv", Model().text()), self.put("b.csv", coarse), SAME)
                self.put("b.csv", slower_between(coarse, smallest, 3 * smallest, 1.2))
                self.both_ways("a.csv", "b.csv", DIFFERENT)

    def test_slopes_with_no_level_are_compared(self):
        zoom = {"smallest": 26 * MIB, "largest": 30 * MIB, "steps": 64, "refined": False}
        self.put("a.csv", Model(**zoom).text(1))
        result = self.both_ways("a.csv", self.put("b.csv", Model(**zoom).text(2)), SAME)
        self.assertIn("curve", {row["statistic"] for row in result["rows"]})
        self.put("b.csv", slower_between(Model(**zoom).text(2), 0, math.inf, 2))
        self.both_ways("a.csv", "b.csv", DIFFERENT)


class CoarseTest(ComparingTest):
    def curve(self, name, latencies, column, step):
        rows = [
            {"ws_bytes": round(16 * KIB * step**place), column: latency}
            for place, latency in enumerate(latencies)
        ]
        return self.put(name, csv_text(rows))

    def test_the_slope_of_a_short_plateau_is_no_noise(self):
        for mixed in ([500, 525], [500, 512, 528]):
            step = 2 ** (1 / len(mixed))
            l1, l2, dram = (
                [cycles] * n * len(mixed) for cycles, n in ((30, 4), (260, 7), (700, 4))
            )
            self.curve("a.csv", l1 + l2 + mixed + dram, "latency_cycles", step)
            self.curve("b.csv", l1 + l2 + [495, *mixed[1:]] + dram, "latency_cycles", step)
            rows = self.both_ways("a.csv", "b.csv", SAME)["rows"]
            self.assertIn("L2-mixed", {row["level"] for row in rows})

    def test_a_curve_that_is_nowhere_faster_has_no_faster_level(self):
        """The slower one pauses in its climb, at sizes where the other is still climbing."""
        caches = [1.2] * 3 + [4.5] * 5
        self.curve("a.csv", [*caches, 9, 18, 35, 60, 100, 160, 160, 160], "latency_ns", 2)
        self.curve("b.csv", [*caches, 20, 50, 108, 109, 110, 160, 200, 215], "latency_ns", 2)
        levels = [row["level"] for row in self.rows("levels", "a.csv", "b.csv")]
        self.assertEqual(levels.count("DRAM"), 2)
        rows = self.both_ways("a.csv", "b.csv", DIFFERENT)["rows"]
        self.assertGreater(min(r["difference_pct"] for r in rows if r["verdict"] != "same"), 0)


class EdgeTest(ComparingTest):
    def test_an_edge_that_moves_with_the_pages_is_no_difference(self):
        """An H100's L2 ends about 1 MiB earlier or later, by the pages that a process gets."""
        self.put("a.csv", H100)
        for factor in (0.94, 0.96, 1.04, 1.06):
            with self.subTest(factor):
                self.put("b.csv", with_edge_moved(H100, 12 * MIB, 90 * MIB, factor))
                self.both_ways("a.csv", "b.csv", SAME)
                self.assertEqual(self.flagged_files("a.csv", "a.csv", "b.csv", status=SAME), {})

    def test_nor_is_it_in_a_range_that_ends_on_the_edge(self):
        chance = random.Random(4)
        for trial in range(240):
            smallest = chance.uniform(16, 28) * MIB
            zoom = {"smallest": smallest, "largest": smallest * chance.uniform(1.05, 1.6)}
            zoom.update(steps=chance.choice((16, 64)), refined=False)
            with self.subTest(trial):
                self.put("a.csv", Model(**zoom).text(1))
                self.put("b.csv", Model(larger={"L2": 0.96}, **zoom).text(2))
                self.assertIn(
                    self.both_ways("a.csv", "b.csv", None)["status"], (SAME, INCONCLUSIVE)
                )

    def test_nor_is_a_ledge_that_renames_the_levels_of_a_cpu(self):
        def cpu(ledge_ns):
            plateaus = {32 * KIB: 1.2, 256 * KIB: 3.7, 600 * KIB: ledge_ns, 8 * MIB: 16.5}
            rows = []
            for size in (round(4 * KIB * 2 ** (step / 8)) for step in range(16 * 8)):
                latency = next((ns for end, ns in plateaus.items() if size <= end), 160)
                rows.append({"ws_bytes": size, "latency_ns": latency, "uuid": "cpu"})
            return csv_text(rows)

        self.both_ways(self.put("a.csv", cpu(16.5)), self.put("b.csv", cpu(8.3)), INCONCLUSIVE)

    def test_an_edge_that_is_a_tenth_lower_is_different_both_ways(self):
        self.put("b.csv", with_edge_moved(H100, 12 * MIB, 40 * MIB, 0.89))
        result = self.both_ways(self.put("a.csv", H100), "b.csv", DIFFERENT)
        self.assertRegex(result["reason"], r"^L2 capacity -11\.0%")

    def test_swapping_never_changes_the_verdict(self):
        """The changes are near the limits, where a rule that favours one side would show."""
        chance = random.Random(5)
        statuses = []
        for trial in range(150):
            for name in ("a.csv", "b.csv"):
                model = Model(
                    slower={chance.choice(LEVELS): chance.uniform(0.95, 1.05)},
                    larger={chance.choice(LEVELS): chance.uniform(0.88, 1.12)},
                    clock_mhz=1800 * chance.choice((1, 1, chance.uniform(0.95, 1.05))),
                    noise=chance.choice((0.002, 0.002, 0.02)),
                    modes=chance.choice((("ca",), ("plain",), ("ca", "cg"), ("ca", "plain"))),
                    steps=chance.choice((2, 4, 8, 8)),
                    largest=chance.choice((64, 256, 256, 256)) * MIB,
                )
                self.put(name, model.text(trial))
            with self.subTest(trial):
                statuses.append(self.both_ways("a.csv", "b.csv", None)["status"])
        for status in (SAME, DIFFERENT, INCONCLUSIVE):
            self.assertGreater(statuses.count(status), 10, statuses)


class FleetTest(ComparingTest):
    def test_an_h100_that_is_three_times_slower_over_half_its_dram(self):
        self.put("bad.csv", slower_between(H100, 128 * MIB, math.inf, 3))
        for count in (2, 3, 49):
            with self.subTest(count):
                files = [self.put("good.csv", H100)] * count + ["bad.csv"]
                flagged = self.flagged_files(*files, status=DIFFERENT)
                self.assertEqual(flagged, {"bad.csv": "different"})
                self.assertIn("+200.0% from 128 MiB to 256 MiB", self.result["reason"])

    def test_a_random_stretch_of_a_random_member(self):
        chance = random.Random(6)
        for trial in range(25):
            models = [healthy(number, chance, 0.01) for number in range(chance.randint(4, 12))]
            files = write_fleet(self.folder, models)
            bad = chance.randrange(len(files))
            smallest = KIB * 2 ** chance.uniform(0, 16)
            factor = chance.uniform(1.25, 3) ** chance.choice((1, -1))
            self.put(files[bad], slower_between(models[bad].text(), smallest, 3 * smallest, factor))
            with self.subTest(trial):
                flagged = self.flagged_files(*files, status=DIFFERENT)
                self.assertEqual(flagged, {files[bad]: "different"})

    def test_a_level_that_only_one_member_has(self):
        files = write_fleet(self.folder, [Model(number) for number in range(5)])
        self.put(files[-1], slower_between(Model(4).text(), 128 * MIB, math.inf, 1.3))
        self.assertEqual(self.flagged_files(*files, status=DIFFERENT), {files[-1]: "different"})
        self.assertRegex(self.result["reason"], r"DRAM-slow latency \S+ \(a level on one side only")

    def test_such_a_level_is_inconclusive_where_no_other_member_measured(self):
        files = write_fleet(self.folder, [Model(number) for number in range(5)])
        longer = Model(4, largest=2048 * MIB).text()
        self.put(files[-1], slower_between(longer, 512 * MIB, math.inf, 1.3))
        flagged = self.flagged_files(*files, status=INCONCLUSIVE)
        self.assertEqual(flagged, {files[-1]: "inconclusive"})

    def test_two_members_that_disagree_on_a_stretch_are_both_in_doubt(self):
        self.put("a.csv", H100)
        for factor in (1.08, 1.11, 1.15, 2):
            self.put("b.csv", slower_between(H100, 2 * MIB, 3 * MIB, factor))
            for copies in (1, 2):
                flagged = self.flagged_files(*["a.csv", "b.csv"] * copies, status=INCONCLUSIVE)
                self.assertEqual(flagged, {"a.csv": "inconclusive", "b.csv": "inconclusive"})


class ColumnsTest(ComparingTest):
    def test_cycles_against_nanoseconds_is_inconclusive(self):
        tripled = slower_between(H100, 0, math.inf, 3)
        self.put("a.csv", keep_columns(H100, "ws_bytes", "mode", "latency_cycles"))
        self.put("b.csv", keep_columns(tripled, "ws_bytes", "mode", "latency_ns"))
        reason = self.both_ways("a.csv", "b.csv", INCONCLUSIVE)["reason"]
        self.assertIn("no latency was compared, as one has only cycles and the other only", reason)
        flagged = self.flagged_files("a.csv", "a.csv", "b.csv", status=INCONCLUSIVE)
        self.assertEqual(flagged, {"b.csv": "inconclusive"})

    def test_two_modes_without_their_column_are_no_curve(self):
        self.put("a.csv", H100)
        self.put("b.csv", keep_columns(H100, "ws_bytes", "latency_cycles"))
        reason = self.compared("a.csv", "b.csv", status=INCONCLUSIVE)["reason"]
        self.assertIn("repeats of a size disagree", reason)
        self.assert_refused(["compare", "b.csv", "a.csv"], "a mode or run_id", status=INCONCLUSIVE)

    def test_columns_describes_another_tools_table(self):
        rows = (row for row in csv_rows(H100) if row["mode"] == "ca")
        self.put("b.txt", "".join(f"{row['latency_ns']} {row['ws_bytes']}\n" for row in rows))
        files = self.put("a.csv", H100), "b.txt"
        self.compared(*files, "--columns", "ws_bytes=2,latency_ns=1", status=SAME)
        self.assert_refused(["compare", *files, "--columns", "nonsense"], "--columns")

    def test_a_file_without_its_empty_columns_stays_in_its_group(self):
        chance = random.Random(7)
        rows = csv_rows(H100)
        empty = [name for name in rows[0] if not any(row[name] for row in rows)]
        self.put("a.csv", H100)
        for dropped in (empty, *(chance.sample(empty, chance.randint(1, 5)) for _ in range(5))):
            self.put(
                "b.csv", keep_columns(H100, *(name for name in rows[0] if name not in dropped))
            )
            self.assertEqual(self.flagged_files("a.csv", "a.csv", "b.csv", status=SAME), {})
            self.assertEqual({each["group"] for each in self.result["recordings"]}, {1})
        self.put("a.csv", with_window(H100, MIB))
        self.put("b.csv", keep_columns(H100, *(name for name in rows[0] if name not in empty)))
        notes = self.compared("a.csv", "b.csv", status=SAME)["notes"]
        self.assertIn("Settings that affect latency differ: window_bytes none, not 1 MiB.", notes)

    def test_two_windows_are_two_settings(self):
        for is_cut in (True, False):
            small, large = (with_window(H100, size, is_cut) for size in (MIB, 64 * MIB))
            files = self.put("a.csv", small), self.put("b.csv", large)
            notes = self.compared(*files, status=SAME)["notes"]
            self.assertIn("latency differ: window_bytes 64 MiB, not 1 MiB.", " ".join(notes))
            for operands in (files * 2, [self.put("both.csv", small + large)] * 2):
                self.flagged_files(*operands, status=SAME)
                groups = [each["group"] for each in self.result["recordings"]]
                self.assertEqual(groups, [1, 2, 1, 2])

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_and_legends_name_them(self):
        for is_cut in (True, False):
            small, large = (with_window(H100, size, is_cut) for size in (MIB, 64 * MIB))
            apart = self.put("a.csv", small), self.put("b.csv", large)
            for files in (apart, [self.put("both.csv", small + large)]):
                self.l2chase("plot", *files, "-o", "out.svg")
                shown = "\n".join(texts((self.folder / "out.svg").read_bytes()))
                self.assertIn("window of 1 MiB", shown)
                self.assertIn("window of 64 MiB", shown)


def with_window(text, size, is_cut=True):
    """l2chase cuts a window to the chain where that is shorter. An edit by hand may not."""
    return edited(
        text, lambda row: {"window_bytes": min(size, int(row["ws_bytes"])) if is_cut else size}
    )
