"""Recordings of the hops, `map --addresses`, `handoff` and `bandwidth` in plots, reports and
`compare`."""

import random
import re

from comparing import (
    DIFFERENT,
    INCONCLUSIVE,
    SAME,
    ComparingTest,
    csv_text,
    edit_report,
    not_same,
    scaled,
)
from model_pipelines import PARTS, SECTIONS, Pipelines, healthy_pipelines
from model_recordings import KIB, Model
from model_reports import Report, healthy_report
from pictures import draw_by_hand, needs_gnuplot, texts
from reports import Page, ReportTest
from support import REPOSITORY


def disturbed(row):
    return {"status": "disturbed"}


@needs_gnuplot
class Plots(ComparingTest):
    def shown(self, *arguments):
        self.assertEqual(self.l2chase("plot", *arguments, "-o", "p.svg").stderr, "")
        return texts((self.folder / "p.svg").read_bytes())

    def test_bandwidth_has_a_panel_for_each_series_that_was_measured(self):
        rows = list(Pipelines().bandwidth())
        captions = {"Passes of all SMs", "Chains from L2", "Chains from DRAM"}
        for size in ((), ("--plot-size", "85mm")):
            shown = set(self.shown(self.put("all.csv", csv_text(rows)), *size))
            self.assertLessEqual(captions | {"copy", "bulk copies", "95% of peak"}, shown)
        bulk = self.put("bulk.csv", csv_text([row for row in rows if row["mode"] == "bulk"]))
        self.assertEqual({"Passes of all SMs", "loads"} & set(self.shown(bulk)), set())

    def test_a_level_with_a_disturbed_row_has_no_line_for_its_peak(self):
        rows = list(Pipelines().bandwidth())
        next(row for row in rows if row["series"] == "in-flight").update(status="disturbed")
        self.l2chase("plot", self.put("a.csv", csv_text(rows)), "-o", "p.svg")
        self.assertEqual(texts((self.folder / "p.svg").read_bytes()).count("95% of peak"), 1)

    def test_handoff_has_a_map_for_each_memory_and_run(self):
        names = []
        for number in (1, 2):
            names.append(
                self.put(f"{number}.csv", csv_text(list(Pipelines(Model(number)).handoff())))
            )
        self.assertLessEqual({"device · relaxed", "cluster · relaxed"}, set(self.shown(names[0])))
        self.assertEqual(self.shown(*names, "--unit", "ns").count("Latency (ns)"), 4)

    def test_one_row_is_enough_and_names_stay_text(self):
        name = "`touch ran` 100%s <b>"
        for rows in (Pipelines().handoff(), Pipelines().bandwidth()):
            first = next(rows)
            files = [self.put(f"{n}.csv", csv_text([{**first, "device": n + name}])) for n in "AB"]
            for given in (files[:1], files):
                self.assertIn(name, " ".join(self.shown(*given)))
        self.assertNotIn("ran", self.files())

    def test_the_scripts_work_by_hand(self):
        for kind, words in (("handoff", "SMs, by group"), ("bandwidth", "Chains from L2")):
            data = self.put("a.csv", csv_text(list(getattr(Pipelines(), kind)())))
            done = draw_by_hand(self.folder, kind, data)
            self.assertEqual(done.stderr, b"")
            self.assertIn(words, texts((self.folder / "a.svg").read_bytes()))

    def test_a_disturbed_pair_is_no_part_of_the_scale(self):
        rows = list(Pipelines().handoff())
        clean = self.shown(self.put("a.csv", csv_text(rows)))
        rows[3].update(status="disturbed", latency_cycles=90000)
        self.l2chase("plot", self.put("a.csv", csv_text(rows)), "-o", "p.svg")
        self.assertEqual(texts((self.folder / "p.svg").read_bytes()), clean)


