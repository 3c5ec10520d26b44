"""What `tune` decides."""

import json
import re

from tuned import GONE, HOOK_US, PINNED, SOLVER, UNTOUCHED, TuneTest


class DecisionTest(TuneTest):
    def test_it_pins_within_ten_seconds_and_tells_the_true_gain(self):
        for graph in ("", "graph", "lookup"):
            before, _, after = self.tune(f"{SOLVER} {graph} run:0.2 run:9.8 run:5")
            self.assert_state(after, PINNED)
            told = re.search(r"Pin all 24 MiB of buffer 2, .*? (-[\d.]+)%", self.words)
            change = 100 * (after["step_us"] / before["step_us"] - 1)
            self.assertAlmostEqual(change, -25, delta=0.5)
            self.assertAlmostEqual(float(told[1]), change, delta=0.5)
            step_us = float(re.search(r"goes from ([\d.]+)", self.words)[1])
            self.assertAlmostEqual(step_us, before["step_us"], delta=0.3)
            self.assertIn("Buffer 3: 24 MiB, in allocation 3, used by gather<float>", self.words)
            self.assertIn("find 100% of its lines", self.words)

    def test_a_buffer_that_no_argument_shows_is_found_too(self):
        self.tune("a=8 map:b=16 step:hb,hb,ra run:5")
        self.assertRegex(self.words, r"Pin .* of buffers? (1, )?2,.*2: 16 MiB.* used by library")

    def test_a_step_that_cannot_gain_is_left_and_so_is_the_program(self):
        _, _, after = self.tune("a=64 step:c,i run:0.2 run:5 run:1")
        self.assert_state(after, GONE)
        self.assertAlmostEqual(after["step_us"], 201, delta=0.1)  # as alone
        self.assertRegex(self.words, r"^l2chase: leave: .* waits for the host for 75% of the step")

    def test_the_step_that_is_told_holds_under_a_tenth_of_the_time_of_watching(self):
        for basis, script in (
            ("profile", "a=64 step:c,i"),
            ("search", f"{SOLVER} slow:6 step:ra,wb,wb,wb,rc,wa,i,i,i"),
            ("no_search", "a=64 step:c"),  # the GPU sets its pace, so watching adds nothing
        ):
            self.tune(f"{script} run:10", "-o", "tried.json", gpu="sluggish")
            (decision,) = json.loads((self.folder / "tried.json").read_text())["decisions"]
            alone_us = self.alone(f"{script} run:1")[-1]["step_us"]
            self.assertEqual(decision["basis"], basis)
            limit_us = max(alone_us / 200, HOOK_US / 10)
            self.assertAlmostEqual(decision["baseline_step_us"], alone_us, delta=limit_us)

    def test_a_gain_is_net_of_the_time_of_watching(self):
        script = "a=24 b=24 c=24 every:1 slow:8 step:ra,wb,wb,wb,rc,wa,i"
        alone_us = self.alone(f"{script} run:1")[-1]["step_us"]
        tuned_us = self.tune(f"{script} run:15 run:1", gpu="sluggish")[-1]["step_us"]
        told = re.search(r"microseconds: (-[\d.]+)%", self.words)
        self.assertAlmostEqual(float(told[1]), 100 * (tuned_us / alone_us - 1), delta=0.3)

    def test_a_pin_that_gains_less_than_watching_costs_is_left(self):
        script = "a=24 b=24 c=24 every:1 slow:3 step:c,i,c,i,ra,wb,wb,wb,rc,wa"
        self.assert_state(self.tune(f"{script} run:15")[-1], PINNED)
        after = self.tune(f"{script} run:15 run:1", gpu="sluggish")[-1]
        self.assertRegex(self.words, "l2chase: leave:")
        self.assertEqual(after["step_us"], self.alone(f"{script} run:1")[-1]["step_us"])

    def test_the_new_buffers_are_tried_whenever_a_reset_has_come(self):
        for moment in (0.41, 0.44, 0.47, 0.5, 0.53):
            script = f"{SOLVER} queue:{moment} reset {SOLVER} run:8"
            self.assert_state(self.tune(script)[-1], PINNED)

    def test_the_search_leaves_a_graph_no_slower(self):
        before, _, after = self.tune("a=64 step:c,c,c graph run:0.2 run:5 run:1")
        self.assert_state(after, GONE)
        self.assertAlmostEqual(after["step_us"], before["step_us"], delta=0.1)

    def test_a_pinned_graph_is_as_fast_as_its_kernels_and_stays_so(self):
        eager, graph = (self.tune(f"{SOLVER} {way} run:5 run:30")[-1] for way in ("", "graph"))
        self.assertAlmostEqual(graph["step_us"], eager["step_us"], delta=0.2)

    def test_sizes_in_a_pool_are_measured_or_else_called_guesses(self):
        script = "p=900 view:a=24 view:b=24 c=8 step:ra,wb,wb,wb,rc,wa run:5"
        self.tune(script)
        self.assertRegex(self.words, "Buffer 1: 24 MiB, in.*Buffer 2: 24 MiB, in.*Buffer 3: 8 MiB")
        self.tune(script, "-o", "tried.json", gpu="forgetful")
        buffers = json.loads((self.folder / "tried.json").read_text())["buffers"]
        self.assertEqual([buffer["size_guessed"] for buffer in buffers], [1, 1, 0])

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
            recipe = json.loads((self.folder / "tried.json").read_text())["rows"][2]
            self.assertAlmostEqual(recipe["step_change_pct"], -5, delta=1 + recipe["step_ci95_pct"])

    def test_a_long_and_rare_pause_is_no_part_of_the_step(self):
        for slow, every in ((70, 100), (13, 300), (30, 70)):
            self.tune(f"{SOLVER} slow:{slow} every:{every} stall:100 run:14", "-o", "tried.json")
            decision = json.loads((self.folder / "tried.json").read_text())["decisions"][0]
            self.assertAlmostEqual(decision["step_change_pct"], -25, delta=1)
            self.assertAlmostEqual(decision["baseline_step_us"], 75.5 * slow, delta=slow)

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


