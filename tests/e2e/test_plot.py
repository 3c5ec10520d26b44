"""`l2chase plot` and the scripts in plots/, with real gnuplot."""

import random
import re
import struct
import subprocess
from xml.etree import ElementTree

import synthetic
from pictures import FORBIDDEN_IN_XML, NO_GNUPLOT, draw_by_hand, needs_gnuplot, needs_librsvg, texts
from reports import Page
from support import RECORDINGS, REPOSITORY, ProgramTest, csv_rows
from synthetic import KIB, MIB

SHOWN = {
    "sweep": ["ca", "cg", "1 KiB", "4 MiB", "Latency (cycles)"],
    "levels": ["L2-mixed", "529", "22.8 MiB"],
    "hist": ["near hit 25%", "far miss 25%"],
    "map": ["partition 0", "partition 1", "SM"],
    "persist": ["no window", "streaming loads", "set-aside 8 MiB", "30 MiB", "recommended"],
    "explain": ["Which lines are kept (dark), by address", "window on A", "2%", "640 cycles"],
    "geometry": ["L1 line: 128 B", "Reach of address translation: inconclusive", "control"],
    "load": ["Chain in DRAM", "copy", "knee", "device-to-device copy"],
    "bandwidth-link": ["to the GPU", "both ways", "Bandwidth (GB/s)"],
    "compare": ["node7 GPU-00000007", "same: 199", "ca DRAM cycles"],
}
AWKWARD = [
    "`touch ran`",
    "$(touch ran)",
    "'.system('touch ran').'",
    "<b>A&amp;B &#x41 ]]>",
    "x_1^2 {/Bold y} @z 100%s%n",
    "back\\slash \\046#x \\",
    "# Grüße 显卡",
]


class PlotTest(ProgramTest):
    def write(self, name, kind="sweep", rows=None, **common):
        return synthetic.write(self.folder / name, kind, rows, **common).name

    def draw(self, *arguments):
        self.l2chase("plot", "-o", "out.svg", *arguments)
        return texts((self.folder / "out.svg").read_bytes())

    def assert_shows(self, shown, *expected):
        self.assertEqual([words for words in expected if words not in shown], [], shown)


