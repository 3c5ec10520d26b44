"""`tune --save` and `--plan`."""

import json
import shlex
from pathlib import Path

from tuned import GONE, PINNED, PROGRAM, STAND_IN, UNTOUCHED, TuneTest

RELEASED = Path(__file__).resolve().parents[1] / "releases/1.1-plans"
# The programs of the released plans.
STEP = "step:ra,wb,wb,rc,wa,rb,c"
PINS = f"a=24 b=24 c=24 {STEP}"
STREAMS = "a=30 b=30 c=30 step:ra,wb,rc,wb"
TOO_LARGE = "a=96 step:ra"
NODES = "a=0.1 step:" + "ra," * 200 + "c graph"
IDLE = "a=64 step:c,i"


class PlanTest(TuneTest):
    def saved(self):
        return json.loads((self.folder / "plan.json").read_text())

    def change(self, script, plan="plan.json", gpu=""):
        """Of the step under a plan, in percent, by the program's own clock."""
        before, _, self.state = self.tune(
            f"{script} run:0.2 run:3 run:1", "--plan", plan, "-o", "tried.csv", gpu=gpu
        )
        return 100 * (self.state["step_us"] / before["step_us"] - 1)

    def workers(self, scripts, *options):
        """Runs them one after the other, as the children of one program. Returns their states."""
        line = "; ".join(shlex.join([PROGRAM, *script.split()]) for script in scripts)
        done = self.l2chase("tune", *options, "--", "sh", "-c", line, env=STAND_IN)
        self.words = done.stderr
        return [json.loads(state) for state in done.stdout.splitlines()]


class ApplyTest(PlanTest):
    def test_a_pin_needs_no_search_where_memory_and_the_first_launch_differ(self):
        self.tune(f"{PINS} run:9", "--save", "plan.json")
        self.assertIn("The plan is in 'plan.json'", self.words)
        self.assertEqual(self.files(), ["plan.json"])
        kernels = STEP[len("step:") :].split(",")
        for turn in range(len(kernels)):
            script = "x=5 c=24 b=24 y=70 a=24 step:" + ",".join(kernels[turn:] + kernels[:turn])
            self.assertAlmostEqual(self.change(script), self.saved()["change_pct"], delta=0.5)
            self.assert_state(self.state, PINNED)
            self.assertEqual(len(self.lines), 2)
            self.assertRegex(self.words, r"^l2chase: pin: process .* is applied\. .* -15\.0%")
            rows = [(row["strategy"], row["basis"]) for row in self.file_rows("tried.csv")]
            self.assertEqual(rows, [("none", "plan"), ("pin", "plan")])

    def test_nor_do_streams(self):
        for way in ("", "graph"):
            self.tune(f"{STREAMS} {way} run:9", "--save", "plan.json", gpu="cached")
            change = self.change(f"c=30 x=3 b=30 a=30 step:ra,wb,rc,wb {way}", gpu="cached")
            self.assertLess(change, -25)
            self.assertAlmostEqual(change, self.saved()["change_pct"], delta=0.5)
            self.assert_state(self.state, UNTOUCHED)

    def test_nor_does_a_stream_of_a_buffers_end(self):
        self.tune(f"{TOO_LARGE} run:9", "--save", "plan.json", gpu="cached thrashing")
        self.assertEqual(self.saved()["unstreamed_bytes"], 30 << 20)
        change = self.change(f"x=3 {TOO_LARGE}", gpu="cached thrashing")
        self.assertAlmostEqual(change, -60 * 30 / 96, delta=0.5)

    def test_every_worker_gets_it(self):
        states = self.workers([f"{PINS} run:3"] * 3, "--plan", RELEASED / "pin.json")
        self.assertEqual([state["marked_mib"] for state in states], [24] * 3)

    def test_released_plans_still_apply(self):
        for name, script, gpu in [
            ("pin", PINS, ""),
            ("stream", STREAMS, "cached"),
            ("clear", f"{NODES} overlap", ""),
        ]:
            self.assertLess(self.change(script, RELEASED / f"{name}.json", gpu), -10, self.words)
            self.assertRegex(self.words, f"^l2chase: {name}: ")

    def test_another_program_shape_or_gpu_runs_untouched(self):
        text = (RELEASED / "pin.json").read_text()
        for script, plan, cause in [
            (STREAMS, text, "a step of 7 launches, and this one has 4"),
            ("a=24 b=24 c=24 step:ra,rb,rb,rc,ra,rb,c", text, "other kernels"),
            ("a=24 b=24 c=24 step:ra,rb,rb,rc,wa,rb,c", text, "other kernels"),
            (f"a=24 b=12 c=24 {STEP}", text, "other sizes"),
            (PINS, text.replace("Stand-in GPU", "Other GPU"), "for Other GPU, and this is"),
        ]:
            (self.folder / "plan.json").write_text(plan)
            self.assert_state(self.tune(f"{script} run:3 run:1", "--plan", "plan.json")[-1], GONE)
            self.assertEqual(len(self.lines), 1)
            self.assertRegex(self.words, f"^l2chase: not tuned: .*{cause}")

    def test_so_does_one_that_does_not_gain_and_even_quiet_says_so(self):
        for script, name, gpu in [(PINS, "pin", "forgetful"), (NODES, "clear", "")]:
            plan = RELEASED / f"{name}.json"
            states = self.tune(f"{script} run:4 run:1", "-q", "--plan", plan, gpu=gpu)
            self.assert_state(states[-1], GONE)
            self.assertEqual(len(self.lines), 1)
            self.assertRegex(self.words, "^l2chase: leave: process .* runs untouched")

    def test_a_plan_that_does_nothing_loads_nothing(self):
        self.tune(f"{IDLE} run:3", "--save", "plan.json")
        for plan in ("plan.json", RELEASED / "nothing.json"):
            program = ["sh", "-c", 'echo "$LD_PRELOAD" | grep -c l2chase_inject; exit 7']
            done = self.l2chase("tune", "--plan", plan, "--", *program, status=7)
            self.assertEqual(done.stdout, "0\n")
            self.assertRegex(done.stderr, r"\Al2chase: not tuned: the plan does nothing.*\n\Z")

    def test_a_plan_is_not_inherited(self):
        self.assert_state(self.tune(f"{PINS} run:9", env={"L2CHASE_PLAN": "stale"})[0], PINNED)