class BudgetTest(TuneTest):
    def test_slow_steps_over_many_buffers_get_an_answer_within_a_thousand(self):
        names = "abdefjklnoqtuvxyzABCDEFGHIJKLMNO"
        buffers = " ".join(f"{name}=8" for name in names)
        step = ",".join(f"r{name}" for name in names)
        alone, _, after = self.tune(f"{buffers} step:{step} slow:200 calls:5 calls:1100 calls:20")
        self.assertRegex(self.words, "^l2chase: (pin|leave|inconclusive):")
        self.assertLess(after["step_us"], 1.005 * alone["step_us"])

    def test_a_step_of_seconds_gets_its_thousand_too(self):
        step = ",".join(["ra,wb,wb,wb,rc,wa"] * 3) + ",c"
        self.tune(f"{SOLVER} step:{step} slow:5500 calls:1100")
        self.assertRegex(self.words, "^l2chase: pin: .* of buffer 2,")

    def test_a_search_that_cannot_end_says_so_and_leaves(self):
        # A kernel of the step's own that runs for long keeps any timing from ending.
        script = f"{SOLVER} run:1 twin:15 step:wb,wb,wb,rc,wa,ra"
        self.tune(f"{script} run:10")
        self.assertRegex(
            self.words, "^l2chase: inconclusive: .* used its 10 s .* no longer falls idle"
        )
        self.assert_state(self.tune(f"{script} run:15.5 run:1")[-1], GONE)

    def test_work_that_joins_the_step_becomes_part_of_it(self):
        for moment in (1, 5):
            self.assert_state(self.tune(f"{SOLVER} run:{moment} every:8 burst:1 run:9")[-1], PINNED)

    def test_a_step_that_never_runs_undisturbed_is_given_up(self):
        step = "ra,wb,wb,wb,rc,wa," * 8 + "?"
        self.assert_state(self.tune(f"{SOLVER} step:{step} run:30")[-1], GONE)
        self.assertRegex(self.words, "^l2chase: inconclusive: .*(differ too much|interrupting)")

    def test_the_budget_runs_while_the_step_is_interrupted(self):
        # As in decoding, where kernels change with the length of the text.
        solver = "ra,wb,wb,wb,rc,wa"
        request = f"step:{solver} calls:6 step:{solver},? calls:58 "
        state = self.tune(f"{SOLVER} slow:100 calls:60 " + request * 24)[-1]
        self.assertRegex(self.words, "^l2chase: inconclusive: .*(differ too much|used its 10 s)")
        self.assert_state(state, GONE)

    def test_requests_of_a_server_that_is_bound_by_its_host(self):
        step = ",".join(["ra,i,wb,i,c,i"] * 12)
        script = f"a=8 b=2 step:{step} every:64 burst:300 calls:64 run:25 calls:640"
        alone, after = self.alone(script)[-1], self.tune(script)[-1]
        self.assertRegex(self.words, "^l2chase: (leave|inconclusive):")
        self.assert_state(after, GONE)
        self.assertAlmostEqual(after["step_us"], alone["step_us"], delta=alone["step_us"] / 100)