@needs_gnuplot
class EveryKind(PlotTest):
    def test_each_kind_is_drawn(self):
        for kind, expected in SHOWN.items():
            with self.subTest(kind):
                self.assert_shows(self.draw(self.write("a.csv", kind)), *expected)

    def test_each_script_works_by_hand_without_a_warning(self):
        for kind, expected in SHOWN.items():
            with self.subTest(kind):
                done = draw_by_hand(self.folder, kind, self.write("<a.csv", kind), "|a.svg")
                self.assertEqual(done.stderr, b"")
                self.assert_shows(texts((self.folder / "|a.svg").read_bytes()), *expected)

    def test_recordings_of_earlier_releases_are_drawn_by_hand_without_a_warning(self):
        for kind in SHOWN:
            for recording in REPOSITORY.glob(f"tests/releases/*/{kind}.csv"):
                with self.subTest(recording):
                    done = draw_by_hand(self.folder, kind, recording)
                    self.assertEqual(done.stderr, b"")

    def test_the_map_of_kept_lines_names_its_ratios_on_an_axis(self):
        rows = [row for row in synthetic.explain() if row["case"] == "map"]
        self.assert_shows(self.draw(self.write("a.csv", "explain", rows)), "Hit ratio", "0.25")

    def test_by_hand_an_empty_last_field_is_empty(self):
        for kind in SHOWN:
            lines = (self.folder / self.write("a.csv", kind)).read_text().splitlines()
            ended = [f"{lines[0]},memory", f"{lines[1]},device", *(f"{x}," for x in lines[2:])]
            pictures = []
            for more in ("", ",more"):
                (self.folder / "a.csv").write_text("".join(f"{x}{more}\n" for x in ended))
                draw_by_hand(self.folder, kind, "a.csv")
                pictures.append(texts((self.folder / "a.svg").read_bytes()))
            self.assertEqual(*pictures, kind)

    def test_each_kind_tells_two_devices_apart_in_nanoseconds(self):
        for kind in set(SHOWN) - {"compare", "bandwidth-link"}:
            with self.subTest(kind):
                files = [self.write(f"{n}.csv", kind, device=f"Synthetic {n}") for n in "AB"]
                shown = "\n".join(self.draw(*files, "--unit", "ns"))
                self.assert_shows(shown, "Synthetic A", "Synthetic B", "Latency (ns)")
                self.assertNotIn("(cycles)", shown)

    def test_one_row_of_each_kind_is_enough(self):
        for kind, rows in synthetic.KINDS.items():
            with self.subTest(kind):
                shown = self.draw(self.write("a.csv", kind, [next(rows())]))
                self.assertIn(synthetic.DEVICE, "\n".join(shown))

    def test_disturbed_rows_without_numbers_are_passed_over(self):
        lost = {"latency_cycles": "", "latency_ns": "", "kept_share": "", "status": "disturbed"}
        for kind, make in synthetic.KINDS.items():
            with self.subTest(kind):
                rows = [{**row, **lost} if i % 3 == 0 else row for i, row in enumerate(make())]
                shown = self.draw(self.write("a.csv", kind, rows))
                self.assertNotIn("nan", "\n".join(shown).lower())

    def test_png_and_pdf(self):
        for name, start in (("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")):
            self.l2chase("plot", self.write("a.csv"), "--plot", name)
            self.assertEqual((self.folder / name).read_bytes()[:4], start)

    def test_several_sizes_make_a_heat_map(self):
        shown = self.draw(self.write("a.csv", "hist", synthetic.hist([40 * MIB, 64 * KIB])))
        self.assert_shows(shown, "Working set", "L1 hit 100%", "far hit 25%")

    def test_a_range_of_hot_sizes(self):
        shown = self.draw(self.write("a.csv", "persist", synthetic.persist([8 * MIB, 64 * MIB])))
        self.assert_shows(shown, "Hot data", "window at ratio 1", "best window", "16 MiB", "700")

    def test_a_range_of_whole_steps(self):
        rows = synthetic.persist([8 * MIB, 64 * MIB])
        rows = [
            {**row, "step_us": 100, "step_change_pct": 30 - 33 * row["kept_share"]} for row in rows
        ]
        shown = self.draw(self.write("a.csv", "persist", rows))
        self.assert_shows(shown, "Change in step time (%)", "+20", "-5", "shaded: a gain")

    def test_questions_are_given_in_words(self):
        asked = {"topic": "overlap", "question": "release", "verdict": "a reset", "role": "control"}
        rows = [{**asked, "case": "pinned", "kept_share": 1}]
        self.assert_shows(
            self.draw(self.write("a.csv", "explain", rows)),
            "overlap: What releases a pinned line, writes aside?",
            "→ a reset",
            "control: pinned",
        )

    def test_gpus_with_different_set_asides_share_a_scale(self):
        files = [RECORDINGS / "persist.csv", RECORDINGS / "h200" / "persist.csv"]
        scales = {words for words in self.draw(*files) if words.startswith("set-aside")}
        self.assertEqual(len(scales), 1, scales)

    def test_a_case_does_not_repeat_its_size_as_a_latency(self):
        case = {"case": "halves of 2 KiB alike", "kept_share": 1, "value": 2048, "unit": "bytes"}
        shown = self.draw(self.write("a.csv", "explain", [{**next(synthetic.explain()), **case}]))
        self.assertIn(case["case"], shown)
        self.assertNotIn("2 KiB", shown)

    def test_chains_of_several_sizes_stay_apart(self):
        for kind, expected in (
            ("map", ["2 MiB · partition 0", "4 MiB · partition 1"]),
            ("load", ["Chain in L2 · 2 MiB", "Chain in L2 · 4 MiB"]),
        ):
            rows = [{**row, "ws_bytes": n * MIB} for n in (2, 4) for row in synthetic.KINDS[kind]()]
            self.assert_shows(self.draw(self.write("a.csv", kind, rows)), *expected)

    def test_a_fleet_names_only_its_worst_outliers(self):
        rows = synthetic.compare(1000, slow=range(50, 1001, 50))
        shown = self.draw(self.write("a.csv", "compare", rows))
        self.assert_shows(shown, "same: 980", "other outliers: 6")
        self.assertEqual(sum(words.startswith("node") for words in shown), 14)


