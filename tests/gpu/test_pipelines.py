"""`bandwidth` and `handoff` against independent figures, a separate kernel, and other processes."""

import itertools
import json
import statistics
import subprocess
import time
from pathlib import Path

from gpu_support import KIB, GpuTest, HopperTest, first_gpu, measured, only, seconds_of, select

# GB/s that an independent program read from L2 and DRAM, with 64 KiB in flight on each SM. For an
# H200's DRAM, gpu-benches (github.com/te42kyfo/gpu-benches) publishes 3,900, which is less.
INDEPENDENT_GB_S = {"H100 80GB HBM3": (8056, 3100), "H200": (9494, 4535)}
CLUSTERS = ("handoff", "--memory", "cluster")
ORDERED = ("handoff", "--mode", "release-acquire")


def peak(result, level):
    return max(each["peak_gb_s"] for each in select(result["pipelines"], level=level))


def by_key(result, key, value):
    return {
        tuple(row[name] for name in key): row[value] for row in select(result["rows"], status="ok")
    }


def bandwidths(result):
    key = ("series", "traffic", "mode", "ws_bytes", "in_flight_bytes")
    return by_key(result, key, "bandwidth_gb_s")


def one_way_times(result):
    return by_key(result, ("memory", "sm", "peer_sm"), "latency_cycles")


def sets_of(pairs):
    """The sets of SMs that share a label, from (SM, label) pairs."""
    labels = dict(pairs)
    return {frozenset(sm for sm in labels if labels[sm] == each) for each in labels.values()}


def groups(result):
    rows = result["rows"]
    ends = [(row["sm"], row["sm_group"]) for row in rows]
    return sets_of(ends + [(row["peer_sm"], row["peer_group"]) for row in rows])


class RepeatingTest(GpuTest):
    def again(self, *line):
        run = self.l2chase(*line, "--format", "json", status=None)
        self.assertIn(run.returncode, (0, 5), run.stderr)
        return json.loads(run.stdout), run.stderr


class AnyGpuTest(RepeatingTest):
    def test_no_row_from_dram_is_faster_than_its_bus(self):
        for row in select(measured("bandwidth")["rows"], level="DRAM", status="ok"):
            self.assertLess(row["bandwidth_gb_s"], row["rated_gb_s"], row)

    def test_the_working_sets_reach_from_l1_to_a_gibibyte(self):
        passes = measured("bandwidth")["passes"]
        self.assertGreaterEqual(only(passes, level="DRAM")["ws_bytes"], 2**30)
        reads = [each["read_gb_s"] for each in passes]
        self.assertEqual(reads, sorted(reads, reverse=True))

    def test_a_hop_from_dram_is_never_a_hit(self):
        """With so little in flight a launch reads a few MiB, which a second would find in L2."""
        alone = select(measured("bandwidth")["rows"], series="one-sm", mode="cg")
        in_l2, in_dram = (select(alone, level=level)[0] for level in ("L2", "DRAM"))
        self.assertGreater(in_dram["latency_cycles"], 1.5 * in_l2["latency_cycles"])

    def test_bandwidth_repeats_within_two_percent(self):
        first, (second, _) = measured("bandwidth"), self.again("bandwidth")
        levels = bandwidths({"rows": [row for row in second["rows"] if row["level"]]})
        self.assertGreater(len(levels), 0.6 * len(second["rows"]))
        for key in levels.keys() & bandwidths(first).keys():
            percent = 4 if "one-sm" in key else 2  # one SM at its limit moves by up to 3%
            self.assert_within(levels[key], bandwidths(first)[key], percent, key)

    def test_every_pair_is_measured(self):
        sms = sorted(row["sm"] for row in measured("map")["rows"])
        rows = measured("handoff")["rows"]
        pairs = [(row["sm"], row["peer_sm"]) for row in rows]
        self.assertEqual(pairs, list(itertools.combinations(sms, 2)))
        self.assertEqual(select(rows, status="disturbed"), [])

    def test_the_groups_are_the_partitions_that_map_finds(self):
        partitions = sets_of((row["sm"], row["partition"]) for row in measured("map")["rows"])
        self.assertEqual(groups(measured("handoff")), partitions)

    def test_handoff_repeats_within_two_percent(self):
        """With other words. Each time has an interval of up to 1%, so a few of thousands stray."""
        first = one_way_times(measured("handoff"))
        second = one_way_times(self.again("handoff", "--seed", 2)[0])
        changes = sorted(abs(second[key] / first[key] - 1) for key in first.keys() & second.keys())
        self.assertGreater(len(changes), 0.95 * len(measured("handoff")["rows"]))
        self.assertLess(changes[int(0.99 * len(changes))], 0.02)
        self.assert_within(
            statistics.median(second.values()), statistics.median(first.values()), 0.5
        )

    def test_an_sm_whose_partner_never_runs_gives_up(self):
        source = Path(__file__).resolve().parents[2] / "src"
        program = self.program("no_partner", "-std=c++17", f"-I{source}")
        output = subprocess.run([program], capture_output=True, check=True, timeout=60).stdout
        self.assertEqual([5 <= float(ms) < 6 for ms in output.split()], [True, True])


