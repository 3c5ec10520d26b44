"""The program runs on whatever happens. The stand-in aborts at a read of freed memory, a broken
capture or a wait that would not end."""

import subprocess

from tuned import GONE, PINNED, PROGRAM, SOLVER, STAND_IN, UNTOUCHED, TuneTest

# While it watches, profiles, searches, confirms, and has pinned.
MOMENTS = (0.1, 0.45, 0.52, 0.9, 2.4, 4)


class DeclineTest(TuneTest):
    def assert_declined(self, script, why, **options):
        state = self.tune(script, **options)[-1]
        self.assertEqual(len(self.lines), 1, self.words)
        self.assertRegex(self.words, rf"^l2chase: not tuned: .*{why}")
        return state

    def test_one_line_says_why_and_nothing_is_left(self):
        causes = {
            "old": "needs compute capability 8.0",
            "mps": "under MPS",
            "busy": "another process is using",
            "full": "too little free memory",
        }
        for gpu, why in causes.items():
            self.assert_state(self.assert_declined(f"{SOLVER} run:5", why, gpu=gpu), GONE)
        profiler = {"CUDA_INJECTION64_PATH": "/no/such.so"}
        self.assert_state(
            self.assert_declined(f"{SOLVER} run:1", "another profiler", env=profiler), GONE
        )
        scripts = {
            f"{SOLVER} slow:99 endless run:130": "never falls idle",
            f"{SOLVER} slow:99 endless orphan run:130": "never falls idle",
        }
        for script, why in scripts.items():
            self.assert_state(self.assert_declined(script, why), GONE)

    def test_work_on_a_gpu_that_was_not_yet_watched_is_known(self):
        script = f"gpu:1 x=8 step:rx run:0.01 gpu:0 endless {SOLVER} run:5"
        self.assert_declined(script, "never falls idle")

    def test_a_program_that_pins_for_itself_keeps_its_pin(self):
        state = self.assert_declined("a=24 b=8 step:ra,wb mark:b run:5", "persistence itself")
        self.assert_state(state, {**GONE, "marked_mib": 8})

    def test_a_run_that_is_too_short(self):
        self.assert_declined(f"{SOLVER} run:0.1", "too short, or had no repeating step")
        self.assert_declined(f"{SOLVER} run:1", "too short to finish the search")
        self.assert_declined("a=24 step:ra side:1.5 queue:1.4 step:c run:0.5", "too short")

    def test_a_program_that_sets_up_persistence_keeps_its_settings(self):
        for moment in MOMENTS:
            _, limit, after = self.tune(f"{SOLVER} run:{moment} show-limit limit:15 run:1")
            self.assertEqual(limit, 9)
            self.assert_state(after, {**GONE, "set_aside_mib": 15})
            self.assertIn("raises the set-aside from 9 MiB to 15 MiB but sets no", self.words)
            self.assert_state(self.tune(f"{SOLVER} run:{moment} window:16 run:1")[-1], GONE)
            self.assertNotIn("warning", self.words)

    def test_a_program_that_only_clears_persistence_is_tuned(self):
        for moment in (0.001, *MOMENTS):
            self.assert_state(
                self.tune(f"{SOLVER} run:{moment} clear window:0 limit:9 run:6")[-1], PINNED
            )
        pinned, other = self.tune(f"limit:0 {SOLVER} run:5 step:c calls:1")
        self.assert_state(pinned, PINNED)
        self.assertEqual(other["set_aside_mib"], 0)

    def test_a_window_that_is_too_long_is_warned_of(self):
        self.tune(f"{SOLVER} limit:24 window:128 run:1")
        self.assertEqual(len(self.lines), 2)
        self.assertIn("window of 128 MiB, which is too long", self.words)


class OtherWorkTest(TuneTest):
    def test_it_runs_at_its_own_speed(self):
        for work in ("md", "pd", "wd", "ra"):
            calls = f"step:{work} calls:1 calls:1 run:2"
            alone = self.alone(f"{SOLVER} d=900 {calls}")[-1]
            for before in ("run:4", "run:4 free:b", "run:0.7"):
                *_, second, later = self.tune(f"{SOLVER} d=900 {before} {calls}")
                self.assert_state(second, UNTOUCHED)
                if before != "run:0.7" or work[0] in "mp":  # else it is the first step to last
                    self.assertAlmostEqual(later["step_us"], alone["step_us"], delta=0.1)

    def test_it_may_follow_the_step_at_once(self):
        solver = "ra,wb,wb,wb,rc,wa"
        for before in ("queue:4", f"step:g,{solver},{solver} queue:6", "queue:4 streams:300"):
            state = self.tune(f"{SOLVER} d=900 {before} step:md run:1")[-1]
            self.assertRegex(self.words, "^l2chase: pin:")
            self.assertLess(state["step_us"], 1.03 * 472)

    def test_the_steps_own_kernels_on_other_data_are_unpinned_for_from_their_first_call_on(self):
        other, back = "step:rx,wy,wy,wy,rz,wx calls:1", SOLVER.split()[-1]
        states = self.tune(f"{SOLVER} x=24 y=24 z=24 run:5 {other} {back} run:0.2 {other}")
        for state, expected in zip(states, [PINNED, UNTOUCHED] * 2):
            self.assert_state(state, expected)

    def test_freeing_the_pinned_buffer_restores_the_set_aside(self):
        self.assert_state(self.tune(f"{SOLVER} run:5 free:b step: calls:1")[-1], UNTOUCHED)

    def test_a_small_copy_keeps_the_pin(self):
        self.assert_state(self.tune(f"{SOLVER} d=0.1 run:5 step:pd calls:3")[-1], PINNED)


