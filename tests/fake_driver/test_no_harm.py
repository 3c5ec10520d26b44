"""The program runs on whatever happens. The stand-in aborts at a read of freed memory, a broken
capture or a wait that would not end."""

import subprocess

from tuned import GONE, PINNED, PROGRAM, SOLVER, STAND_IN, UNTOUCHED, TuneTest

# While it watches, surveys, searches, confirms, and has pinned.
MOMENTS = (0.1, 0.2501, 0.7, 2.1, 4)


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
            "busy": "another process is using its GPU",
            "full": "too little free memory",
            "profiled": "another profiler",
        }
        for gpu, why in causes.items():
            self.assert_state(self.assert_declined(f"{SOLVER} run:5", why, gpu=gpu), GONE)
        for name, why in (
            ("L2CHASE_CUPTI", "CUPTI"),
            ("CUDA_INJECTION64_PATH", "another profiler"),
        ):
            state = self.assert_declined(f"{SOLVER} run:1", why, env={name: "/no/such.so"})
            self.assert_state(state, GONE)
        scripts = {
            "a=8 step:? run:60": "no repeating step",
            "a=0.5 step:ra run:5": "no buffer of 1 MiB",
            f"{SOLVER} endless run:5": "never falls idle",
            f"{SOLVER} endless orphan run:5": "never falls idle",
        }
        for script, why in scripts.items():
            self.assert_state(self.assert_declined(script, why), GONE)

    def test_an_old_driver_needs_the_streams_of_a_gpu_that_was_not_yet_watched(self):
        script = f"gpu:1 x=8 step:rx run:0.01 gpu:0 endless {SOLVER} run:5"
        self.assert_declined(script, "never falls idle", gpu="2023")

    def test_a_program_that_pins_for_itself_keeps_its_pin(self):
        state = self.assert_declined("a=24 b=8 step:ra,wb mark:b run:5", "persistence itself")
        self.assert_state(state, {**GONE, "marked_mib": 8})

    def test_a_run_that_is_too_short(self):
        self.assert_declined(f"{SOLVER} run:0.1", "too short, or had no repeating step")
        self.assert_declined(f"{SOLVER} run:1", "too short to finish the search")

    def test_a_program_that_sets_up_persistence_keeps_its_settings(self):
        for moment in MOMENTS:
            _, limit, after = self.tune(f"{SOLVER} run:{moment} show-limit limit:15 run:1")
            self.assertEqual(limit, 9)
            self.assert_state(after, {**GONE, "set_aside_mib": 15})
            self.assertIn("raises the set-aside from 9 MiB to 15 MiB but sets no", self.words)
            self.assert_state(self.tune(f"{SOLVER} run:{moment} window:16 run:1")[-1], GONE)
            self.assertNotIn("warning", self.words)

    def test_a_window_that_is_too_long_is_warned_of(self):
        self.tune(f"{SOLVER} limit:24 window:128 run:1")
        self.assertEqual(len(self.lines), 2)
        self.assertIn("window of 128 MiB, which is too long", self.words)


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
            script = f"{SOLVER} d=8 run:{moment} capture run:2 captured run:5"
            self.assert_state(self.tune(script)[-1], PINNED)

    def test_a_kernel_without_end_may_start_at_any_time(self):
        for moment in MOMENTS:
            self.assertEqual(
                self.tune(f"{SOLVER} run:{moment} endless run:10")[-1]["is_subscribed"], 0
            )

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
        for script in ("a=8 free:a step:ra run:1", "a=8 capture free:a", "a=8 endless free:a"):
            done = subprocess.run([PROGRAM, *script.split()], env=STAND_IN, capture_output=True)
            self.assertIn(b"stand-in driver:", done.stderr)