@needs_gnuplot
@needs_librsvg
class Rendering(PlotTest):
    """Image viewers and wikis draw with librsvg, which is stricter than a browser."""

    def test_each_kind_renders_wide_and_narrow(self):
        names = ("levels", "compare", "tune", "persist", "persist-range")
        report = (path for path in RECORDINGS.glob("report/*.csv") if path.stem != "hops")
        kinds = set()
        link = self.folder / self.write("link.csv", "bandwidth-link")
        profile = REPOSITORY / "results/h200-profile.csv"
        for path in (*report, link, profile, *(RECORDINGS / f"{name}.csv" for name in names)):
            kinds.add(csv_rows(path.read_text("utf-8"))[0]["kind"].replace("-", "_"))
            for size in ([], ["--plot-size", "2.75in"]):
                with self.subTest(path=path.name, size=size):
                    self.draw(path, *size)
                    command = ["rsvg-convert", self.folder / "out.svg"]
                    done = subprocess.run(command, capture_output=True, check=False)
                    self.assertEqual((done.stderr, done.stdout[:4]), (b"", b"\x89PNG"))
        scripts = (
            path for path in REPOSITORY.glob("plots/*.gp") if "ARG1" in path.read_text("utf-8")
        )
        self.assertEqual(kinds, {path.stem for path in scripts})


@needs_gnuplot
class Sweeps(PlotTest):
    def test_levels_and_the_difference(self):
        shown = self.draw(self.write("a.csv"))
        self.assert_shows(shown, "L1 32", "L2 283", "L2-mixed 529", "DRAM 687", "cg over ca (%)")

    def test_long_modes_are_named_inside_the_panel_of_their_difference(self):
        rows = [{**row, "mode": "cp-async-" + row["mode"]} for row in synthetic.sweep()]
        shown = self.draw(self.write("a.csv", rows=rows))
        self.assert_shows(
            shown, "Difference (%)", "cp-async-cg over cp-async-ca; shaded: within 1%"
        )

    def test_the_order_of_the_rows_does_not_matter(self):
        rows = list(synthetic.sweep())
        random.Random(1).shuffle(rows)
        pictures = []
        for name in (self.write("a.csv"), self.write("b.csv", rows=rows)):
            self.draw(name)
            pictures.append(
                re.findall(r"[\d.]+,[\d.]+", (self.folder / "out.svg").read_text("utf-8"))
            )
        self.assertEqual(set(pictures[0]) ^ set(pictures[1]), set())

    def test_flagged_rows_are_marked(self):
        rows = list(synthetic.sweep())
        rows[5]["status"] = "drifted"
        rows[9].update(status="disturbed", latency_cycles=90000)
        shown = self.draw(self.write("a.csv", rows=rows))
        self.assert_shows(shown, "noisy or drifted", "disturbed: left out", "700")

    def test_the_legend_says_only_what_differs(self):
        rows = [row for row in synthetic.sweep() if row["mode"] == "cg"]
        cases = [
            ({"host": "n1"}, {"host": "n2"}, ["n1", "n2"]),
            ({"hit_ratio": ""}, {"hit_ratio": 0.5}, ["no window", "window at ratio 0.5"]),
            ({"evict_bytes": 0}, {"evict_bytes": 256 * MIB}, ["evict 256 MiB"]),
            ({}, {}, ["a.csv", "b.csv"]),
        ]
        for first, second, expected in cases:
            files = (
                self.write("a.csv", rows=rows, **first),
                self.write("b.csv", rows=rows, **second),
            )
            self.assert_shows(self.draw(*(self.folder / name for name in files)), *expected)

    def test_a_cpu_beside_a_gpu_is_drawn_in_nanoseconds(self):
        files = self.write("cpu.csv", latency_cycles="", clock_mhz=""), self.write("gpu.csv")
        self.assertIn("Latency (ns)", self.draw(*files))
        self.assert_refused(["plot", *files, "-o", "x.svg", "--unit", "cycles"], "--unit ns")