class ChangeTest(TuneTest):
    def test_a_pause_does_not_put_off_the_checks(self):
        for tenth in range(20):
            solver = "a=24 b=24 c=24 step:ra,hb,hb,hb,rc,wa"  # no argument shows that b is left
            moves = "x=24 y=24 z=24 step:rx,hy,hy,hy,rz,wx"
            self.tune(f"{solver} slow:13 run:{6 + tenth / 3} pause:5 run:0.5 {moves} run:17")
            self.assertIn("had stopped gaining", self.words)

    def test_a_later_step_is_searched_once_it_has_lasted(self):
        _, early, late = self.tune(f"{SOLVER} run:5 step:c,i run:9 run:7")
        self.assertAlmostEqual(early["step_us"], 201, delta=0.1)
        self.assert_state(late, UNTOUCHED)
        self.assertRegex(self.words, "^l2chase: pin: .* l2chase: leave: ")

    def test_a_run_that_was_pinned_is_never_called_not_tuned(self):
        for rest in (
            "free:b x=24 step:ra,wx,wx,wx,rc,wa run:1",
            "window:16 run:1",
            "step:? run:70",
        ):
            self.tune(f"{SOLVER} run:5 {rest}")
            self.assertRegex(self.words, "^l2chase: pin:")
            self.assertNotIn("not tuned", self.words)

    def test_a_search_that_the_first_step_cut_short_is_not_reported(self):
        self.tune(f"{SOLVER} d=200 run:5 step:wd run:1.5 step:ra,wb,wb,wb,rc,wa run:1")
        self.assertNotIn("not tuned", self.words)

    def test_another_step_is_unpinned_for_and_the_first_gets_its_pin_back(self):
        script = f"{SOLVER} d=200 run:5 step:wd run:0.05 run:0.5 step:ra,wb,wb,wb,rc,wa run:0.5"
        _, _, other, back = self.tune(script)
        self.assertAlmostEqual(other["step_us"], 104.9, delta=0.2)
        self.assert_state(back, PINNED)
        self.assertEqual(self.words.count("l2chase: pin"), 1)
        self.assertIn("other work has come", self.words)

    def test_the_same_kernels_on_other_data_are_noticed_and_tuned_again(self):
        script = f"{SOLVER} x=24 y=24 z=24 run:5 step:rx,wy,wy,wy,rz,wx run:15 run:2"
        first, _, second = self.tune(script)
        self.assertRegex(
            self.words,
            r"other work has come.*Pin all 24 MiB of buffer 2,.*2: 24 MiB, in allocation 5",
        )
        self.assertLess(second["step_us"], first["step_us"])

    def test_buffers_that_keep_changing_are_given_up(self):
        self.assert_state(self.tune("step:ra " + "a=99 run:1.2 free:a " * 12)[-1], GONE)
        self.assertIn("keep changing", self.words)
