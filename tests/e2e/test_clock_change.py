"""`levels` and `compare` on a sweep whose clock changed while it ran."""

import json

from comparing import (
    DIFFERENT,
    LATENCIES,
    SAME,
    ComparingTest,
    csv_text,
    keep_columns,
    slower_between,
)
from model_recordings import KIB, LEVELS, MIB, Model
from support import csv_rows

FULL_MHZ = 1800


def sweep(clock_of):
    """Each row is at `clock_of(size, number)`. Past L1, 45% of a load's time is not the SM's."""
    rows = csv_rows(Model().text())
    for number, row in enumerate(rows):
        mhz, cycles = clock_of(int(row["ws_bytes"]), number), float(row["latency_cycles"])
        cycles -= 0.45 * max(cycles - 31, 0) * (1 - mhz / FULL_MHZ)
        row.update(latency_cycles=f"{cycles:.2f}", latency_ns=f"{1000 * cycles / mhz:.3f}")
        row["clock_mhz"] = mhz
    return csv_text(rows)


def step(at, before, after):
    return lambda size, _: before if size < at else after


STEPS = [
    (at, *clocks)
    for at in (16 * KIB, 200 * KIB, 4 * MIB, 20 * MIB, 28 * MIB, 40 * MIB, 128 * MIB)
    for slow in (1550, 1100, 450)
    for clocks in ((slow, FULL_MHZ), (FULL_MHZ, slow))
]


