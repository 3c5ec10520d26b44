"""summary.json: its figures are those of the rows, and none comes from doubtful rows."""

import random
import re
import statistics

from reports import ReportTest
from support import REPOSITORY
from synthetic import KIB, MIB

UNITS = {"cycles": "cycles", "ns": "ns", "bytes": "bytes", "gb_s": "GB/s", "mhz": "MHz"}
UNITS.update({"pct": "%", "count": "count"})


def values(summary):
    return {key: figure["value"] for key, figure in summary["figures"].items()}


def numbers(rows, name="latency_cycles"):
    return [float(row[name]) for row in rows]


def passes(slow_ns=250000, status="ok"):
    asked = {"topic": "set-aside", "question": "unused", "verdict": "it slows writes"}
    common = {**asked, "case": "writes", "unit": "ns", "role": "case"}
    yield {**common, "set_aside_bytes": 0, "value": 100000, "ci95_pct": 3}
    yield {**common, "set_aside_bytes": 8 * MIB, "value": 110000, "ci95_pct": 1, "status": status}
    yield {**common, "set_aside_bytes": 30 * MIB, "value": slow_ns, "ci95_pct": 4}


class Figures(ReportTest):
    def test_they_are_those_of_the_rows(self):
        found = values(self.summary())
        for key, low, high in (
            ("l1", 0, 128 * KIB),
            ("l2", MIB, 16 * MIB),
            ("dram", 80 * MIB, 1e12),
        ):
            rows = self.where("sweep", mode="ca")
            rows = [row for row in rows if low < int(row["ws_bytes"]) < high]
            for name in ("latency_cycles", "latency_ns"):
                median = statistics.median(numbers(rows, name))
                self.assertAlmostEqual(found[f"{key}_{name}"], median, delta=median / 300)
        self.assertAlmostEqual(found["l2_fits_bytes"], 24 * MIB, delta=MIB)
        self.assertAlmostEqual(
            found["l1_bypass_cost_cycles"], found["l2_latency_cycles"] - 32, delta=1
        )
        sms = numbers(self.recorded["map"])
        self.assertEqual(found["l2_fastest_sm_cycles"], min(sms))
        self.assertEqual(found["l2_slowest_sm_cycles"], max(sms))
        self.assertEqual(found["l2_partition_1_sm_count"], len(self.where("map", partition="1")))
        saturated = self.where("load", level="DRAM", traffic="read")[-1]
        self.assertEqual(found["dram_read_gb_s"], float(saturated["bandwidth_gb_s"]))
        self.assertEqual(found["dram_read_latency_cycles"], float(saturated["latency_cycles"]))
        self.assertEqual(
            [found[f"l2_{n}_bytes"] for n in ("line", "sector", "fetch")], [128, 32, 64]
        )

    def test_percentiles_are_of_the_largest_size_if_that_is_past_l2(self):
        common = {"mode": "ca", "bin_cycles": 4, "l2_bytes": 50 * MIB}
        counts = {600: 4000, 700: 5800, 900: 150, 2000: 50}
        bins = [{**common, "latency_cycles": at, "count": n} for at, n in counts.items()]
        self.recorded["hist"] = [{**row, "ws_bytes": 40 * MIB, "count": 9} for row in bins]
        self.assertNotIn("dram_p99_cycles", values(self.summary()))
        self.recorded["hist"] += [{**row, "ws_bytes": 200 * MIB} for row in reversed(bins)]
        found = values(self.summary())
        self.assertEqual((found["dram_p50_cycles"], found["dram_p99_cycles"]), (700, 900))
        self.recorded["hist"][4:] = [{**common, "ws_bytes": 200 * MIB, "status": "disturbed"}]
        self.assertEqual(self.summary()["figures"]["dram_p99_cycles"]["status"], "disturbed")

    def test_the_cost_of_the_set_aside(self):
        start = self.where("explain", question="start")
        self.recorded["explain"] = [*start, *passes()]
        summary = self.summary()
        figure = summary["figures"]["set_aside_slows_writes_pct"]
        self.assertEqual([figure[n] for n in ("low", "value", "high")], [137.5, 150, 162.5])
        self.assertIn("150%", " ".join(summary["findings"]))
        for rows in (passes(slow_ns=101000), passes(status="disturbed")):
            self.recorded["explain"] = [*start, *rows]
            self.assertNotIn("% longer", " ".join(self.summary()["findings"]))

    def test_each_has_its_unit_and_interval_and_is_in_the_manual(self):
        self.recorded["explain"] += passes()
        summary = self.summary()
        manual = (REPOSITORY / "docs" / "report.md").read_text("utf-8")
        named = re.findall(r"`(\w+)`", manual)
        patterns = [re.sub("[A-Z]+", r"\\w+", name) for name in named if re.search("[a-z]", name)]
        for key, figure in summary["figures"].items():
            with self.subTest(key):
                self.assertEqual(
                    [figure["unit"]], [u for end, u in UNITS.items() if key.endswith(end)]
                )
                self.assertTrue(any(re.fullmatch(pattern, key) for pattern in patterns))
                self.assertIn(figure["status"], named)
                if figure["value"] is not None and figure["unit"] != "GB/s":
                    self.assertTrue(figure["low"] <= figure["value"] <= figure["high"], figure)
                    self.assertIn(figure["interval"], named)
        answer = summary["answers"]["set_aside_start"]
        keys = {*summary, *summary["device"], *summary["figures"]["clock_mhz"], *answer}
        self.assertEqual(keys - set(named), set())

    def test_what_bypassing_does_to_a_miss_follows_the_rows(self):
        self.assertAlmostEqual(values(self.summary())["dram_bypass_cost_cycles"], 0, delta=2)
        self.assertNotIn("saves", " ".join(self.summary()["findings"]))
        for row in self.where("sweep", mode="cg"):
            if int(row["ws_bytes"]) > 56 * MIB:
                row["latency_cycles"] = float(row["latency_cycles"]) - 40
                row["latency_ns"] = 1000 * row["latency_cycles"] / float(row["clock_mhz"])
        self.assertAlmostEqual(values(self.summary())["dram_bypass_cost_cycles"], -40, delta=1.5)
        self.assertIn("saves", " ".join(self.summary()["findings"]))


