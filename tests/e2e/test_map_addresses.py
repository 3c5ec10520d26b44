"""The picture of `map --addresses`, from made-up rows."""

import itertools

import synthetic
from pictures import draw_by_hand, marks, needs_gnuplot, texts
from support import ProgramTest
from synthetic import KIB, MIB

KIND = "map-addresses"
RULE = {"verdict": "rule", "address_mask": "0x2a000", "page_bytes": 2 * MIB}


def runs_of_lines(grain=8 * KIB):
    for page in range(3):
        blocks = range(10 * MIB * page, 10 * MIB * page + 2 * MIB, grain)
        for home, same in itertools.groupby(blocks, lambda at: bin(at & 0x82A000).count("1") % 2):
            run = list(same)
            lines = len(run) * grain // 128
            cells = {"offset_bytes": run[0], "lines": lines, "predicted_lines": lines, "sm": 0}
            cells.update(partition=home, line_bytes=128, grain_bytes=grain, **RULE)
            yield synthetic.timed(500 if home else 300, **cells)


@needs_gnuplot
class PictureTest(ProgramTest):
    def write(self, name, rows=None, **common):
        return synthetic.write(self.folder / name, KIND, rows or runs_of_lines(), **common).name

    def draw(self, *arguments):
        self.l2chase("plot", "-o", "out.svg", *arguments)
        svg = (self.folder / "out.svg").read_bytes()
        self.assertGreater(marks(svg), 0)
        return texts(svg)

    def test_it_shows_both_homes_and_the_rule_at_any_size(self):
        for options in ((), ("--plot-size", "85mm", "--unit", "ns")):
            shown = self.draw(self.write("a.csv"), *options)
            self.assertIn("Homes: parity of 0x2a000 within 2 MiB", shown)
            self.assertEqual(sum(each.startswith("home in partition") for each in shown), 2)
            self.assertNotIn("against the rule", shown)

    def test_what_is_doubtful_is_marked(self):
        rows = list(runs_of_lines())
        rows[1].update(predicted_lines=0)
        rows[2].update(status="noisy")
        rows[3].update(partition="")
        rows[4].update(status="disturbed", partition="", latency_cycles="", latency_ns="")
        shown = self.draw(self.write("a.csv", rows))
        for words in (
            "against the rule",
            "noisy or drifted",
            "home unknown",
            "disturbed: left out",
        ):
            self.assertIn(words, shown)

    def test_runs_with_and_without_a_rule_share_a_picture(self):
        nothing = dict.fromkeys(
            ("address_mask", "page_bytes", "grain_bytes", "predicted_lines"), ""
        )
        other = self.write("b.csv", partition=0, verdict="one partition", device="Other", **nothing)
        self.assertIn("Homes: one partition", self.draw(other))
        shown = self.draw(self.write("a.csv"), other)
        self.assertEqual(sum(each.startswith("Homes: ") for each in shown), 2)

    def test_the_script_works_by_hand_without_a_warning(self):
        done = draw_by_hand(self.folder, "map_addresses", self.write("a.csv"))
        self.assertEqual(done.stderr, b"")

    def test_it_is_not_laid_over_a_map_of_sms(self):
        sms = synthetic.write(self.folder / "b.csv", "map").name
        self.assert_refused(["plot", "-o", "out.svg", self.write("a.csv"), sms], "draw them apart")