class Reports(ReportTest):
    def setUp(self):
        super().setUp()
        self.recorded.update({name: list(getattr(Pipelines(), name)()) for name in SECTIONS})

    def values(self):
        return {key: figure["value"] for key, figure in self.summary()["figures"].items()}

    def test_the_figures_are_those_of_the_rows(self):
        expected = {
            "l2_bulk_hop_cycles": 350,
            "dram_cp_async_cg_hop_cycles": 700,
            "home_far_cycles": 500.98,
            "home_grain_bytes": 4 * KIB,
            "handoff_cycles": 500,
            "handoff_between_groups_cycles": 660,
            "cluster_handoff_cycles": 180,
            "cluster_handoff_group_count": 4,
            "l1_read_pass_gb_s": 30000,
            "dram_copy_pass_gb_s": 2700,
            "dram_peak_pct": 75,
            "l2_one_sm_gb_s": 240,
            "dram_cg_in_flight_bytes": 12 * KIB,  # 95% of 3000 GB/s for 60 ns is 10.4 KiB on each
            "dram_in_flight_bytes": 24 * KIB,  # and 17.4 KiB for the 100 ns of a bulk copy
        }
        found = self.values()
        self.assertEqual({key: found[key] for key in expected}, expected)
        self.assertEqual(self.summary()["home_address_mask"], "0x5000")
        self.assertIn("24 KiB in flight", " ".join(self.summary()["findings"]))

    def test_the_manual_names_every_figure(self):
        page = (REPOSITORY / "docs" / "report.md").read_text("utf-8")
        names = [
            re.sub("[A-Z]+", "[a-z0-9_]+", name) for name in re.findall(r"`([a-zL]\w*_\w+)`", page)
        ]
        for key, figure in self.summary()["figures"].items():
            if figure["section"] in SECTIONS:
                self.assertTrue(any(re.fullmatch(name, key) for name in names), key)

    def test_a_disturbed_row_costs_the_figures_that_it_could_have_changed(self):
        clean = self.values()
        self.where("bandwidth", series="in-flight", level="DRAM")[2].update(status="disturbed")
        self.where("hops", mode="cas")[0].update(status="disturbed")
        self.recorded["addresses"][5].update(status="disturbed")
        for row in self.where("handoff", memory="cluster")[::4]:
            row.update(status="disturbed")
        summary = self.summary()
        lost = {key for key, value in self.values().items() if value != clean[key]}
        starts = ("dram_peak", r"dram_\w*in_flight", "l2_cas_hop", "home_", "cluster_handoff")
        self.assertEqual(lost, {key for key in clean if re.match("|".join(starts), key)})
        self.assertEqual({summary["figures"][key]["value"] for key in lost}, {None})
        self.assertEqual({summary["sections"][name] for name in SECTIONS}, {"disturbed"})
        self.assertIsNone(summary["home_address_mask"])
        self.assertNotIn("in flight", " ".join(summary["findings"]))

    def test_rows_that_a_spreadsheet_has_sorted_give_the_same_figures(self):
        clean = self.values()
        for name in ("load", "map", "hops", "handoff"):
            random.Random(1).shuffle(self.recorded[name])
        self.assertEqual(self.values(), clean)

    def test_an_earlier_report_does_not_miss_them(self):
        for name in SECTIONS:
            del self.recorded[name]
        self.assertEqual(set(SECTIONS) & set(self.summary()["sections"]), set())

    @needs_gnuplot
    def test_the_page_shows_their_results_unfolded(self):
        self.summary()
        self.assertNotIn("no plot", self.l2chase("report", "--from", ".").stderr)
        unfolded = " ".join(Page(self.folder / "index.html").unfolded)
        for words in ("From DRAM", "0x5000", "660 cycles", "240 GB/s"):
            self.assertIn(words, unfolded)


