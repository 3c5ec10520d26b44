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
    as_one_file,
    csv_text,
    edited,
    keep_columns,
    not_same,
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


def verdicts(results):
    return [result["verdict"] for result in results]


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
        return result

    def assert_all_found(self, trials):
        """Each trial is a base, a copy of it, and the sizes and the factor to change in that."""
        results = self.many_both_ways([(base, slower_between(*new)) for base, *new in trials])
        for trial, ((base, _, smallest, largest, _), result) in enumerate(zip(trials, results)):
            with self.subTest(trial):
                changed = [size for size in sizes_of(base) if smallest <= size <= largest]
                self.assertEqual(stretches(result), {(changed[0], changed[-1])})

    def test_edits_of_an_h100_are_named_by_their_sizes(self):
        for smallest, largest, factor in (
            (200, 256, 3),
            (2, 8, 1.5),
            (4, 25, 1.12),
            (128, 256, 1.12),
        ):
            with self.subTest(smallest):
                new = slower_between(H100, smallest * MIB, largest * MIB, factor)
                result = self.assert_found(H100, new, smallest * MIB, largest * MIB)
                self.assert_change(result, 100 * (factor - 1), statistic="curve")

    def test_a_bump_or_a_dip_is_not_reported_as_an_edge(self):
        for factor in (1.5, 0.6):
            new = slower_between(H100, 2 * MIB, 8 * MIB, factor)
            result = self.assert_found(H100, new, 2 * MIB, 8 * MIB)
            self.assertEqual(not_same(result, "statistic"), {("curve",)})

    def test_random_stretches_of_random_gpus(self):
        """The stretch is a doubling or more, so that part of it is clear of any edge."""
        chance = random.Random(1)
        trials = []
        for _ in range(60):
            model = random_gpu(chance, steps=chance.choice((4, 8, 16)))
            smallest = KIB * 2 ** chance.uniform(0, 17)
            largest = smallest * 2 ** chance.uniform(1, 4)
            factor = chance.uniform(1.1, 3) ** chance.choice((1, -1))
            trials.append((model.text(1), model.text(2), smallest, largest, factor))
        self.assert_all_found(trials)

    def test_random_stretches_of_coarse_cpu_curves_on_plateaus_and_slopes(self):
        chance = random.Random(2)
        trials = []
        for _ in range(60):
            base = random_cpu(chance)
            smallest = 2 ** chance.randint(12, 27)
            largest = smallest * 2 ** chance.randint(1, 4)
            factor = chance.uniform(1.35, 3) ** chance.choice((1, -1))
            trials.append((base, base, smallest, largest, factor))
        self.assert_all_found(trials)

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
        fine, pairs = Model().text(), []
        for _ in range(20):
            coarse = Model(steps=chance.choice((2, 3)), refined=False, smallest=3 * KIB).text()
            smallest = MIB * 2 ** chance.uniform(-1, 1)
            pairs += [(fine, coarse), (fine, slower_between(coarse, smallest, 3 * smallest, 1.2))]
        self.assertEqual(verdicts(self.many_both_ways(pairs)), ["same", "different"] * 20)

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
        pairs = []
        for _ in range(240):
            smallest = chance.uniform(16, 28) * MIB
            zoom = {"smallest": smallest, "largest": smallest * chance.uniform(1.05, 1.6)}
            zoom.update(steps=chance.choice((16, 64)), refined=False)
            pairs.append((Model(**zoom).text(1), Model(larger={"L2": 0.96}, **zoom).text(2)))
        self.assertNotIn("different", verdicts(self.many_both_ways(pairs)))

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
        self.assert_change(result, -11, level="L2", quantity="halfway_bytes")

    def test_swapping_never_changes_the_verdict(self):
        """The changes are near the limits, where a rule that favours one side would show."""
        chance = random.Random(5)
        texts = []
        for trial in range(150):
            for _ in range(2):
                model = Model(
                    slower={chance.choice(LEVELS): chance.uniform(0.95, 1.05)},
                    larger={chance.choice(LEVELS): chance.uniform(0.88, 1.12)},
                    clock_mhz=1800 * chance.choice((1, 1, chance.uniform(0.95, 1.05))),
                    noise=chance.choice((0.002, 0.002, 0.02)),
                    modes=chance.choice((("ca",), ("plain",), ("ca", "cg"), ("ca", "plain"))),
                    steps=chance.choice((2, 4, 8, 8)),
                    largest=chance.choice((64, 256, 256, 256)) * MIB,
                )
                texts.append(model.text(trial))
        found = verdicts(self.many_both_ways(list(zip(texts[::2], texts[1::2]))))
        for verdict in ("same", "different", "inconclusive"):
            self.assertGreater(found.count(verdict), 10, found)