class ClockChangeTest(ComparingTest):
    def levels(self, clock_of):
        """Having checked that they are the model's, with latencies that rows really have."""
        text = sweep(clock_of)
        done = self.l2chase("levels", self.put("in.csv", text), "--format", "json")
        result = json.loads(done.stdout)
        levels = [level for level in result["levels"] if level["mode"] == "ca"]
        self.assertEqual([level["level"] for level in levels], list(LEVELS))
        for level, edge in zip(levels, Model().edges()):
            self.assertAlmostEqual(level["halfway_bytes"] / edge, 1, delta=0.08)
        for level in levels:
            misses = (
                max(abs(float(row[name]) / level[name] - 1) for name in LATENCIES)
                for row in csv_rows(text)
            )
            self.assertLess(min(misses), 0.02)
        return result

    def test_a_step_makes_no_level_and_hides_none(self):
        for at, before, after in STEPS:
            with self.subTest(f"{before} to {after} at {at}"):
                (warning,) = self.levels(step(at, before, after))["warnings"]
                found = [int(word) for word in warning.split() if word.isdigit()]
                self.assertAlmostEqual(found[0], before, delta=2)
                self.assertAlmostEqual(found[1], after, delta=2)

    def test_nor_does_a_ramp_or_a_clock_that_comes_and_goes(self):
        self.levels(lambda _, number: 1100 + 2 * number)
        self.levels(lambda _, number: FULL_MHZ - 2 * number)
        self.levels(lambda _, number: (FULL_MHZ, 1200)[number // 14 % 2])

    def test_a_dip_or_a_burst_is_told_in_its_order(self):
        self.put("steady.csv", Model().text(1))
        for usual, brief in ((FULL_MHZ, 1000), (1000, FULL_MHZ)):
            for start in (8 * KIB, 2 * MIB, 80 * MIB):
                with self.subTest(f"{brief} from {start}"):
                    clocks = {True: brief, False: usual}
                    text = sweep(lambda size, _, at=start, mhz=clocks: mhz[at <= size < 2 * at])
                    course = f"from {usual} to {brief} to {usual} MHz"
                    self.assertIn(course, self.l2chase("levels", self.put("in.csv", text)).stderr)
                    result = self.compared("steady.csv", "in.csv", status=DIFFERENT)
                    self.assertIn(course, result["warnings"][0])

    def test_a_stated_clock_stands_for_the_missing_unit(self):
        for unit in LATENCIES:
            names = [name for name in csv_rows(Model().text())[0] if name not in LATENCIES] + [unit]
            self.put("steady.csv", keep_columns(Model().text(1), *names))
            for before, after in ((1100, FULL_MHZ), (FULL_MHZ, 1100)):
                with self.subTest(f"{unit}, {before} to {after}"):
                    clock_of = step(4 * MIB, before, after)
                    whole = self.levels(clock_of)
                    self.put("cut.csv", keep_columns(sweep(clock_of), *names))
                    cut = json.loads(self.l2chase("levels", "cut.csv", "--format", "json").stdout)
                    self.assertEqual(cut["warnings"], whole["warnings"])
                    self.assertEqual(len(cut["levels"]), len(whole["levels"]))
                    for found, right in zip(cut["levels"], whole["levels"]):
                        for name in LATENCIES:
                            self.assertAlmostEqual(found[name] / right[name], 1, delta=0.001)
                    result = self.both_ways("steady.csv", "cut.csv", DIFFERENT)
                    self.assert_change(result, 100 * (1100 / FULL_MHZ - 1), quantity="clock_mhz")
            self.put("braked.csv", keep_columns(sweep(lambda *_: 450), *names))
            for count in (2, 3):
                fleet = ["braked.csv"] * count + ["steady.csv"] * (4 - count)
                flagged = self.flagged_files(*fleet, status=DIFFERENT)
                self.assertEqual(flagged, {"braked.csv": "different"})

    def test_a_clock_that_wavers_or_is_rounded_has_not_changed(self):
        self.assertFalse(self.levels(lambda _, n: FULL_MHZ - 15 * (n // 9 % 3)).get("warnings"))
        rows = [
            {"ws_bytes": 4 * KIB << place, "latency_ns": ns, "latency_cycles": round(2.9 * ns)}
            for place, ns in enumerate([1.2] * 4 + [4.3] * 5 + [90.4] * 7)
        ]
        self.assertEqual(self.l2chase("levels", self.put("cpu.csv", csv_text(rows))).stderr, "")

    def test_modes_at_two_clocks_are_not_compared(self):
        text = sweep(lambda size, number: 1200 if number % 2 and size > 8 * MIB else FULL_MHZ)
        done = self.l2chase("levels", self.put("in.csv", text), "--format", "json")
        verdicts = {each["level"]: each["verdict"] for each in json.loads(done.stdout)["verdict"]}
        self.assertEqual(verdicts, {"L1": "costs", "L2": "no difference"})

    def test_compare_blames_the_clock_and_nothing_else(self):
        self.put("steady.csv", Model().text(1))
        for at, before, after in STEPS:
            with self.subTest(f"{before} to {after} at {at}"):
                self.put("new.csv", sweep(step(at, before, after)))
                result = self.both_ways("steady.csv", "new.csv", DIFFERENT)
                (row,) = (
                    row
                    for row in result["rows"]
                    if row["verdict"] == "different" and row["remark"] != "clock"
                )
                self.assertEqual(row["quantity"], "clock_mhz")
                self.assertAlmostEqual(row["value"], min(before, after), delta=3)
                self.assertEqual(len(result["warnings"]), 1)
        self.compared("new.csv", "new.csv", status=SAME)
        flagged = self.flagged_files("steady.csv", "steady.csv", "new.csv", status=DIFFERENT)
        self.assertEqual(flagged, {"new.csv": "different"})

    def test_a_fault_shows_beside_it(self):
        dropping = sweep(step(100 * MIB, FULL_MHZ, 1200))
        self.put("new.csv", slower_between(dropping, MIB, 4 * MIB, 1.3))
        rows = self.compared(self.put("a.csv", Model().text()), "new.csv", status=DIFFERENT)["rows"]
        self.assertIn((MIB, 4 * MIB), {(row["from_bytes"], row["to_bytes"]) for row in rows})

    def test_a_change_that_depends_on_the_unit_names_it(self):
        self.put("a.csv", sweep(step(2 * MIB, FULL_MHZ, 1200)))
        self.put("b.csv", sweep(step(16 * MIB, FULL_MHZ, 1200)))
        reason = self.both_ways("a.csv", "b.csv", DIFFERENT)["reason"]
        self.assertRegex(reason, "cycles|nanoseconds")
        self.assertNotIn("latency", reason)