class Comparisons(ComparingTest):
    def report(self, name, **changes):
        Report().write(self.folder / name)
        return Pipelines(**changes).write(self.folder / name)

    def test_each_part_is_judged_by_itself(self):
        statistics = ("hop", "near", "far", "within", "between", "within", "pass", "peak", "one-sm")
        self.report("a")
        for part, statistic in zip(PARTS, statistics):
            self.both_ways("a", self.report("b", factors={part: 0.94}), SAME)
            result = self.both_ways("a", self.report("b", factors={part: 0.8}), DIFFERENT)
            self.assertIn(
                (statistic, "cluster" if part == "cluster" else None),
                not_same(result, "statistic", "other_memory"),
            )
            rows = [row for row in result["rows"] if row["verdict"] != "same"]
            self.assertEqual(len({row["experiment"] for row in rows}), 1, part)

    def test_each_mode_of_the_chains_meets_its_own_kind(self):
        rows = list(Pipelines().bandwidth())
        bulk = [row for row in rows if row["mode"] == "bulk"]
        healthy = self.put("healthy.csv", csv_text(rows))
        for row in bulk:
            row.update(scaled(row, 0.75, ("bandwidth_gb_s",)))
        slow = self.put("slow.csv", csv_text(rows))
        self.both_ways(slow, self.put("bulk.csv", csv_text(bulk)), SAME)
        self.assertEqual(not_same(self.both_ways(healthy, slow, DIFFERENT), "mode"), {("bulk",)})

    def test_one_slow_pair_is_different_only_beyond_its_interval(self):
        rows = list(Pipelines().handoff())
        healthy = self.put("healthy.csv", csv_text(rows))
        rows[-1].update(scaled(rows[-1], 1.3))
        self.both_ways(healthy, self.put("slow.csv", csv_text(rows)), DIFFERENT)
        rows[-1].update(status="noisy", ci95_pct=40)
        self.both_ways(healthy, self.put("slow.csv", csv_text(rows)), INCONCLUSIVE)

    def test_groups_of_other_sizes_are_the_same(self):
        self.both_ways(self.report("a"), self.report("b", first_group_sms=4), SAME)

    def test_an_earlier_report_is_compared_in_part(self):
        Report().write(self.folder / "old")
        notes = self.both_ways("old", self.report("new"), SAME)["notes"]
        self.assertIn(", ".join(SECTIONS), " ".join(notes))
        self.assertEqual(self.flagged_files("old", "new", self.report("c"), status=SAME), {})

    def test_a_disturbed_section_clears_nobody(self):
        self.report("a")
        for name in SECTIONS:
            edit_report(self.folder / "a", self.folder / "b", f"{name}.csv", disturbed)
            result = self.both_ways("a", "b", INCONCLUSIVE)
            self.assertEqual(not_same(result, "experiment", "remark"), {(name, "not-measured")})

    def test_a_file_alone_meets_its_section(self):
        self.report("a")
        self.report("b", factors=dict.fromkeys(PARTS, 1.3))
        for name in ("addresses", "handoff", "bandwidth"):
            self.both_ways("a", f"a/{name}.csv", SAME)
            self.both_ways(f"a/{name}.csv", f"b/{name}.csv", DIFFERENT)

    def test_a_file_that_was_cut_short_is_not_different(self):
        self.report("a")
        for name, rows in (("bandwidth", 10), ("bandwidth", 52), ("handoff", 30)):
            lines = (self.folder / "a" / f"{name}.csv").read_text("utf-8").splitlines(True)
            self.both_ways(
                f"a/{name}.csv", self.put("cut.csv", "".join(lines[:rows])), INCONCLUSIVE
            )

    def test_a_healthy_fleet_has_no_outlier_until_one_is_planted(self):
        chance, names = random.Random(1), []
        for number in range(24):
            report = healthy_report(number, chance, 0.01)
            names.append(report.write(self.folder / f"n{number}"))
            healthy_pipelines(report.sweep, chance).write(self.folder / names[-1])
        self.assertEqual(self.flagged_files(*names, status=SAME), {})
        Pipelines(report.sweep, {"between": 1.3}).write(self.folder / names[-1])
        self.assertEqual(self.flagged_files(*names, status=DIFFERENT), {names[-1]: "different"})