class FleetTest(ComparingTest):
    def test_an_h100_that_is_three_times_slower_over_half_its_dram(self):
        self.put("bad.csv", slower_between(H100, 128 * MIB, math.inf, 3))
        for count in (2, 3, 49):
            with self.subTest(count):
                files = [self.put("good.csv", H100)] * count + ["bad.csv"]
                flagged = self.flagged_files(*files, status=DIFFERENT)
                self.assertEqual(flagged, {"bad.csv": "different"})
                self.assertEqual(stretches(self.result), {(128 * MIB, 256 * MIB)})
                self.assert_change(self.result, 200, statistic="curve")

    def test_a_random_stretch_of_a_random_member(self):
        """Each trial is of another model, and so a group of its own."""
        chance = random.Random(6)
        fleets, expected = [], set()
        for trial in range(25):
            texts = [
                healthy(number, chance, 0.01).text() for number in range(chance.randint(4, 12))
            ]
            bad = chance.randrange(len(texts))
            smallest = KIB * 2 ** chance.uniform(0, 16)
            factor = chance.uniform(1.25, 3) ** chance.choice((1, -1))
            texts[bad] = slower_between(texts[bad], smallest, 3 * smallest, factor)
            fleets.append(texts[0] + "".join(text.split("\n", 1)[1] for text in texts[1:]))
            expected.add((trial + 1, f"node{bad}", "different"))
        self.flagged_files(self.put("all.csv", as_one_file(fleets, "device")), status=DIFFERENT)
        self.assertEqual(not_same(self.result, "group", "host", "recording_verdict"), expected)

    def test_a_level_that_only_one_member_has(self):
        files = write_fleet(self.folder, [Model(number) for number in range(5)])
        self.put(files[-1], slower_between(Model(4).text(), 128 * MIB, math.inf, 1.3))
        self.assertEqual(self.flagged_files(*files, status=DIFFERENT), {files[-1]: "different"})
        self.assertIn(("DRAM-slow", "no-plateau"), not_same(self.result, "level", "remark"))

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
        result = self.both_ways("a.csv", "b.csv", INCONCLUSIVE)
        self.assertEqual({row["quantity"] for row in result["rows"]}, {"halfway_bytes"})
        flagged = self.flagged_files("a.csv", "a.csv", "b.csv", status=INCONCLUSIVE)
        self.assertEqual(flagged, {"b.csv": "inconclusive"})

    def test_two_modes_without_their_column_are_no_curve(self):
        self.put("a.csv", H100)
        self.put("b.csv", keep_columns(H100, "ws_bytes", "latency_cycles"))
        result = self.compared("a.csv", "b.csv", status=INCONCLUSIVE)
        self.assertEqual(not_same(result, "remark"), {("mixed-curves",)})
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
        self.assertIn("window_bytes", " ".join(notes))

    def test_two_windows_are_two_settings(self):
        for is_cut in (True, False):
            small, large = (with_window(H100, size, is_cut) for size in (MIB, 64 * MIB))
            files = self.put("a.csv", small), self.put("b.csv", large)
            notes = self.compared(*files, status=SAME)["notes"]
            self.assertIn("window_bytes 64 MiB", " ".join(notes))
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