class WaitTest(TuneTest):
    def test_a_long_kernel_beside_the_step_stalls_nothing(self):
        for moment in MOMENTS:
            for side in ("side:4.5", "endless"):
                _, beside, after = self.tune(f"{SOLVER} run:{moment} {side} run:4 run:6")
                self.assert_state(beside, UNTOUCHED)
                self.assert_state(after, UNTOUCHED if side == "endless" else PINNED)
                self.assertLess(after["pause_s"], 0.05)

    def test_the_set_aside_is_restored_as_soon_as_it_can_be(self):
        script = f"{SOLVER} d=200 run:5 twin:4.5 step:wd run:4.4 run:0.2"
        _, beside, after = self.tune(script)
        self.assert_state(beside, PINNED)
        self.assertRegex(self.words, "a pin may slow it for now.* unpinned: ")
        self.assert_state(after, UNTOUCHED)
        self.assertLess(after["pause_s"], 0.3)

    def test_a_host_function_that_needs_later_launches_is_never_waited_for(self):
        solver = "ra,wb,wb,wb,rc,wa"
        for moment in MOMENTS:
            script = f"{SOLVER} run:{moment} step:g,{solver},{solver} calls:1 step:{solver} run:5"
            state = self.tune(script)[-1]
            self.assert_state(state, PINNED)
            self.assertLess(state["pause_s"], 0.05)
        state = self.tune(f"{SOLVER} step:ra,wb,g,wb,wb,rc,wa,{solver},{solver} run:8")[-1]
        self.assert_state(state, PINNED)
        self.assertLess(state["pause_s"], 0.05)

    def test_a_kernel_that_waits_for_the_host_costs_little_and_only_at_first(self):
        solver = "ra,wb,wb,wb,rc,wa"
        for phase in range(6):
            start = f"{SOLVER} step:s,{solver},{solver},c calls:{1 + phase} pause:0.3"
            state = self.tune(f"{start} run:15 run:15")[-1]
            self.assertLess(state["pause_s"], 0.3)
            self.assertLess(state["step_us"], 1.02 * self.alone(f"{start} run:1")[-1]["step_us"])


class HazardTest(TuneTest):
    def test_a_buffer_may_be_freed_or_unmapped_at_any_time(self):
        for moment in MOMENTS:
            for kind in ("", "map:"):
                again = "step:ra,wd,wd,wd,rc,wa"
                script = f"a=24 {kind}b=24 c=24 d=24 step:ra,wb,wb,wb,rc,wa run:{moment}"
                states = self.tune(f"{script} free:b {again} run:7 run:0.5")
                self.assertAlmostEqual(states[-1]["step_us"], 56.6, delta=1, msg=self.words)

    def test_a_capture_may_begin_at_any_time(self):
        for moment in MOMENTS:
            for begin in ("capture", "side:0 new-capture"):
                script = f"{SOLVER} d=8 run:{moment} {begin} run:2 captured run:5"
                self.assert_state(self.tune(script)[-1], PINNED)

    def test_after_a_reset_it_starts_again_on_the_same_gpu(self):
        for moment in MOMENTS:
            self.assert_state(self.tune(f"{SOLVER} run:{moment} reset {SOLVER} run:5")[-1], PINNED)
            self.assertNotRegex(self.words, "warning|not tuned")

    def test_its_own_profiler_sees_its_kernels_and_none_of_ours(self):
        for moment in MOMENTS:
            *_, during, count, after = self.tune(
                f"{SOLVER} run:{moment} profile calls:9000 profiled run:5"
            )
            self.assertEqual(count, 6 * 9000)
            self.assert_state(during, UNTOUCHED)
            self.assert_state(after, PINNED)
            self.assertIn("while its own profiler records", self.words)

    def test_the_child_of_a_fork_is_left_alone(self):
        child, parent = self.tune(f"{SOLVER} fork run:5")
        self.assert_state(child, UNTOUCHED)
        self.assert_state(parent, PINNED)

    def test_each_worker_is_tuned_apart(self):
        worker = f"'{PROGRAM}' {SOLVER} run:5"
        script = f"{worker} & {worker} & wait"
        self.l2chase("tune", "-o", "both.csv", "--", "sh", "-c", script, env=STAND_IN)
        best = [row for row in self.file_rows("both.csv") if row["recommended"] == "1"]
        self.assertEqual(len({row["pid"] for row in best}), 2)
        self.assertEqual([row["decision"] for row in best], ["1", "2"])

    def test_a_second_gpu_is_declined_and_its_memory_is_not_read(self):
        self.tune(f"gpu:1 x=24 gpu:0 {SOLVER} run:5 gpu:1 step:rx run:5")
        self.assertNotIn("Buffer 4", self.words)
        self.assertEqual(self.words.count("only its context on GPU 0 is tuned"), 1)

    def test_memory_that_is_mapped_for_another_gpu_is_not_read(self):
        self.assert_state(self.tune(f"{SOLVER} peer:p=16 run:5")[-1], PINNED)

    def test_a_program_that_traps_on_nan_lives(self):
        self.assert_state(self.tune(f"traps {SOLVER} run:5")[-1], PINNED)

    def test_control_the_stand_in_notices_harm(self):
        for script in (
            "a=8 free:a step:ra run:1",
            "a=8 capture free:a",
            "a=8 endless free:a",
            "a=8 step:g calls:1",
        ):
            done = subprocess.run([PROGRAM, *script.split()], env=STAND_IN, capture_output=True)
            self.assertIn(b"stand-in driver:", done.stderr)
