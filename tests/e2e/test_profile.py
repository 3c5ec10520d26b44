"""`profile`, from a picture outwards. send_profile stands for the program that was measured."""

import json
import resource
import shlex
import subprocess
import unittest
from pathlib import Path

from model_profiles import BASE, FIVE, MIB, layers, write_profile
from pictures import draw_by_hand, needs_gnuplot, needs_librsvg, texts
from support import BINARY, ProgramTest
from terminal import Terminal

SEND = str(Path(BINARY).parent / "tests/send_profile")
has_library = (Path(BINARY).parent / "libl2chase_inject.so").exists()


@unittest.skipUnless(has_library, "needs the injected library")
class ProfileTest(ProgramTest):
    def profile(self, launches, *options, **keywords):
        write_profile(self.folder / "sent", launches)
        return self.l2chase("profile", *options, "--", SEND, "sent", **keywords)

    def picture(self, name="a.svg"):
        return texts((self.folder / name).read_text(encoding="utf-8"))

    def test_rows_are_one_for_each_launch_and_buffer(self):
        done = self.profile(FIVE, "-o", "a.csv")
        self.assertEqual(done.stdout, "")
        rows = self.file_rows("a.csv")
        self.assertEqual(
            [f"{row['launch']}:{row['buffer']}" for row in rows],
            "1:1 1:2 1:3 2:1 2:3 3:4 4:2 4:5 5:".split(),
        )
        names = "kind kernel time_us cold_us warm_us buffer_bytes resident_pct".split()
        self.assertEqual(
            [rows[1][name] for name in names],
            ["profile", "add<float>", "11.000", "13.000", "8.000", str(16 * MIB), "100.0"],
        )
        self.assertEqual([rows[-1][name] for name in ("address", "resident_pct")], ["", ""])
        self.assertEqual(rows[0]["address"], str(BASE))

    def test_json_has_exact_addresses_and_the_findings(self):
        self.profile(FIVE, "-o", "a.json")
        result = json.loads((self.folder / "a.json").read_text())
        self.assertEqual(result["rows"][1]["address"], BASE + 16 * MIB)
        self.assertEqual([each["action"] for each in result["profiles"]], ["tune"])
        self.assertEqual(
            [each["finding"] for each in result["kernels"]],
            ["write_backs", "evicted", "evicted", "cached", "launch_bound"],
        )

    def test_its_rows_give_the_same_summary_again(self):
        first = self.profile(FIVE, "-o", "a.csv").stderr.splitlines()
        again = self.l2chase("profile", "--", SEND, "a.csv").stderr.splitlines()
        self.assertEqual(first[1:], again[1:])

    def test_the_summary_of_many_long_names_fits_a_screen(self):
        launches = [(f"{'long' * 30}{n % 40}", *each[1:]) for n, each in enumerate(layers(200))]
        lines = self.profile(launches).stderr.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertRegex(" ".join(lines), r"1000 launches.* 34 more")

    def test_each_process_has_its_own_profile_and_the_status_is_the_programs(self):
        write_profile(self.folder / "sent", FIVE)
        script = f"for i in 1 2; do {shlex.quote(SEND)} sent; done; cat; exit 7"
        done = self.l2chase("profile", "-o", "a.csv", "--", "sh", "-c", script, input="x", status=7)
        self.assertEqual((done.stdout, done.stderr.count("l2chase: profile: process")), ("x", 2))
        self.assertEqual(len({row["pid"] for row in self.file_rows("a.csv")}), 2)

    def test_progress_is_shown_on_a_terminal_only(self):
        self.assertNotIn("profiling", self.profile(FIVE).stderr)
        script = f"sleep 1.1; {shlex.quote(SEND)} sent"
        with Terminal([BINARY, "profile", "--", "sh", "-c", script], cwd=self.folder) as terminal:
            self.assertRegex(terminal.finish(), r"(?s)50/100 profiling process.*The step takes")

    def test_no_profile_is_one_line_with_the_cause(self):
        write_profile(self.folder / "sent", FIVE)
        limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))}
        for program, cause, options in [
            (["true"], "did not use CUDA", {}),
            ([SEND, "sent", "damaged"], "arrived damaged", {}),
            ([SEND, "sent"], "could not be handed over", limit),
        ]:
            self.assert_refused(
                ["profile", "--", *program], "no profile", cause, status=0, **options
            )

    def test_a_decision_is_checked_against_its_profile(self):
        write_profile(self.folder / "sent", FIVE)
        words = ["tune", "--", SEND, "sent", "decision"]
        sound = " ".join(self.l2chase(*words, 0).stderr.split())
        self.assertRegex(sound, "^l2chase: leave: .*costliest.*brought it on again.*one stream")
        for fault in range(1, 9):
            self.assert_refused([*words, fault], "not tuned", "decision arrived damaged", status=0)

    def test_a_range_reaches_the_program_unless_another_tool_has_nvtx(self):
        show = ["--", "sh", "-c", 'echo "$L2CHASE_RANGE:${NVTX_INJECTION64_PATH##*/}"']
        done = self.l2chase("profile", "--range", "my step", *show)
        self.assertEqual(done.stdout, "my step:libl2chase_inject.so\n")
        other = {"NVTX_INJECTION64_PATH": "/other.so", "L2CHASE_RANGE": "stale"}
        self.assertEqual(self.l2chase("profile", *show, env=other).stdout, ":other.so\n")
        self.assert_refused(["profile", "--range", "a", *show], "/other.so", env=other)
        self.assert_refused(["profile", "--range", "", *show], "--range")

    @needs_gnuplot
    def test_the_plot_has_every_cell_and_is_redrawn_from_the_rows(self):
        self.profile(FIVE, "-o", "a.csv", "--plot", "a.svg")
        self.l2chase("plot", "a.csv", "-o", "b.svg")
        self.assertEqual(draw_by_hand(self.folder, "profile", "a.csv", "c.svg").stderr, b"")
        shown = self.picture()
        self.assertEqual([shown, shown], [self.picture("b.svg"), self.picture("c.svg")])
        self.assertLessEqual({"4: 64 MiB", "matvec", "tick"}, set(shown))
        cells, scale = "0% 100% 0% 95% 100% 3% 0% 40%".split(), ["0%", "50%", "100%"]
        self.assertCountEqual([text for text in shown if text.endswith("%")], cells + scale)

    @needs_gnuplot
    def test_rows_from_a_spreadsheet_give_the_same_plot_or_name_their_fault(self):
        self.profile(FIVE, "-o", "a.csv", "--plot", "a.svg")
        text = (self.folder / "a.csv").read_text()
        edited, command = self.folder / "b.csv", ["plot", "b.csv", "-o", "b.svg"]
        for old, new in [("\n", ",\r\n"), (",95.0,", ",95.0%,"), (",11.000,", ",11 us,")]:
            self.assertIn(old, text)
            edited.write_text(text.replace(old, new))
            self.l2chase(*command)
            self.assertEqual(self.picture("b.svg"), self.picture(), new)
        edited.write_text(text.replace(",11.000,", ",11 ms,"))
        self.assert_refused(command, 'line 2: time_us is "11 ms"', status=1)
        edited.write_text(text.replace("launch,kernel,", "launch,other,"))
        self.l2chase(*command)
        self.assertIn("unnamed", self.picture("b.svg"))

    @needs_gnuplot
    @needs_librsvg
    def test_a_thousand_launches_are_drawn_by_kernel(self):
        self.profile(list(layers(200)), "--plot", "a.svg")
        names = [text for text in self.picture() if text.startswith("200 ") and "kernel" in text]
        self.assertEqual(len(names), 5)
        self.assertEqual(self.picture().count("80%"), 5)
        subprocess.run(["rsvg-convert", "a.svg", "-o", "a.png"], cwd=self.folder, check=True)

    @needs_gnuplot
    def test_the_scale_of_colours_never_follows_the_data(self):
        self.profile([("k", (9, 9, 9), [(0, 1, 3), (1, 1, 7)])], "--plot", "a.svg")
        self.assertLessEqual({"0%", "100%"}, set(self.picture()))

    @needs_gnuplot
    def test_names_stay_text(self):
        names = ["=1+1", "`touch x`", "@caption %s {/a}", "<b>&'", "12"]
        done = self.profile(
            [(name, (9, 9, 9), []) for name in names], "-o", "a.csv", "--plot", "a.svg"
        )
        kept = ["_=1+1", names[1], "_" + names[2], *names[3:]]
        self.assertEqual([row["kernel"] for row in self.file_rows("a.csv")], kept)
        self.assertLessEqual(set(kept), set(self.picture()), done.stderr)
        self.assertEqual(self.files(), ["a.csv", "a.svg", "sent"])