@needs_gnuplot
class Sizes(PlotTest):
    def svg(self, kind, size):
        self.l2chase("plot", self.write("a.csv", kind), "-o", "out.svg", "--plot-size", size)
        return ElementTree.parse(self.folder / "out.svg").getroot()

    def test_each_kind_fits_a_column_with_legible_text(self):
        for kind in SHOWN:
            with self.subTest(kind):
                svg = self.svg(kind, "3.25in")
                self.assertEqual(svg.get("width"), "312")
                sizes = [each.get("font-size") for each in svg.iter() if each.get("font-size")]
                points = [float(size) * 72 / 96 for size in sizes]
                self.assertAlmostEqual(max(points), 8, delta=0.1)
                self.assertGreater(min(points), 6.5)

    def test_every_unit_gives_the_size_that_it_names(self):
        for size in ("4x5in", "4in x 5IN", "101.6x127mm", "10.16cmx360pt", "384x480", "384x480px"):
            svg = self.svg("sweep", size)
            self.assertEqual((svg.get("width"), svg.get("height")), ("384", "480"), size)

    def test_png_and_pdf(self):
        name = self.write("a.csv")
        for size, pixels in (("4x5in", (1200, 1500)), ("1920x1080", (1920, 1080))):
            self.l2chase("plot", name, "-o", "a.png", "--plot-size", size)
            png = (self.folder / "a.png").read_bytes()
            self.assertEqual(struct.unpack(">II", png[16:24]), pixels)
        self.l2chase("plot", name, "-o", "a.pdf", "--plot-size", "4x5in")
        self.assertRegex((self.folder / "a.pdf").read_bytes(), rb"/MediaBox \[ 0 0 288 360 \]")

    def test_a_command_with_plot_takes_it(self):
        self.l2chase("levels", self.write("a.csv"), "--plot", "a.svg", "--plot-size", "4in")
        self.assertEqual(ElementTree.parse(self.folder / "a.svg").getroot().get("width"), "384")

    def test_a_height_that_is_too_low_is_refused_with_one_that_will_do(self):
        for kind in ("geometry", "explain", "compare"):
            command = ["plot", self.write("a.csv", kind), "-o", "a.svg", "--plot-size", "4x2in"]
            error = self.assert_refused(command, "--plot-size", status=None).stderr
            self.assertNotIn("a.svg", self.files())
            inches = re.search(r"height of ([\d.]+)in", error)[1]
            self.assertEqual(
                int(self.svg(kind, f"4x{inches}in").get("height")), round(96 * float(inches))
            )

    def test_sizes_that_are_refused(self):
        command = ["plot", self.write("a.csv"), "-o", "a.svg", "--plot-size"]
        for size in ("wide", "4x", "x4in", "4ft", "4x3x2in", "1e1in", "0x10in", "4,5in", "nan"):
            self.assert_refused([*command, size], f"'{size}'", "85mm")
        self.assert_refused([*command, "3.3x2.5"], "name its unit")
        self.assert_refused([*command, "2cm"], "too small")
        self.assert_refused([*command, "4x0in"], "too small")
        self.assert_refused([*command, "85in"], "too large")
        self.assert_refused(["levels", "a.csv", "--plot-size", "4in"], "add --plot FILE")
        self.assert_refused(["levels", "a.csv", "--plot", "a.svg", "--plot-size", "big"], "'big'")
        self.assertEqual(self.files(), ["a.csv"])