class PipelineTest(HopperTest):
    def tma_gb_s(self, work, in_flight_bytes):
        command = [self.program("tma_copy"), work, str(in_flight_bytes)]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)

    def test_the_peaks_reach_the_independent_figures(self):
        name = first_gpu()["device"][len("NVIDIA ") :]
        if name not in INDEPENDENT_GB_S:
            self.skipTest(f"needs one of {', '.join(INDEPENDENT_GB_S)}")
        for level, gb_s in zip(("L2", "DRAM"), INDEPENDENT_GB_S[name]):
            self.assertGreater(peak(measured("bandwidth"), level), 0.98 * gb_s)
            self.assertLess(peak(measured("bandwidth"), level), 1.08 * gb_s)

    def test_l1_gives_each_sm_a_line_in_each_cycle(self):
        row = select(measured("bandwidth")["rows"], level="L1")[-1]
        self.assert_within(1e3 * row["bandwidth_gb_s"] / row["clock_mhz"] / row["sms"], 128, 3)

    def test_a_separate_kernel_needs_the_answer_and_a_quarter_is_too_little(self):
        """One that also stores is held to the peak of copies, since DRAM must turn round for it."""
        result = measured("bandwidth")
        answer = only(result["pipelines"], level="DRAM", mode="bulk")["in_flight_bytes"]
        self.assertLessEqual(answer, 64 * KIB)
        copy_gb_s = only(result["passes"], level="DRAM")["copy_gb_s"]
        for work, gb_s in (("read", peak(result, "DRAM")), ("copy", copy_gb_s)):
            self.assertGreater(self.tma_gb_s(work, answer), 0.93 * gb_s, work)
            self.assertLess(self.tma_gb_s(work, answer // 4), 0.93 * gb_s, work)

    def test_clusters_lie_within_partitions_and_all_their_pairs_meet(self):
        clusters = groups(measured(*CLUSTERS))
        for cluster in clusters:
            self.assertTrue(any(cluster <= each for each in groups(measured("handoff"))), cluster)
        self.assertEqual(sum(map(len, clusters)), int(first_gpu()["sm_count"]))
        possible = sum(len(each) * (len(each) - 1) // 2 for each in clusters)
        self.assertEqual(len(measured(*CLUSTERS)["rows"]), possible)

    def test_a_cluster_is_fastest_and_release_with_acquire_slowest(self):
        lines = (CLUSTERS, ("handoff",), ORDERED)
        cluster, relaxed, ordered = (only(measured(*line)["spread"], case="all") for line in lines)
        self.assertLess(cluster["max_cycles"], relaxed["min_cycles"])
        self.assertLess(relaxed["median_cycles"], ordered["median_cycles"])
        # The independent program's three groups of pairs lie near 430, 565 and 740 cycles.
        self.assertTrue(400 < relaxed["min_cycles"] < relaxed["max_cycles"] < 780, relaxed)

    def test_each_command_takes_at_most_three_seconds(self):
        for line in (("bandwidth",), ("handoff",), CLUSTERS, ORDERED):
            self.assertLess(seconds_of(*line), 3, line)


class ReportTest(HopperTest):
    def test_it_has_the_figures_of_a_pipeline_and_takes_under_twelve_seconds(self):
        start = time.monotonic()
        self.l2chase("report", "-o", "report")
        seconds = time.monotonic() - start
        summary = json.loads((self.folder / "report" / "summary.json").read_text("utf-8"))
        for name in ("hops", "addresses", "handoff", "bandwidth"):
            self.assertEqual(summary["sections"][name], "measured", name)
        for key, alone in (
            ("dram_peak_gb_s", peak(measured("bandwidth"), "DRAM")),
            ("handoff_cycles", only(measured("handoff")["spread"], case="within")["median_cycles"]),
        ):
            self.assert_within(summary["figures"][key]["value"], alone, 2, key)
        self.assertLess(seconds, 12)


class BesideAnotherProcessTest(RepeatingTest):
    def assert_right_or_disturbed_beside(self, kind, cause):
        lines = {bandwidths: ("bandwidth", "--ws", "16K,4M,1G", "--in-flight", "8K")}
        lines[one_way_times] = ("handoff",)
        quiet = {figures: figures(measured(*line)) for figures, line in lines.items()}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program("hog"), kind], **pipes) as hog:
            self.assertEqual(hog.stdout.readline(), b"busy\n")
            results = []
            for figures, line in lines.items():
                result, warnings = self.again(*line)
                results.append(result)
                self.assertIn(cause, warnings)
                for key in figures(result).keys() & quiet[figures].keys():
                    self.assert_within(figures(result)[key], quiet[figures][key], 5, key)
        return results

    def test_beside_kernels(self):
        self.assert_right_or_disturbed_beside("kernels", "another process")

    def test_beside_uploads(self):
        self.assert_right_or_disturbed_beside("upload", "outside traffic")

    def test_beside_bursts_no_row_is_ok(self):
        for result in self.assert_right_or_disturbed_beside("bursts", "outside traffic"):
            self.assertEqual({row["status"] for row in result["rows"]}, {"disturbed"})
