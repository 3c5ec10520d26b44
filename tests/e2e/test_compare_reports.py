"""`compare` on the folders of reports, and on recordings of `map` and `load`."""

import random
import shutil
import unittest

from comparing import (
    DIFFERENT,
    INCONCLUSIVE,
    LATENCIES,
    SAME,
    UNREADABLE,
    ComparingTest,
    edit_report,
    edited,
    keep_columns,
    less_bandwidth,
    not_same,
    scaled,
    slower_sm,
)
from model_recordings import Model
from model_reports import MEMORIES, PEAKS_GB_S, SMS, Report, healthy_report
from pictures import texts
from support import RECORDINGS, REPOSITORY, csv_rows

RECORDED = [RECORDINGS / "report", RECORDINGS / "h200"]


class ReportTest(ComparingTest):
    def write(self, name, report, seed=0):
        return report.write(self.folder / name, seed)

    def against_usual(self, report, status):
        return self.both_ways(self.write("a", Report()), self.write("b", report, 1), status)

    def edit(self, name, change, source="a"):
        return edit_report(self.folder / source, self.folder / "b", name, change).name


class RecordedReportTest(ReportTest):
    def test_less_bandwidth_or_any_one_slow_sm_is_different(self):
        for source in RECORDED:
            shutil.rmtree(self.folder / "b", ignore_errors=True)
            self.both_ways(source, source, SAME)
            result = self.both_ways(
                source, self.edit("load.csv", less_bandwidth(0.85), source), DIFFERENT
            )
            self.assert_change(
                result, -15, level="DRAM", traffic="read", statistic="peak", experiment="load"
            )
            rows = csv_rows((source / "map.csv").read_text("utf-8"))
            rows.sort(key=lambda row: float(row["latency_cycles"]))
            for row in (rows[0], rows[len(rows) // 2], rows[-1]):
                self.edit("map.csv", slower_sm(row["sm"], 1.3), source)
                result = self.both_ways(source, "b", DIFFERENT)
                self.assertEqual(not_same(result, "statistic", "sm"), {("slowest", int(row["sm"]))})

    def test_a_sweep_alone_meets_the_sweep_of_a_report_and_the_rest_is_named(self):
        notes = self.both_ways(RECORDINGS / "report", RECORDINGS / "sweep.csv", SAME)["notes"]
        rest = "map, load, hops, addresses, handoff, bandwidth, other memories"
        self.assertIn(rest, " ".join(notes))

    def test_each_file_of_a_report_is_the_same_as_its_folder_under_any_name(self):
        source = RECORDED[0]
        for name in (
            "sweep",
            "memories",
            "map",
            "load",
            "hops",
            "addresses",
            "handoff",
            "bandwidth",
        ):
            with self.subTest(name):
                shutil.copyfile(source / f"{name}.csv", self.folder / "copy.csv")
                result = self.compared(source, "copy.csv", status=SAME)
                found = {row["experiment"] for row in result["rows"]} - {None}
                self.assertEqual(found, {"sweep" if name == "memories" else name})
                notes = " ".join(result["notes"])
                self.assertNotIn("differ:", notes)
                self.assertNotIn("differences:", notes)
                self.assertEqual("other memories" in notes, name != "memories")
                self.assertEqual("sweep," in notes, name != "sweep")

    def test_settings_are_those_of_the_part_that_both_hold(self):
        text = (RECORDED[0] / "hops.csv").read_text("utf-8")
        self.put("hops.csv", edited(text, lambda _: {"stride_bytes": 256}))
        notes = self.both_ways(RECORDED[0], "hops.csv", SAME)["notes"]
        self.assertIn("Settings that affect latency differ: stride_bytes 256 B, not 128 B.", notes)

    def test_a_report_without_its_sweep_is_one_recording(self):
        shutil.copytree(RECORDED[0], self.folder / "b")
        (self.folder / "b" / "sweep.csv").unlink()
        result = self.both_ways(RECORDED[0], "b", INCONCLUSIVE)
        self.assertEqual(len(result["recordings"]), 1)
        cells = ("recording", "experiment", "level", "remark")
        self.assertEqual(not_same(result, *cells), {(1, "sweep", None, "not-measured")})
        self.assertNotIn("differ", " ".join(result["notes"]))
        self.flagged_files(RECORDED[0], RECORDED[0], "b", status=INCONCLUSIVE)
        self.assertEqual(len(self.result["recordings"]), 3)
        self.assertEqual(not_same(self.result, *cells), {(3, "sweep", None, "not-measured")})

    def test_the_host_memory_of_a_cpu_is_its_main_sweep(self):
        source = REPOSITORY / "tests" / "releases" / "1.0" / "report"
        rows = self.compared(source, source, status=SAME)["rows"]
        self.assertEqual({row["other_memory"] for row in rows}, {None})

    def test_recordings_of_earlier_releases_are_compared(self):
        releases = [sweep.parent for sweep in REPOSITORY.glob("tests/releases/*/sweep.csv")]
        self.assertGreater(len(releases), 1)
        for release in releases:
            for name in ("report", "sweep.csv", "map.csv", "load.csv"):
                self.compared(release / name, release / name, status=SAME)


class PairTest(ReportTest):
    def test_cards_that_number_their_sms_and_partitions_otherwise_are_the_same(self):
        for number in range(1, 6):
            result = self.against_usual(Report(Model(number)), SAME)
        self.assertEqual(len(result["recordings"]), 1)
        experiments = {row["experiment"] for row in result["rows"]}
        self.assertEqual(experiments, {None, "sweep", "map", "load"})

    def test_each_bandwidth_is_judged_by_itself(self):
        chance = random.Random(1)
        for level, traffic in PEAKS_GB_S:
            factor = chance.uniform(0.5, 0.85)
            with self.subTest(f"{level} {traffic}"):
                result = self.against_usual(Report(bandwidth={(level, traffic): factor}), DIFFERENT)
                found = not_same(result, "level", "traffic", "statistic")
                self.assertEqual(found - {(None, None, "runtime-copy")}, {(level, traffic, "peak")})
                self.assert_change(
                    result, 100 * (factor - 1), level=level, traffic=traffic, statistic="peak"
                )

    def test_latency_under_load_is_judged_but_not_the_knee(self):
        self.against_usual(Report(knee_share=0.6), SAME)
        self.edit("load.csv", lambda row: float(row["bandwidth_gb_s"]) > 0 and scaled(row, 1.3))
        result = self.both_ways("a", "b", DIFFERENT)
        self.assertEqual(not_same(result, "statistic"), {("busy",)})

    def test_random_slow_sms(self):
        chance = random.Random(2)
        for trial in range(15):
            slow = {
                sm: chance.uniform(1.2, 2) for sm in chance.sample(range(SMS), chance.randint(1, 3))
            }
            with self.subTest(trial):
                result = self.against_usual(Report(Model(trial), slower=slow), DIFFERENT)
                ((statistic, sm),) = not_same(result, "statistic", "sm")
                self.assertEqual(statistic, "slowest")
                self.assertIn(sm, slow)

    def test_the_reason_names_a_slow_sm_or_a_missing_experiment(self):
        """The one test of these words."""
        self.assertIn("(SM 7)", self.against_usual(Report(slower={7: 1.3}), DIFFERENT)["reason"])
        self.write("b", Report())
        (self.folder / "b" / "sweep.csv").unlink()
        result = self.compared("a", "b", status=INCONCLUSIVE)
        self.assertEqual(result["reason"], "sweep not measured")

    def test_the_sms_of_each_partition_are_counted(self):
        chance = random.Random(3)
        self.against_usual(Report(first_partition_sms=49), SAME)
        for sms in chance.sample(range(5, 46), 5):
            result = self.against_usual(Report(first_partition_sms=sms), DIFFERENT)
            self.assertIn(
                ("partition-1", SMS - sms, 50), not_same(result, "statistic", "value", "reference")
            )
        result = self.against_usual(Report(first_partition_sms=0), DIFFERENT)
        self.assertIn(("partitions", 1, 2), not_same(result, "quantity", "value", "reference"))

    def test_sms_of_unknown_partition_are_no_difference(self):
        self.write("a", Report())
        for unknown, status in ((1, SAME), (30, INCONCLUSIVE), (SMS, INCONCLUSIVE)):
            self.edit("map.csv", lambda row, n=unknown: int(row["sm"]) < n and {"partition": ""})
            self.both_ways("a", "b", status)

    def test_the_other_memories_with_room_for_the_host_and_for_placement(self):
        for memory in MEMORIES:
            with self.subTest(memory):
                status = SAME if memory in ("host", "cluster") else DIFFERENT
                self.against_usual(Report(slower={memory: 1.2}), status)
                result = self.against_usual(Report(slower={memory: 1.5}), DIFFERENT)
                self.assertEqual(not_same(result, "other_memory"), {(memory,)})

    def test_a_sweep_of_another_memory_meets_that_memory_of_a_report(self):
        self.write("a", Report())
        lines = (self.folder / "a" / "memories.csv").read_text().splitlines(keepends=True)
        self.put("shared.csv", lines[0] + "".join(line for line in lines if ",shared," in line))
        result = self.both_ways("a", "shared.csv", SAME)
        self.assertEqual({row["level"] for row in result["rows"]}, {None, "shared"})
        notes = " ".join(result["notes"])
        self.assertIn("sweep, map, load, cluster memory, constant memory, host memory,", notes)
        self.assertNotIn("differ", notes)

    def test_map_and_load_alone(self):
        self.write("a", Report())
        self.write("b", Report(bandwidth=dict.fromkeys(PEAKS_GB_S, 2 / 3), slower={7: 1.3}))
        for name in ("map.csv", "load.csv"):
            self.both_ways(f"a/{name}", f"b/{name}", DIFFERENT)
            self.both_ways("a", f"b/{name}", DIFFERENT)
            self.both_ways("a", f"a/{name}", SAME)
        rows = self.both_ways("a/map.csv", "a/load.csv", INCONCLUSIVE)["rows"]
        self.assertEqual({row["quantity"] for row in rows}, {"clock_mhz"})

    def test_a_slow_clock_is_told_as_such(self):
        whole = self.against_usual(Report(Model(clock_mhz=1440)), DIFFERENT)
        for result in (whole, self.compared("a/map.csv", "b/map.csv", status=DIFFERENT)):
            self.assert_change(result, -20, quantity="clock_mhz")
            found = not_same(result, "quantity", "remark")
            self.assertEqual(
                {quantity for quantity, remark in found if remark != "clock"}, {"clock_mhz"}
            )

    def test_a_map_in_one_unit_has_its_stated_clock(self):
        for name, mhz in (("a", 1800), ("b", 1440)):
            text = (
                self.folder / self.write(name, Report(Model(clock_mhz=mhz))) / "map.csv"
            ).read_text()
            text = edited(text, lambda _, mhz=mhz: {"clock_mhz": mhz})
            names = [column for column in csv_rows(text)[0] if column not in LATENCIES]
            self.put(f"{name}.csv", keep_columns(text, *names, "latency_cycles"))
        self.assert_change(self.both_ways("a.csv", "b.csv", DIFFERENT), -20, quantity="clock_mhz")

    def test_the_other_memories_are_measured_after_the_sweep(self):
        self.write("a", Report())
        self.edit("memories.csv", lambda row: scaled(row, 2, ["latency_ns"]))
        (warning,) = self.compared("a", "b", status=DIFFERENT)["warnings"]
        self.assertIn("from 1800 to 900 MHz", warning)


class GapTest(ReportTest):
    def test_a_report_that_lacks_an_experiment_is_not_the_same(self):
        self.write("a", Report())
        for name in ("sweep", "map", "load"):
            self.write("b", Report())
            (self.folder / "b" / f"{name}.csv").unlink()
            result = self.both_ways("a", "b", INCONCLUSIVE)
            self.assertIn((name, "not-measured"), not_same(result, "experiment", "remark"))
            flagged_files = self.flagged_files("a", "a", "b", status=INCONCLUSIVE)
            self.assertEqual(flagged_files, {"b": "inconclusive"})

    def test_a_map_or_load_that_was_cut_short_is_never_the_same_or_different(self):
        chance = random.Random(4)
        self.write("a", Report())
        for name in ("map.csv", "load.csv"):
            lines = (self.folder / "a" / name).read_text().splitlines(keepends=True)
            for kept in (18, 35, *chance.sample(range(2, len(lines)), 8)):
                with self.subTest(f"{name} {kept}"):
                    self.write("b", Report())
                    self.put(f"b/{name}", "".join(lines[:kept]))
                    self.both_ways("a", "b", INCONCLUSIVE)

    def test_disturbed_rows_convict_nobody_and_clear_nobody(self):
        def disturbed(row):
            return {**scaled(row, 3), "status": "disturbed"}

        self.write("a", Report())
        for name, is_hit in (
            ("map.csv", lambda row: row["sm"] == "7"),
            ("map.csv", lambda row: True),
            ("load.csv", lambda row: row["bandwidth_gb_s"] == "3000.0"),
            ("load.csv", lambda row: True),
        ):
            self.edit(name, lambda row, is_hit=is_hit: is_hit(row) and disturbed(row))
            self.both_ways("a", "b", INCONCLUSIVE)
            self.assertEqual(
                self.flagged_files("a", "a", "b", status=INCONCLUSIVE), {"b": "inconclusive"}
            )
            self.l2chase("compare", f"b/{name}", f"b/{name}", status=INCONCLUSIVE)

    def test_a_slow_sm_shows_beside_a_disturbed_one(self):
        self.write("a", Report())
        self.write("slow", Report(slower={3: 1.3}))
        self.edit("map.csv", lambda row: row["sm"] == "7" and {"status": "disturbed"}, "slow")
        self.both_ways("a", "b", DIFFERENT)

    def test_a_torn_file_is_named_and_the_rest_of_its_report_compared(self):
        self.write("a", Report())
        self.write("b", Report())
        self.put("b/map.csv", (self.folder / "a" / "map.csv").read_text()[:-100])
        self.assertIn("b/map.csv", self.both_ways("a", "b", UNREADABLE)["warnings"][0])
        self.put("b/sweep.csv", Model(slower={"L2": 1.3}).text())
        self.both_ways("a", "b", DIFFERENT)

    def test_refusals(self):
        self.write("a", Report())
        (self.folder / "empty").mkdir()
        self.assert_refused(["compare", "empty", "a"], "empty is no report", status=UNREADABLE)
        before = (self.folder / "a" / "map.csv").read_text()
        self.assert_refused(["compare", "a/", "a/", "-o", "a/map.csv"], "would replace")
        self.assertEqual((self.folder / "a" / "map.csv").read_text(), before)


class FleetTest(ReportTest):
    def fleet(self, count, seed=1):
        chance = random.Random(seed)
        return [healthy_report(number, chance, 0.01) for number in range(count)]

    def write_all(self, reports):
        return [self.write(f"n{number}", report) for number, report in enumerate(reports)]

    def test_random_faults_in_random_fleets(self):
        chance = random.Random(5)
        for trial in range(6):
            reports = self.fleet(chance.randint(8, 16), trial)
            narrow, slow, uneven = chance.sample(range(len(reports)), 3)
            reports[narrow].bandwidth[chance.choice(list(PEAKS_GB_S))] = chance.uniform(0.6, 0.85)
            reports[slow].slower[chance.randrange(SMS)] = chance.uniform(1.3, 2)
            reports[uneven].first_partition_sms = chance.randint(20, 42)
            with self.subTest(trial):
                self.assertEqual(
                    self.flagged_files(*self.write_all(reports), status=DIFFERENT),
                    {f"n{number}": "different" for number in (narrow, slow, uneven)},
                )

    def test_many_folders_keep_their_order_and_their_faults(self):
        reports = self.fleet(19)
        reports[17].bandwidth["DRAM", "read"] = 0.7
        folders = self.write_all(reports)
        (self.folder / "empty").mkdir()
        folders.insert(12, "empty")
        self.assertEqual(
            self.flagged_files(*folders, status=DIFFERENT),
            {"empty": "inconclusive", "n17": "different"},
        )
        self.assertEqual([each["file"] for each in self.result["recordings"]], folders)
        self.assertIn(("empty", "unreadable"), not_same(self.result, "file", "remark"))

    def test_the_files_may_be_given_apart_or_joined(self):
        reports = self.fleet(4)
        reports[2].bandwidth["DRAM", "read"] = 0.7
        names = ("sweep", "map", "load")
        files = [f"{folder}/{name}.csv" for name in names for folder in self.write_all(reports)]
        self.assertEqual(self.flagged_files(*files, status=DIFFERENT), {"n2/load.csv": "different"})
        self.put("all.csv", "".join((self.folder / name).read_text() for name in files))
        self.flagged_files("all.csv", status=DIFFERENT)
        verdicts = [each["verdict"] for each in self.result["recordings"]]
        self.assertEqual(verdicts, ["same", "same", "different", "same"])
        self.compared("all.csv", "n0", "n1", "n2", "n3", status=SAME)

    def test_an_unusual_ecc_state_or_memory_clock_is_mentioned(self):
        reports = self.fleet(4)
        for report in reports:
            report.sweep.columns = {"memory_clock_mhz": 2600, "ecc": "on"}
        reports[1].sweep.columns = {"memory_clock_mhz": 1600, "ecc": "off"}
        self.flagged_files(*self.write_all(reports), status=SAME)
        words = "memory_clock_mhz 1600, not 2600; ecc off, not on"
        self.assertRegex(" ".join(self.result["notes"]), f"node1 .* has {words}")
        self.assertIn(words, " ".join(self.compared("n0", "n1", status=SAME)["notes"]))

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_the_plot_shows_what_is_different(self):
        reports = self.fleet(9)
        reports[2].bandwidth["DRAM", "read"] = 0.7
        reports[5].slower = {"shared": 1.4, 7: 1.3}
        folders = self.write_all(reports)
        self.l2chase("compare", "--fleet", *folders, "--plot", "a.svg", status=DIFFERENT)
        shown = texts((self.folder / "a.svg").read_bytes())
        for words in ("DRAM read bandwidth", "slowest SM cycles", "shared cycles", "same: 7"):
            self.assertIn(words, shown)