class SaveTest(PlanTest):
    def test_the_first_plan_that_gains_is_kept(self):
        scripts = [f"{IDLE} run:3", f"{PINS} run:9", f"{NODES} overlap run:5", f"{IDLE} run:3"]
        self.workers(scripts, "--save", "plan.json")
        self.assertRegex(self.words, "(?s)leave:.*pin:.*clear:.*leave:")
        self.assertEqual((len(self.saved()["pins"]), self.saved()["clear"]), (1, False))

    def test_only_a_clear_verdict_replaces_an_earlier_plan(self):
        (self.folder / "plan.json").write_text("earlier")
        varying = f"{PINS} step:{'ra,wb,wb,wb,rc,wa,' * 8}? run:30"
        for script, cause in [(f"{PINS} run:0.1", "no decision"), (varying, "inconclusive")]:
            self.tune(script, "--save", "plan.json")
            self.assertIn(cause, self.words)
            self.assertIn("'plan.json' was not written", self.words)
            self.assertEqual((self.folder / "plan.json").read_text(), "earlier")
        self.tune(f"{IDLE} run:3", "--save", "plan.json")
        self.assertEqual(self.saved()["pins"] + self.saved()["streams"], [])

    def test_paths_are_checked_before_the_program_starts(self):
        for options, cause, status in [
            ("--save missing/plan.json", "missing/plan.json", 1),
            ("--save -", "the program's", 2),
            ("--plan -", "the program's", 2),
            ("--save a.json -o ./a.json", "both name", 2),
            ("--plan a.json -o a.json", "both name", 2),
            ("--save a.json --plan b.json", "give one of them", 2),
            ("--save ran", "would replace an input", 2),
            ("--plan a.json", "cannot read a.json", 1),
            ("--plan .", "cannot read .", 1),
        ]:
            self.assert_refused(
                ["tune", *options.split(), "--", "touch", "ran"], cause, status=status
            )
            self.assertEqual(self.files(), [])


