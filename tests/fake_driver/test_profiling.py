"""`profile` on a model GPU whose L2 holds the 32 MiB that were touched last. The stand-in aborts at
a read of freed memory, a broken capture or a wait that would not end."""

import json
import string

from tuned import GONE, HOOK_US, PROGRAM, STAND_IN, TuneTest

MIB = 2**20
STEP = "a=24 b=8 c=100 step:ra,wb,hb,rc,c"
# From while it watches to after its end.
MOMENTS = [0.3 + i / 50 for i in range(22)]


class ProfileTest(TuneTest):
    def profile(self, script, gpu="cached"):
        """The state after each `run`. The rows are in self.found."""
        env = {**STAND_IN, "FAKE_GPU": gpu}
        options = ["-o", "step.json"] + ["--range", "step"] * ("<" in script)
        done = self.l2chase("profile", *options, "--", PROGRAM, *script.split(), env=env)
        self.words, self.lines = " ".join(done.stderr.split()), done.stderr.splitlines()
        result = json.loads((self.folder / "step.json").read_text())
        self.found, self.whole = result["rows"], (result.get("profiles") or [None])[0]
        return [json.loads(line) for line in done.stdout.splitlines()]

    def column(self, name, unit=1):
        return [row[name] and round(row[name] / unit) for row in self.found]

    def assert_profiled(self, script):
        state = self.profile(script)[-1]
        self.assertTrue(self.whole, f"{script}: {self.words}")
        self.assert_state(state, GONE)
        self.assertLess(state["pause_s"], 0.3)