@needs_gnuplot
class AwkwardNames(PlotTest):
    def test_device_names_stay_text(self):
        rows = list(synthetic.sweep())[:8]
        for name in AWKWARD:
            with self.subTest(name):
                odd = self.write("a.csv", rows=rows, device=name)
                expected = name.replace(";", " ")
                self.assertIn(expected, "\n".join(self.draw(odd)))
                self.assertIn(f"{expected} · ca", self.draw(odd, self.write("b.csv", rows=rows)))
        self.assertNotIn("ran", self.files())

    def test_what_xml_forbids_is_replaced(self):
        rows = list(synthetic.sweep())[:8]
        for character in FORBIDDEN_IN_XML:
            with self.subTest(ascii(character)):
                name = self.write("a.csv", rows=rows, device="A@B")
                text = (self.folder / name).read_bytes()
                raw = character.encode("utf-8", "surrogatepass")
                (self.folder / name).write_bytes(text.replace(b"@", raw))
                self.assertRegex("\n".join(self.draw(name)), r"A[ ?]+B")

    def test_names_on_an_axis_stay_text(self):
        self.assertIn("100%s%n", self.draw(self.write("a.csv", "levels", level="100%s%n")))

    def test_what_xml_forbids_does_not_reach_the_page_of_a_report(self):
        raw = FORBIDDEN_IN_XML.encode("utf-8", "surrogatepass")
        for path in (REPOSITORY / "tests/releases/1.0/report").iterdir():
            (self.folder / path.name).write_bytes(
                path.read_bytes().replace(b"EPYC", b"EP" + raw + b"YC")
            )
        self.l2chase("report", "--from", ".")
        page = Page(self.folder / "index.html")  # which parses each picture
        self.assertRegex("".join(page.words), r"EP[ ?]+YC")
        self.assertRegex("\n".join(page.pictures[0]), r"EP[ ?]+YC")
        written = (self.folder / "index.html").read_text("utf-8")
        self.assertEqual(set(written) & set(FORBIDDEN_IN_XML), set())

    def test_file_names_stay_names(self):
        rows = list(synthetic.sweep())[:8]
        for stem in ["< touch ran", "|touch ran", "`touch ran`", 'it\'s "a"\nb', "-e", "ü %s"]:
            with self.subTest(stem):
                files = self.write(f"{stem}.csv", rows=rows), self.write("b.csv", rows=rows)
                self.l2chase("plot", f"--output={stem}.svg", "--", *files)
                self.assertIn("b.csv · ca", texts((self.folder / f"{stem}.svg").read_bytes()))
        self.assertNotIn("ran", self.files())

    def test_the_temporary_folder_may_have_any_name_and_is_left_empty(self):
        odd = self.folder / "t `touch ran` 'ü\" $x"
        odd.mkdir()
        self.l2chase("plot", self.write("a.csv"), "-o", "a.svg", env={"TMPDIR": str(odd)})
        self.assertEqual(list(odd.iterdir()), [])
        self.assertNotIn("ran", self.files())