class ReadTest(PlanTest):
    text = (RELEASED / "pin.json").read_text()

    def handed_over(self, data):
        (self.folder / "plan.json").write_bytes(data)
        program = ["sh", "-c", 'cksum < "$L2CHASE_PLAN"']
        return self.l2chase("tune", "--plan", "plan.json", "--", *program).stdout

    def refuse(self, data, cause):
        (self.folder / "plan.json").write_bytes(data if isinstance(data, bytes) else data.encode())
        arguments = ["tune", "--plan", "plan.json", "--", "echo", "ran"]
        self.assert_refused(arguments, "plan.json", cause, status=1)

    def test_it_reads_the_same_as_other_tools_save_it(self):
        plan, clean = json.loads(self.text), self.handed_over(self.text.encode())
        for text in (
            json.dumps(plan, separators=(",", ":")),
            json.dumps(plan, indent="\t", sort_keys=True),
            "\ufeff" + self.text.replace("\n", "\r\n"),
            json.dumps(json.loads(self.text, parse_int=float)),
            self.text.replace("Stand-in", r"Stand\u002din"),
        ):
            self.assertEqual(self.handed_over(text.encode()), clean, text)
        self.assertNotEqual(self.handed_over(self.text.replace("24576", "8").encode()), clean)

    def test_a_plan_that_is_cut_anywhere_is_refused(self):
        for length in range(1, len(self.text.rstrip())):
            self.refuse(self.text[:length], "cut short")

    def test_damaged_foreign_and_newer_files_are_named(self):
        for data, cause in [
            ("", "is empty"),
            ("pid,decision\n1,1\n", "not a plan"),
            ('{"schema": 1, "command": "tune", "rows": []}', "not a plan"),
            ("[" * 100000, "not a plan"),
            ('{"new": [{}], "l2chase_plan": 2}', "format 2"),
            (self.text.encode("utf-16"), "UTF-16"),
            (self.text * 2, "not valid JSON"),
            (self.text.replace("false", "fal\0e"), "line 10: this is not valid JSON"),
            (self.text.replace('"clear"', '"claer"'), '"clear" is missing'),
            (self.text.replace("{", '{"clear": true,', 1), "one key twice"),
            (self.text.replace('"word"', '"other": 1, "word"'), "unknown key"),
        ]:
            self.refuse(data, cause)

    def test_impossible_values_are_named(self):
        plan = json.loads(self.text)
        (pin,) = plan["pins"]
        for key, values in {
            "l2chase_plan": [0, "1"],
            "device": ["", 5, "x" * 256, "a\nb"],
            "launches": [-1, 7.5, 1e30],
            "clear": [1, None],
            "step_us": [-1, "fast"],
            "pinned_bytes": [0, pin["bytes"] + 1],
            "set_aside_bytes": [0, plan["l2_bytes"] + 1],
            "unstreamed_bytes": [1, None],
            "pins": [{}, [1], [pin] * 33],
        }.items():
            for value in values:
                self.refuse(json.dumps({**plan, key: value}), f'"{key}" must be')
        for key, value in [
            ("launch", 0),
            ("launch", 8),
            ("word", -1),
            ("bytes", 0),
            ("symbol", ""),
        ]:
            self.refuse(json.dumps({**plan, "streams": [{**pin, key: value}]}), f'"{key}" must be')
        self.refuse(json.dumps({**plan, "streams": [pin, pin]}), "only one buffer")
        streams = json.loads((RELEASED / "stream.json").read_text())
        self.refuse(json.dumps({**streams, "unstreamed_bytes": 1 << 30}), "from 0 to")
        self.refuse(json.dumps({**plan, "pins": []}), '"pinned_bytes" must be 0')
