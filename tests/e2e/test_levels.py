"""`l2chase levels` on synthetic recordings."""

import itertools
import json
import random

import synthetic
from support import RECORDINGS, ProgramTest, csv_rows

MIB = synthetic.MIB
FIELDS = ["mode", "level", "latency_cycles", "latency_ns", "fits_bytes", "halfway_bytes"]


def scaled(factor_of):
    """The synthetic sweep, with each latency times factor_of(row)."""
    return [
        {**row, **synthetic.timed(row["latency_cycles"] * factor_of(row))}
        for row in synthetic.sweep()
    ]


def cg_in_dram(*factors):
    """The synthetic sweep, with cg's latencies in DRAM times these factors in turn."""
    turns = itertools.cycle(factors)
    return scaled(
        lambda row: next(turns) if row["mode"] == "cg" and row["ws_bytes"] > 60 * MIB else 1
    )


def renamed_cg():
    return [{**row, "mode": row["mode"].replace("cg", "no-allocate")} for row in synthetic.sweep()]


class LevelsTest(ProgramTest):
    def record(self, rows=None, name="in.csv", **common):
        return synthetic.write(self.folder / name, "sweep", rows, **common)

    def json(self, *paths, **options):
        return json.loads(self.l2chase("levels", *paths, "--format", "json", **options).stdout)

    def summary(self, *paths):
        return self.l2chase("levels", *paths, "-o", "levels.csv").stdout

    def sentence(self, rows):
        return self.json(self.record(rows))["notes"][0]

    def verdicts(self, rows):
        return {row["level"]: row for row in self.json(self.record(rows))["verdict"]}

    def test_rows_tell_two_windows_apart(self):
        rows = [
            {**row, "window_bytes": min(row["ws_bytes"], window), "hit_ratio": 1}
            for window in (8 * MIB, 16 * MIB)
            for row in synthetic.sweep()
        ]
        found = self.json(self.record(rows))
        windows = [row["window_bytes"] for row in found["rows"]]
        self.assertEqual(windows, [8 * MIB] * 7 + [16 * MIB] * 7)
        self.assertEqual({row["window_bytes"] for row in found["verdict"]}, {8 * MIB, 16 * MIB})

    def test_rows_are_the_levels(self):
        rows = self.rows("levels", self.record(l2_bytes=50 * MIB))
        self.assertEqual(list(rows[0])[:6], FIELDS)
        names = ["L1", "L2", "L2-mixed", "DRAM"]
        self.assertEqual([row["level"] for row in rows], names + names[1:])
        for row, (_, edge, cycles) in zip(rows, synthetic.PLATEAUS):
            self.assertAlmostEqual(float(row["latency_cycles"]) / cycles, 1, delta=0.005)
            self.assertAlmostEqual(int(row["halfway_bytes"]) / edge, 1, delta=0.01)
            self.assertTrue(0.75 * edge < int(row["fits_bytes"]) < edge)
        self.assertEqual((rows[3]["fits_bytes"], rows[3]["halfway_bytes"]), ("", ""))
        self.assertEqual(rows[1]["reported_bytes"], str(50 * MIB))
        self.assertEqual((rows[0]["kind"], rows[0]["run_id"]), ("levels", "r1"))

    def test_json_has_levels_and_verdict(self):
        found = self.json(self.record())
        self.assertEqual(list(found["levels"][0])[:6], FIELDS)
        self.assertEqual(len(found["levels"]), 7)
        verdicts = [(row["mode"], row["base_mode"], row["verdict"]) for row in found["verdict"]]
        self.assertEqual(verdicts, [("cg", "ca", "costs")] + 3 * [("cg", "ca", "no difference")])
        self.assertAlmostEqual(found["verdict"][0]["difference_cycles"], 283 - 32, delta=0.5)

    def test_the_verdict_follows_the_data(self):
        gain = self.verdicts(cg_in_dram(0.9))["DRAM"]
        self.assertEqual((gain["verdict"], round(gain["difference_cycles"])), ("gains", -69))
        self.assertEqual(self.verdicts(cg_in_dram(0.94, 1.06))["DRAM"]["verdict"], "inconclusive")
        cost = self.verdicts(renamed_cg())["L1"]
        self.assertEqual((cost["mode"], cost["verdict"]), ("no-allocate", "costs"))
        self.assertEqual(round(cost["difference_cycles"]), 251)
        self.assertEqual(round(cost["difference_pct"]), 784)

    def test_the_sentence_follows_the_data(self):
        """The one test of its words."""
        self.assertEqual(
            self.sentence(None),
            "Against ca, cg costs 251 cycles in L1, and makes no difference in L2, L2-mixed and "
            "DRAM: bypassing L1 does not make a miss cheaper.",
        )
        gain = self.sentence(cg_in_dram(0.9))
        self.assertRegex(gain, "gains 69 cycles in DRAM.*makes some misses cheaper")
        self.assertRegex(self.sentence(cg_in_dram(0.94, 1.06)), "is inconclusive in DRAM")
        self.assertIn("no-allocate costs 251 cycles in L1 (+784", self.sentence(renamed_cg()))
        one_size = [row for row in synthetic.sweep() if row["ws_bytes"] == 4 * MIB]
        self.assertIn("no difference at 4 MiB", self.sentence(one_size))

    def test_one_size_has_a_verdict_and_no_levels(self):
        rows = [row for row in synthetic.sweep() if row["ws_bytes"] == 4 * MIB]
        found = self.json(self.record(rows))
        self.assertEqual(found["levels"], [])
        verdicts = [(row["level"], row["verdict"]) for row in found["verdict"]]
        self.assertEqual(verdicts, [("4 MiB", "no difference")])
        self.assertRegex(found["warnings"][0], "no level in 2 of 2 curves.* 1 distinct size,")

    def test_the_summary_is_short(self):
        lines = self.summary(self.record(l2_bytes=50 * MIB)).splitlines()
        self.assertLessEqual(len(lines), 11)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertRegex(lines[3], r"^L2 +283\.0 +141\.5 .* 25\.9 MiB +50 MiB +283\.0 +\+0\.0 ")
        self.assertIn("L2-mixed is no cache", lines[-2])

    def test_other_modes_get_a_table_each(self):
        text = self.summary(self.record(renamed_cg(), l2_bytes=50 * MIB))
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertRegex(text, r"\n\nlevel +no-allocate cycles .*\nL2 ")
        self.assertNotIn("bypassing", text)

    def test_two_columns_from_a_pipe_are_enough(self):
        rows = [row for row in synthetic.sweep() if row["mode"] == "ca"]
        text = "ws_bytes,latency_ns\n" + "".join(
            f"{r['ws_bytes']},{r['latency_ns']}\n" for r in rows
        )
        found = self.json("-", input=text)
        self.assertEqual(
            [row["level"] for row in found["levels"]], ["L1", "L2", "L2-mixed", "DRAM"]
        )
        self.assertEqual(found["levels"][0]["latency_ns"], 16)
        self.assertIsNone(found["levels"][0]["latency_cycles"])
        self.assertNotIn("verdict", found)

    def test_a_spreadsheet_changes_nothing(self):
        path = self.record()
        expected = self.json(path)
        header, *lines = path.read_text().splitlines()
        random.Random(1).shuffle(lines)
        lines = [header.upper(), *lines[:100], "", header, *lines[100:]]
        lines = [";".join(reversed(line.replace(".", "~").split(","))) for line in lines]
        path.write_bytes("\r\n".join(["\ufeffRuns", *lines]).replace("~", ",").encode())
        found = self.json(path)
        for key in ("levels", "verdict", "notes", "warnings"):
            self.assertEqual(found[key], expected[key])

    def test_runs_and_files_stay_apart(self):
        first = self.record(name="a.csv")
        second = self.record(scaled(lambda _: 1.2), name="b.csv", run_id="r2")
        both = self.folder / "both.csv"
        both.write_text(first.read_text() + second.read_text())
        l1 = [row for row in self.rows("levels", both) if row["level"] == "L1"]
        self.assertEqual([row["latency_cycles"] for row in l1], ["32.00", "38.40"])
        self.assertRegex(self.summary(both), r"(?s)GPU, run.id r1\n.*GPU, run.id r2\n")

        self.record(scaled(lambda _: 1.2), name="b.csv")
        l1 = [row for row in self.rows("levels", "a.csv", "b.csv") if row["level"] == "L1"]
        self.assertEqual([row["file"] for row in l1], ["a.csv", "b.csv"])

    def test_headings_give_ids_only_where_names_do_not_suffice(self):
        self.record(name="a.csv", device="One", uuid="GPU-1")
        self.record(name="b.csv", device="Two", uuid="GPU-2", run_id="r2")
        self.record(name="c.csv", device="Two", uuid="GPU-3", run_id="r3")
        lines = self.summary("a.csv", "b.csv", "c.csv").splitlines()
        self.assertIn("One, file a.csv", lines)
        self.assertIn("Two, uuid GPU-3, file c.csv", lines)

    def test_flagged_rows_are_mentioned(self):
        rows = list(synthetic.sweep())
        for row in rows[:100]:
            row.update(synthetic.timed(1400), status="disturbed")
        rows[-1]["status"] = "noisy"
        done = self.l2chase("levels", self.record(rows))
        self.assertEqual(csv_rows(done.stdout)[0]["latency_cycles"], "32.00")
        self.assertRegex(done.stderr, r"(?s)disturbed: 100 of 290 rows.*noisy.*: 1 of 290 rows")

    def test_mostly_disturbed_rows_are_not_trusted(self):
        done = self.l2chase("levels", self.record(status="disturbed"), status=5)
        self.assertIn("cannot be trusted", done.stderr)
        self.assertEqual(csv_rows(done.stdout), [])

    def curve(self, latency_of, sizes):
        text = "".join(f"{size},{latency_of(size):.2f}\n" for size in sizes)
        return self.json("-", input="ws_bytes,latency_ns\n" + text)

    def test_a_missing_capacity_has_a_note(self):
        def climbing(size):
            return 2 if size <= 32 << 10 else min(200, size / 8192)

        found = self.curve(climbing, [1 << shift for shift in range(12, 28)])
        self.assertEqual([row["level"] for row in found["levels"]], ["L1", "DRAM"])
        self.assertEqual(found["levels"][0]["fits_bytes"], 32 << 10)
        self.assertIsNone(found["levels"][0]["halfway_bytes"])
        self.assertRegex(found["notes"][0], "L1 has no half-way size.* from 32 KiB to 2 MiB")
        found = self.curve(climbing, [1 << shift for shift in (12, 13, 14, 24, 25, 26)])
        self.assertIn("fits L1 is between 16 KiB and 16 MiB", found["notes"][0])

    def test_a_rise_at_the_end_is_mentioned(self):
        found = self.curve(
            lambda size: 16 if size < MIB else 1200 if size <= 512 * MIB else 1716,
            [1 << shift for shift in range(12, 31)],
        )
        self.assertRegex(
            found["notes"][0], "Past 512 MiB, latency rises by 43% .* 1716 ns at 1 GiB"
        )

    def test_a_zoom_on_a_recorded_edge_finds_it(self):
        with (RECORDINGS / "sweep.csv").open() as file:
            header, *lines = file
        near = [line for line in lines if 180 << 10 <= int(line.split(",")[0]) <= 256 << 10]
        level = self.json("-", input=header + "".join(near))["levels"][0]
        self.assertEqual(level["level"], "L1")
        self.assertAlmostEqual(level["latency_cycles"], 32, delta=0.3)
        self.assertAlmostEqual(level["fits_bytes"] / 1024, 215, delta=1)

    def test_a_curve_without_levels_gets_its_own_cause(self):
        found = self.curve(lambda size: size / 1000, range(100_000, 200_000, 5000))
        self.assertRegex(found["warnings"][0], "from 100 ns at 97.7 KiB to 195 ns at 190 KiB")

    def test_two_modes_without_their_column_give_no_level_between_them(self):
        text = "".join(f"{row['ws_bytes']},{row['latency_cycles']}\n" for row in synthetic.sweep())
        found = self.json("-", input="ws_bytes,latency_cycles\n" + text, status=5)
        self.assertEqual([row["level"] for row in found["levels"]], ["L2", "L2-mixed", "DRAM"])
        self.assertRegex(found["warnings"][0], "repeats of a size disagree.* 32.0 cycles and 283 ")

    def test_latencies_with_l1_subtracted_are_not_taken_at_face_value(self):
        sizes = [1 << shift for shift in range(12, 22)]
        found = self.curve(lambda size: 0.1 if size < 1 << 16 else 3, sizes)
        self.assertIn("absolute", found["warnings"][0])

    def test_the_refusal_of_a_table_shows_the_option_that_reads_it(self):
        path = self.folder / "other.txt"
        path.write_text("".join(f"{1 << n} {1.5 if n < 6 else 5}\n" for n in range(10)))
        refusal = self.assert_refused(["levels", path], "no header", status=1).stderr
        l1 = self.rows("levels", path, *refusal.split()[-2:])[0]
        self.assertEqual((l1["latency_ns"], l1["fits_bytes"]), ("1.50", str(32 << 10)))
        self.assert_refused(["levels", path, "--columns", "speed=1"], "does not know 'speed'")

    def test_rows_are_not_written_under_the_name_of_a_workbook(self):
        self.record()
        for name in ("x.xlsx", "x.XLS", "x.ods", "x.csv.gz"):
            self.assert_refused(["levels", "in.csv", "-o", name], name, "name a .csv")
        self.assertEqual(self.files(), ["in.csv"])

    def test_refusals(self):
        self.assert_refused(["levels"], "needs a recording")
        self.assert_refused(["levels", "absent.csv"], "absent.csv", "No such file", status=1)
        self.assert_refused(["levels", "."], "./sweep.csv", status=1)
        self.assert_refused(["levels", "/dev/zero"], "binary", status=1)
        other = synthetic.write(self.folder / "map.csv", "map")
        self.assert_refused(["levels", self.record(), other], "map.csv", "no sweep", status=1)
        self.l2chase("levels", "in.csv", "-o", "out.json")
        self.assert_refused(["levels", "out.json"], "out.json, line 1", "record CSV", status=1)

    def test_a_file_cut_anywhere_in_its_last_row_is_refused(self):
        path = self.record()
        whole = path.read_bytes()
        for length in range(whole.rindex(b"\n", 0, -1) + 2, len(whole) - 1):
            path.write_bytes(whole[:length])
            self.assert_refused(["levels", path], "line 291", "truncated", status=1)