class FiguresTest(ProfileTest):
    def test_the_step_holds_under_a_tenth_of_the_time_of_watching(self):
        for step, way, launches in (
            ("c", "", 0),  # the GPU sets its pace, so watching adds nothing
            ("c,i", "", 1),
            ("ra,i,wa,i,c,i", "", 3),
            ("ra,i,rb,i,rc,i,rd,i", "", 4),  # only their arguments tell these apart
            ("c,c", "graph every:1", 1),
            ("ra,i,ua,i", "", 2),  # two streams
            ("ra,i,ma,i,pe,i", "e=0.1", 3),  # a memset, and a copy too small to be a launch
        ):
            script = f"a=8 b=8 c=8 d=8 step:{step} {way} run:3"
            self.profile(script, gpu="sluggish")
            alone_us = self.alone(script)[-1]["step_us"]
            limit_us = max(launches * HOOK_US / 10, 0.2)
            self.assertAlmostEqual(self.whole["step_us"], alone_us, delta=limit_us, msg=step)

    def test_the_hooks_sleep_beside_a_short_step_or_many_streams(self):
        step = "step:ra,i,wa,i,wb,i,c,i,c,i,wc,i"
        # Of six hooks a step, one is left for each length that a step has had.
        for usual, other in ((step, "step:ra calls:1"), (f"streams:140 {step}", "")):
            self.profile("a=8 b=8 c=8" + f" {usual} calls:40 {other}" * 80, gpu="sluggish")
            self.assertAlmostEqual(self.whole["step_us"], 1206, delta=2.2 * HOOK_US, msg=usual)

    def test_hooks_that_cannot_sleep_are_taken_off_only_if_the_gpu_waits_for_them(self):
        for step in ("step:ra,i,fe,wa,i,fe,c,i,fe", "slow:20 every:1 step:c,k,pe,pe,pe,pe"):
            script = f"a=8 e=0.1 {step} run:5"
            self.profile(script, gpu="pondering")
            alone_us = self.alone(script)[-1]["step_us"]
            self.assertAlmostEqual(self.whole["step_us"], alone_us, delta=alone_us / 500, msg=step)

    def test_a_step_may_begin_with_a_new_handle_of_its_kernel_each_time(self):
        names = (string.ascii_letters + string.digits)[:60]
        buffers, step = " ".join(f"{n}=1" for n in names), ",".join(f"w{n}" for n in names)
        self.assert_profiled(f"{buffers} slow:100 step:ja,{step} run:12")

    def test_times_buffers_and_residency_are_the_models_in_streams_and_graphs(self):
        for way in ("", "graph", "lookup"):
            *_, after = self.profile(f"{STEP} {way} run:2 run:1")
            self.assertEqual(self.column("buffer_bytes", MIB), [24, 8, 8, 100, None])
            self.assertEqual(self.column("resident_pct", 5), [0, 0, 20, 0, None])
            self.assertEqual(self.column("written"), [0, 1, 0, 0, None])
            self.assertEqual(self.column("time_us", 0.1), [126, 42, 17, 524, 500])
            self.assertEqual(self.column("cold_us", 0.1), [126, 42, 42, 524, 500])
            self.assertEqual(self.column("warm_us", 0.1), [50, 17, 17, 441, 500])
            self.assertAlmostEqual(self.whole["step_us"], after["step_us"], delta=0.2)
            self.assertLessEqual(self.whole["borrowed_bytes"], 256 * MIB)
            self.assert_state(after, GONE)
            self.assertEqual(
                after["step_us"], self.alone(f"{STEP} {way} run:2 run:1", "cached")[-1]["step_us"]
            )

    def test_tensors_in_a_pool_are_found_and_its_unused_part_is_no_buffer(self):
        self.profile("p=100000 view:z=900 view:a=48 view:b=25 view:c=25 step:ha,rb,wc run:2")
        self.assertEqual(self.column("buffer_bytes", MIB)[1:], [25, 25])
        self.assertAlmostEqual(self.found[0]["buffer_bytes"] / MIB, 98 - 50, delta=0.5)

    def test_a_joined_buffer_is_followed_to_the_start_of_another_allocation(self):
        warm = set()
        for moment in (0.4 + i / 100 for i in range(21)):
            self.profile(
                f"p=64 view:a=1 view:b=25 d=25 e=100 step:xab,re run:{moment} step:xad,re run:2"
            )
            self.assertEqual(self.found[0]["resident_pct"], 0)
            warm.add(self.column("warm_us", 0.1)[0])
        # Cold is 136. If the move comes after the join, the short part is left behind, and cold.
        self.assertEqual(warm, {55, 58})

    def test_without_marks_a_large_size_is_called_a_guess(self):
        self.profile("a=80 b=2 step:ra,wb run:2", "cached,forgetful")
        self.assertEqual(self.column("size_guessed"), [1, 0])

    def test_one_kernel_on_two_buffers_is_two_launches(self):
        self.profile("a=30 b=30 step:ra,rb run:2")
        self.assertEqual(self.column("buffer"), [1, 2])

    def test_a_slow_host_is_idle_time_and_not_a_kernels(self):
        self.profile("a=24 step:ra,i,c,i run:3")
        self.assertEqual(self.column("time_us"), [5, 50])
        self.assertAlmostEqual(self.whole["idle_pct"], 86, delta=1)

    def test_an_evaluation_now_and_then_is_no_part_of_the_step(self):
        self.profile(f"{STEP} every:50 burst:10 run:5")
        self.assertEqual(self.column("launch"), [1, 2, 3, 4, 5])
        self.assertAlmostEqual(self.whole["step_us"], 121, delta=1)

    def test_steps_that_still_compile_a_kernel_under_one_name_are_start_up(self):
        *_, after = self.profile("a=24 b=8 c=100 step:ja,wb,rc run:8 run:1")
        self.assertAlmostEqual(self.whole["step_us"], after["step_us"], delta=0.2)

    def test_a_side_stream_that_runs_ahead_does_not_set_the_steps_time(self):
        steps = {"ub,ra,wb,rc,c": 119.2, "<,ub,ra,wb,>,rc": 16.8, "<,ra,wb,ra,wb,t,>,rc": 23.5}
        for step, step_us in steps.items():
            self.assert_profiled(f"a=24 b=8 c=100 step:{step} run:3")
            self.assertAlmostEqual(self.whole["step_us"], step_us, delta=0.2)

    def test_buffers_that_are_allocated_in_every_step(self):
        self.assert_profiled("a=24 b=8 step:fa,fb,ra,wb run:5")
        self.assertEqual(self.column("buffer_bytes", MIB), [24, 8])

    def test_steps_that_vary_or_do_not_repeat_get_an_answer(self):
        for step, steps in (("va,wb,i", "vary"), ("?,ra,?,vb,?", "vary"), ("?", "none")):
            self.assert_profiled(f"a=64 b=8 step:{step} run:10")
            self.assertEqual(self.whole["steps"], steps)

    def test_a_thousand_kernels_take_under_300_steps(self):
        self.assert_profiled(f"a=2 b=2 step:{'ra,wb,' * 500}c graph calls:1500")
        self.assertEqual(len(self.found), 1001)
        self.assertLess(self.whole["elapsed_steps"], 300)