class Trust(ReportTest):
    def assert_withheld(self, section, *keys, status="disturbed"):
        summary = self.summary()
        for key in keys:
            figure = summary["figures"][key]
            self.assertEqual([figure[n] for n in ("value", "low", "high")], [None] * 3, key)
            self.assertEqual(figure["status"], status)
        self.assertEqual(summary["sections"][section] == "disturbed", status == "disturbed")
        self.assertEqual(bool(summary["warnings"]), status == "disturbed")
        return summary

    def test_disturbed_sizes_may_cost_a_figure_but_never_change_one(self):
        clean = values(self.summary())
        whole = sorted(self.recorded["sweep"], key=lambda row: int(row["ws_bytes"]))
        chance = random.Random(1)
        spans = [range(at, at + n) for n in (6, 28, 60) for at in range(len(whole) - n, -1, -8)]
        spans += [chance.sample(range(len(whole)), n) for n in (5, 15, 28, 100) for _ in range(4)]
        self.recorded = {}
        kept = 0
        for span in spans:
            spoilt = {"status": "disturbed", "latency_cycles": 9000, "latency_ns": 4500}
            rows = [{**row, **spoilt} if i in span else row for i, row in enumerate(whole)]
            self.recorded["sweep"] = rows
            for key, value in values(self.summary()).items():
                if value is not None:
                    kept += key.endswith("fits_bytes")
                    slack = 0.07 * clean[key] if key.endswith("bytes") else max(clean[key] / 100, 3)
                    self.assertAlmostEqual(value, clean[key], delta=slack, msg=(key, span))
        self.assertGreater(kept, len(spans))

    def test_cg_does_not_stand_in_for_a_disturbed_ca(self):
        for row in self.where("sweep", mode="ca"):
            row["status"] = "disturbed"
        self.assertNotIn("l2_latency_cycles", self.assert_withheld("sweep")["figures"])

    def test_a_disturbed_cg_says_nothing_of_bypassing(self):
        for row in self.where("sweep", mode="cg")[::2]:
            row["status"] = "disturbed"
        summary = self.assert_withheld("sweep", "l1_bypass_cost_cycles")
        self.assertNotIn("Bypassing", " ".join(summary["findings"]))

    def test_without_saturation_there_is_no_bandwidth(self):
        self.where("load", level="DRAM", traffic="read")[-1].update(status="disturbed")
        summary = self.assert_withheld("load", "dram_read_gb_s", "dram_read_latency_cycles")
        self.assertNotIn("GB/s", " ".join(summary["findings"]))
        self.assertGreater(values(summary)["l2_read_gb_s"], 0)

    def test_one_disturbed_sm_may_be_the_slowest(self):
        self.recorded["map"][7].update(status="disturbed", latency_cycles=9000)
        summary = self.assert_withheld(
            "map", "l2_fastest_sm_cycles", "l2_slowest_sm_cycles", "l2_partition_count"
        )
        self.assertNotIn("depending on the SM", " ".join(summary["findings"]))

    def test_so_may_one_that_the_file_lacks(self):
        del self.recorded["map"][-1]
        self.assert_withheld("map", "l2_slowest_sm_cycles", "l2_partition_count")

    def test_partitions_are_not_counted_while_one_sm_has_none(self):
        self.recorded["map"][7]["partition"] = ""
        summary = self.assert_withheld("map", "l2_partition_count", status="inconclusive")
        self.assertNotIn("partitions", " ".join(summary["findings"]))

    def test_geometry_that_is_inconclusive_or_disturbed(self):
        for row in self.where("geometry", property="l2-sector"):
            row["result_bytes"] = ""
        summary = self.assert_withheld("geometry", "l2_sector_bytes", status="inconclusive")
        self.assertEqual(values(summary)["l2_line_bytes"], 128)
        self.assertNotIn("sector", " ".join(summary["findings"]))
        self.where("geometry", property="l2-line")[1]["status"] = "disturbed"
        self.assert_withheld("geometry", "l2_line_bytes")

    def test_noisy_levels_say_so(self):
        for row in self.recorded["sweep"]:
            row["status"] = "noisy" if int(row["ws_bytes"]) > 56 * MIB else "ok"
        summary = self.summary()
        statuses = [summary["figures"][f"{n}_latency_cycles"]["status"] for n in ("l2", "dram")]
        self.assertEqual(statuses, ["ok", "noisy"])
        self.assertEqual(re.findall(r"about (\d+)", summary["findings"][0]), ["682"])

    def test_warnings_of_the_run_come_to_the_top(self):
        self.text["map"] = ["warning\tunder MPS, beware", "warning\tnoisy: 1 of 132 rows"]
        self.text["load"] = ["warning\tunder MPS, beware", "warning\tdrifted: 2 of 34 rows ran"]
        expected = ["under MPS, beware", "Under load: drifted: 2 of 34 rows ran"]
        self.assertEqual(self.summary()["warnings"], expected)

    def test_labels_decide_and_not_the_words(self):
        self.format = 2
        self.recorded["explain"] = self.where("explain", question="start")
        self.text["map"] = ["warning\tloud\tnoisy-rows", "warning\tnoisy: these rows are fine"]
        self.text["load"] = ["warning\tadrift\tdoubtful-rows"]
        self.text["explain"] = [
            "paragraph\tAnother?\tquestion\tstreams other",
            "paragraph\t-> 9.38 MiB (misleading)\tanswer\tmisleading",
            "paragraph\tThis one?\tquestion\tset-aside start",
            "paragraph\tIn any words\tanswer\tso it is",
        ]
        summary = self.summary()
        self.assertEqual(summary["warnings"], ["noisy: these rows are fine", "Under load: adrift"])
        answer = summary["answers"]["set_aside_start"]
        self.assertEqual((answer["question"], answer["standing"]), ("This one?", "so it is"))

    def test_answers_keep_their_recorded_words_unless_they_are_in_doubt(self):
        self.recorded["explain"] = self.where("explain", question="start")
        self.text["explain"] = ["paragraph\tAs worded then?", "paragraph\t-> 9.38 MiB (so it is)"]
        answer = {"question": "As worded then?", "verdict": "9.38 MiB", "standing": "so it is"}
        self.assertEqual(self.summary()["answers"], {"set_aside_start": {**answer, "status": "ok"}})
        self.recorded["explain"][0]["status"] = "disturbed"
        answers = self.assert_withheld("explain", "set_aside_at_start_bytes")["answers"]
        doubt = {"verdict": None, "standing": None, "status": "disturbed"}
        self.assertEqual(answers["set_aside_start"], {**answer, **doubt})
        self.recorded["explain"][0].update(status="ok", verdict="inconclusive")
        self.assertIsNone(self.summary()["answers"]["set_aside_start"]["verdict"])
