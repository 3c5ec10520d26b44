"""What `tune` says and writes."""

import json
import re
import shutil
import subprocess
import unittest

from tuned import SOLVER, TuneTest

STREAMS = "a=30 b=30 c=30 step:ra,wb,rc,wb"
SLOW_STREAMS = "a=30 b=30 c=30 x=0.1 step:ra,wb,rc,wb" + ",rx" * 21 + " graph overlap"
SLOW_NODES = "a=0.1 step:" + "ra," * 200 + "c graph overlap"


class WordsTest(TuneTest):
    def decide(self, script, gpu="cached"):
        """The change of the step in percent, by the program's own clock."""
        before, _, after = self.tune(f"{script} run:0.2 run:9 run:1", "-o", "tried.json", gpu=gpu)
        self.result = json.loads((self.folder / "tried.json").read_text())
        (self.decision,) = self.result["decisions"]
        self.first_us = before["step_us"]
        return 100 * (after["step_us"] / before["step_us"] - 1)

    def test_a_pin_advises_a_plan_and_prints_neither_code_nor_recipe(self):
        self.decide(SOLVER, gpu="")
        self.assertRegex(self.words, "^l2chase: pin: process .*--save plan.json.*--plan plan.json")
        self.assertNotRegex(self.words, "recipe|l2chase_pin|buffer2")
        self.assertAlmostEqual(self.decision["recipe_change_pct"], -5, delta=0.5)

    def test_streams_are_told_by_kernel_and_buffer(self):
        self.decide(STREAMS)
        told = re.findall(r"gather<float> \(launch (\d)\) streams buffer (\d)", self.words)
        self.assertEqual(sorted(buffer for _, buffer in told), ["1", "3"])
        self.assertEqual(self.decision["streamed"], " ".join(map(">".join, told)))
        listed = [(str(each["launch"]), str(each["buffer"])) for each in self.result["streams"]]
        self.assertEqual(listed, told)
        self.assertEqual((self.decision["cuda"], self.decision["python"]), (None, None))

    def test_many_launches_of_a_kernel_are_one_line_and_all_their_buffers_are_listed(self):
        names = "defjklnoqtuvxyzABCDEFGHIJKLMNOPQRSTU"
        buffers = " ".join(f"{name}=9" for name in names)
        self.decide(f"b=28 {buffers} step:" + ",".join(f"r{name},wb" for name in names))
        self.assertIn("gather<float> (36 launches) streams 36 buffers, of 324 MiB", self.words)
        self.assertLess(len(self.lines), 20)
        self.assertIn(f"There are {len(self.result['buffers'])}; -o FILE", self.words)
        sizes = {each["buffer"]: each["buffer_bytes"] for each in self.result["buffers"]}
        streamed = {each["buffer"] for each in self.result["streams"]}
        self.assertEqual([round(sizes[buffer] / 2**20) for buffer in streamed], [9] * 36)

    def test_the_headline_and_the_files_give_the_whole_change_and_clearing_its_own(self):
        for script, verdict, nodes in [(SLOW_STREAMS, "stream", 24), (SLOW_NODES, "clear", 200)]:
            change = self.decide(script)
            self.assertRegex(self.words, f"^l2chase: {verdict}: .* Clear the slow .* one stream")
            told = re.search(r"goes from ([\d.]+) to [\d.]+ microseconds: (\S+)%", self.words)
            (kept,) = (row for row in self.result["rows"] if row["recommended"])
            for pct in (float(told[2]), kept["step_change_pct"], self.decision["step_change_pct"]):
                self.assertAlmostEqual(pct, change, delta=0.5)
            none = self.result["rows"][0]
            for first_us in (float(told[1]), none["step_us"], self.decision["baseline_step_us"]):
                self.assertAlmostEqual(first_us, self.first_us, delta=0.3)
            self.assertEqual((none["cleared"], kept["cleared"]), (0, 1))
            own = -100 * 0.4 * nodes / self.first_us
            self.assertAlmostEqual(self.decision["clear_change_pct"], own, delta=1)

    def test_a_leave_gives_the_profiles_reason_and_every_key(self):
        self.decide(SOLVER, gpu="")
        keys = set(self.result), set(self.decision), set(self.result["rows"][0])
        self.decide("a=64 step:c,i")
        self.assertRegex(self.words, "^l2chase: leave: .* waits for the host .* costliest: compute")
        self.assertIn(self.decision["reason"], self.words)
        self.assertNotIn("not measured", self.words)
        (row,) = self.result["rows"]
        self.assertEqual(
            (row["strategy"], row["recommended"], row["basis"]), ("none", 1, "profile")
        )
        self.assertEqual((set(self.result), set(self.decision), set(row)), keys)

    def test_a_step_without_buffers_is_told_so_and_nothing_of_what_was_not_measured(self):
        self.decide("a=0.1 step:c,c")
        self.assertRegex(self.words, r"nothing to pin or stream, as it has no buffer .* \(\d+%\)")
        self.assertNotIn("not measured", self.words)

    def test_so_does_one_after_a_search(self):
        self.decide(SOLVER, gpu="forgetful")
        self.assertRegex(self.words, "^l2chase: leave: .* The best of .* The costliest: scatter")
        self.assertNotIn("set-aside", self.words)


