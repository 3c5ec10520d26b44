"""The advice of `persist`, applied in a program that shares no code with l2chase."""

import subprocess

from gpu_support import GpuTest, HopperTest, measured, only, select

SETTING = ("strategy", "set_aside_bytes", "window_bytes", "hit_ratio")
CASES = [
    *(("--ws", "8M,32M,128M", "--writes", writes) for writes in (0, 33, 100)),
    *(("--ws", "28M", "--reuse", "update,atomic", "--writes", writes) for writes in (0, 33, 100)),
    ("--ws", "48M"),
    ("--ws", "24M", "--reuse", "random,update", "--evict", "64M", "--writes", 0),
]


def picks_of(*arguments):
    result = measured("persist", *arguments)
    picks = result["advice"] + [pick for pick in result["window_advice"] if pick["cuda"]]
    return [{**pick, "evict_bytes": result["rows"][0]["evict_bytes"]} for pick in picks]


class AdviceTest(HopperTest):
    def test_it_holds_in_another_program(self):
        picks = [pick for case in CASES for pick in picks_of(*case)]
        lines = [
            [pick["reuse"], pick["ws_bytes"], pick["evict_bytes"], round(pick["writes_pct"])]
            + [pick[name] or 0 for name in SETTING]
            for pick in picks
        ]
        text = "".join(" ".join(map(str, line)) + "\n" for line in lines)
        answer = subprocess.check_output([self.program("program")], input=text, text=True)
        times = [[float(word) for word in line.split()] for line in answer.splitlines()]
        changes = [100 * (after / before - 1) for before, after in times]
        self.assertEqual(len(changes), len(picks))
        errors = [abs(pick["step_change_pct"] - change) for pick, change in zip(picks, changes)]
        print(f"{len(picks)} changes of {min(changes):.1f} to {max(changes):.1f}%")
        print(f"predicted within {max(errors):.1f} points")
        for line, change, error in zip(lines, changes, errors):
            # The largest gains depend more on how a program's kernels are written.
            most_error = 3 if change > -15 else 4
            with self.subTest(line):
                self.assertLessEqual(change, 1)
                self.assertLessEqual(error, most_error)
        self.assertLessEqual(min(changes), -10)


class CopyCostTest(HopperTest):
    def test_a_raised_set_aside_comes_with_what_explain_finds_for_a_copy(self):
        (pick,) = measured("persist", "--ws", "48M", "--reuse", "random")["advice"]
        rows = measured("explain", "set-aside")["rows"]
        copies = {row["set_aside_bytes"]: row["value"] for row in select(rows, case="copies")}
        found = only(rows, case="as found")["value"]
        self.assertGreater(pick["set_aside_bytes"], found)
        change = 100 * (copies[pick["set_aside_bytes"]] / copies[found] - 1)
        self.assertAlmostEqual(pick["copy_change_pct"], change, delta=5)


class RepeatTest(GpuTest):
    def test_five_runs_give_the_same_advice(self):
        runs = [picks_of("--ws", "48M", "--seed", seed) for seed in range(1, 6)]
        settings = [[[pick[name] for name in SETTING] for pick in run] for run in runs]
        self.assertEqual(settings, settings[:1] * 5)