class RefusalTest(ProfileTest):
    def test_one_line_says_why_and_nothing_is_left(self):
        causes = {"busy": "another process", "blurred": "cannot tell hits", "full": "too little"}
        for gpu, why in causes.items():
            self.assert_state(self.profile(f"{STEP} run:2", gpu)[-1], GONE)
            self.assertEqual((len(self.lines), self.found), (1, []))
            self.assertIn(why, self.words)
        for script, why in (("run:0.45", "too short"), ("slow:99 endless run:130", "never falls")):
            self.profile(f"{STEP} {script}")
            self.assertEqual(self.found, [])
            self.assertIn(why, self.words)

    def test_it_gives_its_memory_back_when_the_program_needs_it(self):
        for moment in MOMENTS:
            for way in ("run", "queue"):
                state = self.profile(f"{STEP} {way}:{moment} d=800 run:1", "cached,small")[-1]
                self.assert_state(state, GONE)

    def test_it_gives_its_memory_back_when_the_range_stops_coming(self):
        script = "a=24 b=8 step:<,ra,wb,>,c run:0.44 step:c run:5 run:6"
        _, waiting, after = self.profile(script)
        self.assertEqual(waiting["held"] - after["held"], 3)  # two allocations and a module
        self.assert_profiled(f"{script} step:<,ra,wb,>,c run:3")

    def test_it_gives_up_steps_that_can_never_be_timed(self):
        script = f"a=24 b=8 step:g,ra,t,{'wb,' * 9}c run:10 run:1"
        self.assertEqual(
            self.profile(script)[-1]["step_us"], self.alone(script, "cached")[-1]["step_us"]
        )
        self.assertIn("cannot be timed one at a time", self.words)


class NoHarmTest(ProfileTest):
    def test_at_any_time_the_program_may(self):
        for doing in (
            "free:b step:ra,rc,c",
            "map:d=8 step:ra,rd run:0.05 free:d step:ra",
            "capture run:0.3 captured",
            "side:0 new-capture run:0.3 captured",
            "side:2",
            f"reset {STEP}",
            "step:g,ra,ra,ra,ra,ra,ra,ra,ra,ra,c calls:1 step:ra,wb,hb,rc,c",
            "traps",
        ):
            for moment in MOMENTS[::2]:
                self.assert_profiled(f"{STEP} run:{moment} {doing} run:8")

    def test_it_follows_a_program_to_another_gpu(self):
        for moment in MOMENTS[4:10]:
            self.assert_profiled(f"{STEP} run:{moment} gpu:1 {STEP} run:14")

    def test_a_graph_may_end_with_its_context(self):
        self.assert_profiled(f"{STEP} graph run:0.2 reset {STEP} graph run:3")

    def test_memory_that_another_thread_is_freeing_is_not_read(self):
        self.assert_profiled(f"a=24 b=8 step:ra,cb run:0.4 {'b=8 calls:2 freeing:b ' * 400} run:3")

    def test_its_own_profiler_sees_none_of_our_kernels(self):
        for moment in MOMENTS[::2]:
            *_, count, _ = self.profile(f"{STEP} run:{moment} profile calls:900 profiled run:2")
            self.assertEqual(count, 5 * 900)
            self.assertTrue(self.whole)

    def test_work_that_waits_for_the_host_in_every_step(self):
        self.assert_profiled(f"a=8 step:g,{'ra,' * 9}c run:30")
        self.assertAlmostEqual(self.whole["step_us"], 65, delta=15)

    def test_kernels_that_do_so_unseen_hold_it_up_little_and_only_at_first(self):
        script = f"a=8 step:s,{'ra,' * 9}c run:15 run:15"
        state, alone = self.profile(script)[-1], self.alone(script, "cached")[-1]
        self.assertLess(state["pause_s"], 0.3)
        self.assertLess(state["step_us"], 1.02 * alone["step_us"])

    def test_kernels_side_by_side_stay_so(self):
        self.assert_profiled("a=8 b=8 c=8 step:ra,wb,bc,rb graph run:2")
        self.assertEqual(
            [row["work"] for row in self.found], ["kernel", "graph", "graph", "kernel"]
        )

    def test_an_updated_graph_never_runs_stale(self):
        for moment in MOMENTS:
            for update in ("update:b", "disable"):
                self.assert_profiled(f"a=8 b=8 step:ra,c graph run:{moment} {update} free:a run:8")