class Failures(PlotTest):
    def assert_keeps_earlier(self, arguments, *words, **options):
        (self.folder / "out.svg").write_text("earlier")
        before = self.files()
        self.assert_refused(["plot", *arguments, "-o", "out.svg"], *words, **options)
        self.assertEqual((self.folder / "out.svg").read_text(), "earlier")
        self.assertEqual(self.files(), before)

    def test_wrong_usage(self):
        name = self.write("a.csv")
        self.assert_refused(["plot", "-o", "a.svg"], "needs a recording")
        self.assert_refused(["plot", name], "-o FILE.svg")
        self.assert_refused(["plot", name, "-o", "a.jpg"], "a.jpg", ".svg, .png or .pdf")
        self.assert_refused(["plot", name, "-o", "a.svg", "--plot", "b.svg"], "one of them")
        self.assert_refused(["plot", self.write("a.svg"), "-o", "./a.svg"], "replace an input")
        self.assert_refused(["plot", name, "-o", "no/a.svg"], "no/a.svg", status=1)

    def test_rows_that_make_no_picture(self):
        sweep = self.write("a.csv")
        self.assert_keeps_earlier([sweep, self.write("b.csv", "map")], "a.csv has sweep", "map")
        for kind in ("devices", "common", "../sweep"):
            other = self.write("b.csv", kind, synthetic.sweep())
            self.assert_keeps_earlier([other], kind, "no picture")
        self.assert_keeps_earlier([self.write("b.csv", status="disturbed")], "disturbed", status=5)
        self.assert_keeps_earlier([sweep] * 22, "more than 21 runs", "--fleet")

    def test_without_gnuplot(self):
        self.assert_keeps_earlier([self.write("a.csv")], "not installed", status=1, env=NO_GNUPLOT)

    def test_the_error_of_gnuplot_is_passed_on(self):
        stand_in = self.folder / "gnuplot"
        for script, words in (
            (
                "echo half; printf 'plot x\\n ^\\nunknown terminal\\n\\n' >&2; exit 1",
                "unknown term",
            ),
            ("echo half; kill -KILL $$", "Killed"),
            ("exit 0", "no picture"),
        ):
            stand_in.write_text(f"#!/bin/sh\n{script}\n")
            stand_in.chmod(0o755)
            env = {"PATH": str(self.folder)}
            self.assert_keeps_earlier([self.write("a.csv")], words, status=1, env=env)

    @needs_gnuplot
    def test_a_full_disk(self):
        (self.folder / "full.svg").symlink_to("/dev/full")
        self.assert_refused(["plot", self.write("a.csv"), "-o", "full.svg"], "No space", status=1)


@needs_gnuplot
class OtherInputs(PlotTest):
    def test_gnuterm_is_ignored(self):
        self.l2chase("plot", self.write("a.csv"), "-o", "out.svg", env={"GNUTERM": "absent"})
        self.assert_shows(texts((self.folder / "out.svg").read_bytes()), "Latency (cycles)")

    def test_whole_numbers_that_were_saved_as_floats_are_drawn_the_same(self):
        for name in ("tune.csv", "persist-range.csv"):
            text = (RECORDINGS / name).read_text("utf-8")
            floats = re.sub(r"(?<![^,\n])\d+(?=[,\n])", r"\g<0>.0", text)
            (self.folder / "a.csv").write_text(floats, "utf-8")
            pictures = []
            for path in (RECORDINGS / name, "a.csv"):
                self.draw(path)
                pictures.append((self.folder / "out.svg").read_bytes())
            self.assertEqual(*pictures, name)

    def test_another_tools_table_is_drawn(self):
        rows = "".join(f"{1 << n} {1.5 if n < 6 else 5}\n" for n in range(10))
        (self.folder / "a.txt").write_text(rows)
        self.assert_shows(self.draw("a.txt", "--columns", "ws_kib,latency_ns"), "L1 1.5", "L2 5")

    def test_a_long_sweep_is_thinned_and_keeps_its_levels_and_its_spike(self):
        chance = random.Random(1)
        sizes = [round(4 * KIB * 2 ** (i / 5000)) for i in range(50_000)]
        cycles = [(32 if size < 200 * KIB else 280) * chance.gauss(1, 1e-4) for size in sizes]
        cycles[chance.randrange(len(sizes))] = 900
        rows = "".join(f"{size},{latency:.2f}\n" for size, latency in zip(sizes, cycles))
        (self.folder / "a.csv").write_text("ws_bytes,latency_cycles\n" + rows)
        shown = self.draw("a.csv")
        self.assert_shows(shown, "L1 32", "L2 280", "1000")  # the axis reaches the spike
        self.assertIn("thinned from 50000 rows", " ".join(shown))
        self.assertLess((self.folder / "out.svg").stat().st_size, 2 * MIB)

    def test_too_many_rows_of_another_kind_are_refused(self):
        (self.folder / "a.csv").write_text("kind,sm,latency_cycles\n" + "map,1,280\n" * 250_001)
        self.assert_refused(["plot", "a.csv", "-o", "out.svg"], "250001 rows", "fewer")
