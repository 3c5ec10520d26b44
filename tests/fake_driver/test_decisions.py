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
        _, _, after = self.tune("a=64 step:c,i run:0.2 run:5 run:1")
        self.assert_state(after, GONE)
        self.assertAlmostEqual(after["step_us"], 201, delta=0.1)  # as alone; 201.5 with CUPTI
        self.assertRegex(self.words, r"^l2chase: leave: .* works for only about 2\d% of the step")

    def test_the_search_leaves_a_graph_no_slower(self):
        before, _, after = self.tune("a=64 step:c,c,c graph run:0.2 run:5 run:1")
        self.assert_state(after, GONE)
        self.assertAlmostEqual(after["step_us"], before["step_us"], delta=0.1)

    def test_a_pinned_graph_is_as_fast_as_its_kernels_and_stays_so(self):
        eager, graph = (self.tune(f"{SOLVER} {way} run:5 run:30")[-1] for way in ("", "graph"))
        self.assertAlmostEqual(graph["step_us"], eager["step_us"], delta=0.2)

    def test_an_old_cupti_is_left_attached(self):
        self.assert_state(self.tune("a=64 step:c,i run:5", gpu="2023")[-1], GONE)

    def test_a_gain_that_watching_would_eat_is_told_but_not_kept(self):
        self.assert_state(self.tune("a=4 step:ra,ra,ra,c slow:0.2 run:5")[-1], {"marked_mib": 4})
        self.assert_state(self.tune("a=4 step:ra,ra,ra,c slow:0.2 graph run:5")[-1], GONE)
        self.assertRegex(self.words, "^l2chase: pin: .* not kept in this run")

    def test_a_delay_passes_over_a_warm_up(self):
        script = f"{SOLVER} step:c run:8 step:ra,wb,wb,wb,rc,wa run:5"
        self.assert_state(self.tune(script)[-1], GONE)
        self.assert_state(self.tune(script, "--delay", 8.5)[-1], PINNED)

    def test_quiet_keeps_only_the_warnings(self):
        self.assert_state(self.tune(f"{SOLVER} run:5", "-q")[0], PINNED)
        self.assertEqual(self.words, "")


class UnevenTest(TuneTest):
    def test_a_pause_every_so_many_steps_is_no_gain(self):
        for every in (7, 26, 33, 40, 50, 64, 100):
            self.tune(f"a=24 step:c slow:20 every:{every} stall:10 run:20")
            self.assertRegex(self.words, "^l2chase: (leave|inconclusive)")

    def test_nor_is_a_gain_left_for_it(self):
        for every in (7, 26, 33, 40, 50, 64, 100):
            self.tune(f"{SOLVER} slow:13 every:{every} stall:10 run:30", "-o", "tried.json")
            decision = json.loads((self.folder / "tried.json").read_text())["decisions"][0]
            if every < 40 and decision["verdict"] == "inconclusive":
                continue
            self.assertEqual((decision["verdict"], decision["buffers"]), ("pin", "2"), every)
            truth = -25 * 0.98 / (0.98 + 10 / every)
            self.assertAlmostEqual(decision["step_change_pct"], truth, delta=6, msg=every)

    def test_kernels_that_overlap_a_slow_host_gain_nothing(self):
        idle = ",".join("i" * 15)
        for more in ("", ",i", ",i,i,i"):
            step = f"rx,{idle},wx,{idle},rx,{idle},ra,wb,wb,wb,rc,wa{more}"
            self.tune(f"a=24 b=24 c=24 x=0.01 slow:100 step:{step} run:40")
            self.assertRegex(self.words, "^l2chase: leave")

    def test_the_search_goes_on_between_bursts_of_other_kernels(self):
        self.tune(f"{SOLVER} every:5000 burst:40 run:10")
        self.assertRegex(self.words, "^l2chase: pin.* of buffer 2,")
        self.assertNotIn("not tuned", self.words)

    def test_a_deep_queue_of_slow_kernels_is_waited_for(self):
        self.tune("a=24 step:ra slow:2400 deep run:200")
        self.assertRegex(self.words, "^l2chase: pin")

    def test_a_long_and_slow_set_up_is_waited_for(self):
        self.assert_state(self.tune(f"step:?,{'i,' * 500}i run:70 {SOLVER} run:5")[-1], PINNED)


class ChangeTest(TuneTest):
    def test_a_pause_does_not_put_off_the_checks(self):
        for tenth in range(20):
            moves = "x=24 y=24 z=24 step:rx,wy,wy,wy,rz,wx"
            self.tune(f"{SOLVER} slow:13 run:{6 + tenth / 3} pause:5 run:0.5 {moves} run:17")
            self.assertIn("had stopped gaining", self.words)

    def test_it_leaves_if_the_pinned_step_stays_away(self):
        self.assert_state(self.tune(f"{SOLVER} run:5 step:c,i run:70")[-1], GONE)

    def test_a_search_that_the_first_step_cut_short_is_not_reported(self):
        self.tune(f"{SOLVER} d=200 run:5 step:wd run:1.5 step:ra,wb,wb,wb,rc,wa run:1")
        self.assertNotIn("not tuned", self.words)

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
