"""What `tune` decides, says and writes."""

import json
import re
import shutil
import subprocess
import unittest

from tuned import GONE, PINNED, SOLVER, TuneTest


class DecisionTest(TuneTest):
    def test_it_pins_within_ten_seconds_and_tells_the_true_gain(self):
        for graph in ("", "graph"):
            before, _, after = self.tune(f"{SOLVER} {graph} run:0.2 run:9.8 run:5")
            self.assert_state(after, PINNED)
            told = re.search(r"Pin all 24 MiB of buffer 2, .*? (-[\d.]+)%", self.words)
            change = 100 * (after["step_us"] / before["step_us"] - 1)
            self.assertAlmostEqual(change, -25, delta=0.5)
            self.assertAlmostEqual(float(told[1]), change, delta=0.5)
            self.assertIn("Buffer 3: 24 MiB, in allocation 3, used by gather<float>", self.words)
            self.assertIn("find 100% of its lines", self.words)

    def test_a_buffer_that_no_argument_shows_is_found_too(self):
        self.tune("a=8 map:b=16 step:hb,hb,ra run:5")
        self.assertRegex(self.words, r"Pin .* of buffers? (1, )?2,.*Buffer 2: .* not seen in any")

    def test_a_step_that_cannot_gain_is_left_and_so_is_the_program(self):
        before, _, after = self.tune("a=64 step:c,i run:0.2 run:5 run:1")
        self.assert_state(after, GONE)
        self.assertAlmostEqual(after["step_us"], before["step_us"], delta=0.2)
        self.assertRegex(self.words, r"^l2chase: leave: .* works for only about 2\d% of the step")

    def test_a_delay_passes_over_a_warm_up(self):
        script = f"{SOLVER} step:c run:8 step:ra,wb,wb,wb,rc,wa run:5"
        self.assert_state(self.tune(script)[-1], GONE)
        self.assert_state(self.tune(script, "--delay", 8.5)[-1], PINNED)

    def test_quiet_keeps_only_the_warnings(self):
        self.assert_state(self.tune(f"{SOLVER} run:5", "-q")[0], PINNED)
        self.assertEqual(self.words, "")


class ChangeTest(TuneTest):
    def test_another_step_is_unpinned_for_and_the_first_gets_its_pin_back(self):
        script = f"{SOLVER} d=200 run:5 step:wd run:0.05 run:0.5 step:ra,wb,wb,wb,rc,wa run:0.5"
        _, _, other, back = self.tune(script)
        self.assertAlmostEqual(other["step_us"], 104.9, delta=0.2)
        self.assert_state(back, PINNED)
        self.assertEqual(self.words.count("l2chase: pin"), 1)
        self.assertIn("the step has changed", self.words)

    def test_the_same_kernels_on_other_data_are_noticed_and_tuned_again(self):
        script = f"{SOLVER} x=24 y=24 z=24 run:5 step:rx,wy,wy,wy,rz,wx run:15 run:2"
        first, _, second = self.tune(script)
        self.assertRegex(
            self.words, r"buffer 2, .*had stopped gaining.*Pin all 24 MiB of buffer 5,"
        )
        self.assertLess(second["step_us"], first["step_us"])

    def test_buffers_that_keep_changing_are_given_up(self):
        self.assert_state(self.tune("step:ra " + "a=99 run:0.7 free:a " * 10)[-1], GONE)
        self.assertIn("keep changing", self.words)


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
        self.tune(f"{SOLVER} run:1", "-o", "tried.json")
        self.assertIn(
            "too short", json.loads((self.folder / "tried.json").read_text())["warnings"][0]
        )
        (self.folder / "tried.csv").write_text("earlier")
        self.tune(f"{SOLVER} run:1", "-o", "tried.csv")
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