class FileTest(TuneTest):
    def test_every_candidate_is_a_row_and_one_is_recommended(self):
        self.tune(f"{SOLVER} run:5", "-o", "tried.csv")
        rows = self.file_rows("tried.csv")
        self.assertGreater(len(rows), 20)
        self.assertEqual({(row["kind"], row["verdict"]) for row in rows}, {("tune", "pin")})
        self.assertEqual([row["strategy"] for row in rows[:3]], ["none", "pin", "recipe"])
        (best,) = (row for row in rows if row["recommended"] == "1")
        self.assertEqual((best["buffers"], best["pinned_bytes"]), ("2", str(24 * 2**20)))

    def test_json_has_the_decision_the_buffers_and_the_code(self):
        self.tune(f"{SOLVER} run:5", "-o", "tried.json")
        result = json.loads((self.folder / "tried.json").read_text())
        (decision,) = result["decisions"]
        self.assertIn('pinned(buffer2, size="24576K", set_aside="24576K")', decision["python"])
        self.assertEqual(
            result["buffers"][2]["kernels"], "void solver::gather<float>(float const*)"
        )
        source = "#include <l2chase.h>\nvoid pin(float *buffer2) {\n" + decision["cuda"] + "\n}\n"
        include = ["-I", __file__.rsplit("/", 3)[0] + "/include"]
        for language in ("c", "c++"):
            command = ["cc", "-x", language, "-Wall", "-Werror", "-fsyntax-only", *include, "-"]
            subprocess.run(command, input=source, text=True, check=True)

    def test_with_no_decision_json_says_why_and_an_earlier_csv_stays(self):
        self.tune(f"{SOLVER} run:0.1", "-o", "tried.json")
        self.assertIn(
            "too short", json.loads((self.folder / "tried.json").read_text())["warnings"][0]
        )
        (self.folder / "tried.csv").write_text("earlier")
        self.tune(f"{SOLVER} run:0.1", "-o", "tried.csv")
        self.assertIn("'tried.csv' was not written", self.words)
        self.assertEqual((self.folder / "tried.csv").read_text(), "earlier")

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_it_is_drawn_at_once_or_later(self):
        self.tune(f"{SOLVER} run:5", "-o", "tried.csv", "--plot", "now.svg")
        self.l2chase("plot", "tried.csv", "-o", "later.svg", "--plot-size", "85mm")
        for name in ("now.svg", "later.svg"):
            picture = (self.folder / name).read_text()
            self.assertIn("best buffers: 2", picture)
            self.assertGreater(picture.count("<use "), len(self.file_rows("tried.csv")) - 2)

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_so_are_streams_clearing_and_a_leave_with_no_search(self):
        for script, text in [
            (STREAMS, "streams alone"),
            (SLOW_NODES, "clearing alone"),
            ("a=64 step:c,i", "No pin or stream was tried"),
        ]:
            self.tune(f"{script} run:9", "-q", "--plot", "now.svg", gpu="cached")
            self.assertEqual(self.words, "")
            self.assertIn(text, (self.folder / "now.svg").read_text())
