"""Hops that are more than a load, and the homes of lines."""

import json
import re
from pathlib import Path

from gpu_support import KIB, MIB, HopperTest, first_gpu, measured, only, seconds_of, select

# Cycles from L2 and from DRAM, by an independent program on an H100; an H200 is within 4%. Its
# loops hold more than the hop, and the disassembly check shows that ours do not. So a figure here
# may be lower, but never as low as a load.
MOST_CYCLES = {
    "cp-async-ca": (346, 755),
    "cp-async-cg": (346, 755),
    "bulk": (370, 777),
    "acquire": (317, 726),
    "cas": (481, 782),
}
MOST_CYCLES_OF_16_KIB = (527, 1142)
SIZES = (4 * MIB, 256 * MIB)
MODES = ("--ws", "64K,4M,256M", "--mode", ",".join(["cg", "atomic", *MOST_CYCLES]))
LONG_COPIES = ("--mode", "bulk", "--copy", "16K")
ADDRESSES = ("map", "--addresses")
PUBLISHED_MASK = 0xB3000  # by QuickRunCUDA, for an H100 with five stacks of memory
MOST_SECONDS = 3
MANUAL = Path(__file__).resolve().parents[2] / "docs" / "access-costs.md"
MANUAL_COLUMNS = ("NVIDIA H100 80GB HBM3", "NVIDIA H200")


def cycles_of(result, mode, size):
    row = only(result["rows"], mode=mode, ws_bytes=size)
    assert row["status"] in ("ok", "noisy"), row
    return row["latency_cycles"]


def cycles(mode, size):
    return cycles_of(measured(*MODES), mode, size)


class ModesTest(HopperTest):
    def test_each_lies_between_a_load_and_the_independent_figure(self):
        for mode, limits in MOST_CYCLES.items():
            for size, most in zip(SIZES, limits):
                with self.subTest(f"{mode} at {size}"):
                    self.assertGreater(cycles(mode, size), cycles("cg", size))
                    self.assertLess(cycles(mode, size), 1.04 * most)

    def test_a_copy_costs_at_least_a_load_from_shared_memory_more(self):
        shared = measured("--memory", "shared", "--ws", "4K")["rows"][0]["latency_cycles"]
        for mode in ("cp-async-ca", "cp-async-cg", "bulk"):
            self.assertGreater(cycles(mode, 4 * MIB), cycles("cg", 4 * MIB) + shared, mode)

    def test_only_cp_async_ca_hits_in_l1(self):
        hitting = [each for each in MOST_CYCLES if cycles(each, 64 * KIB) < cycles("cg", 64 * KIB)]
        self.assertEqual(hitting, ["cp-async-ca"])

    def test_cas_costs_what_an_atomic_does(self):
        for size in SIZES:
            self.assert_within(cycles("cas", size), cycles("atomic", size), 4)

    def test_another_seed_repeats_them(self):
        again = measured(*MODES, "--seed", 2)
        for mode in MOST_CYCLES:
            for size in SIZES:
                self.assert_within(cycles_of(again, mode, size), cycles(mode, size), 2, mode)

    def test_the_manuals_table_has_each_and_is_right(self):
        if first_gpu()["device"] not in MANUAL_COLUMNS:
            self.skipTest(f"needs one of {', '.join(MANUAL_COLUMNS)}")
        page = MANUAL.read_text("utf-8")
        for mode in ("cg", "atomic", *MOST_CYCLES):
            (cells,) = re.findall(rf"\| `--mode {mode}` \| (.*) \| (.*) \|", page)
            stated = cells[MANUAL_COLUMNS.index(first_gpu()["device"])].split(";")
            for size, figure in zip(SIZES, stated):
                self.assert_within(cycles(mode, size), float(figure), 5, f"{mode} at {size}")

    def test_they_take_at_most_three_seconds(self):
        for line in (MODES, LONG_COPIES):
            self.assertLess(seconds_of(*line), MOST_SECONDS, line)

    def test_long_copies_have_the_levels_of_loads(self):
        result = measured(*LONG_COPIES)
        self.assertEqual(select(result["rows"], status="disturbed"), [])
        for name, size, most in zip(("L2", "DRAM"), SIZES, MOST_CYCLES_OF_16_KIB):
            found = only(result["levels"], level=name)["latency_cycles"]
            self.assertGreater(found, 1.3 * cycles("bulk", size))
            self.assertLess(found, 1.04 * most)
        self.assertLess(20 * MIB, only(result["levels"], level="L2")["fits_bytes"])

    def test_wide_laps_of_loads_warm_as_copies_do(self):
        for copy in ("256", "1K"):
            line = ("--mode", "bulk", "--copy", copy, "--ws", "4M,16M,40M,80M")
            for fast, exact in zip(measured(*line)["rows"], measured(*line, "--exact")["rows"]):
                self.assertEqual(fast["status"], "ok", fast)
                self.assert_within(fast["latency_cycles"], exact["latency_cycles"], 2, fast)


class AddressesTest(HopperTest):
    def setUp(self):
        super().setUp()
        self.lines = measured(*ADDRESSES)["rows"]
        (self.homes,) = measured(*ADDRESSES)["homes"]

    def test_a_rule_is_found_within_three_seconds(self):
        found = [self.homes[name] for name in ("verdict", "page_bytes", "grain_bytes")]
        self.assertEqual(found, ["rule", 2 * MIB, 4 * KIB])
        self.assertGreaterEqual(self.homes["predicted_pct"], 99)
        self.assertLess(seconds_of(*ADDRESSES), MOST_SECONDS)

    def test_the_rule_is_the_published_one(self):
        if first_gpu()["device"] != "NVIDIA H100 80GB HBM3":
            self.skipTest("needs an H100 80GB HBM3")
        self.assertEqual(self.homes["address_mask"], hex(PUBLISHED_MASK))

    def test_the_rows_of_unseen_pages_follow_the_rule(self):
        mask = int(self.homes["address_mask"], 16)
        lines = {}  # by page, and by whether the home is the parity
        for row in select(self.lines, role="check"):
            counts = lines.setdefault(row["offset_bytes"] // (2 * MIB), [0, 0, 0])
            for line in range(row["lines"]):
                address = row["offset_bytes"] + line * row["line_bytes"]
                parity = bin(address & mask).count("1") % 2
                counts[2 if row["partition"] is None else row["partition"] ^ parity] += 1
        self.assertEqual(len(lines), 5)
        for counts in lines.values():
            self.assertGreaterEqual(max(counts[:2]), 0.99 * sum(counts))

    def test_the_latencies_are_the_independent_ones_and_average_to_the_sweeps(self):
        near, far = self.homes["near_cycles"], self.homes["far_cycles"]
        self.assertTrue(290 / 1.04 < near < 340 and 465 / 1.04 < far < 550, self.homes)
        own = [(row["latency_cycles"], row["lines"]) for row in self.lines]
        mean = sum(latency * lines for latency, lines in own) / sum(lines for _, lines in own)
        self.assert_within(mean, cycles("cas", 4 * MIB), 2)

    def test_its_partitions_are_those_of_the_map(self):
        of_sm = {row["sm"]: row["partition"] for row in measured("map")["rows"]}
        found = {(row["near_sm"], row["partition"]) for row in self.lines} - {(None, None)}
        self.assertEqual(len(found), 2)
        self.assertLessEqual(found, set(of_sm.items()))

    def test_another_seed_repeats_it(self):
        (again,) = measured(*ADDRESSES, "--seed", 2)["homes"]
        self.assertEqual(again["address_mask"], self.homes["address_mask"])
        for name in ("near_cycles", "far_cycles"):
            self.assert_within(again[name], self.homes[name], 2)


class BesideAnotherProcessTest(HopperTest):
    """What is not called disturbed or inconclusive is as on an idle GPU."""

    LINES = (
        # A row that fits L2 may be kept. With 128M, copies disturb some row on either card.
        ("--mode", "cas,cp-async-cg,bulk", "--ws", "4M,22M,128M"),
        (*LONG_COPIES, "--ws", "4M,22M,40M"),
        ADDRESSES,
    )

    def check(self, kind, cause):
        quiet = [measured(*line) for line in self.LINES]
        with self.beside(kind):
            runs = [self.l2chase(*line, "--format", "json", status=None) for line in self.LINES]
        for idle, run in zip(quiet, runs):
            self.assertIn(run.returncode, (0, 5), run.stderr)
            self.assertIn(cause, run.stderr)
            busy = json.loads(run.stdout)
            if "homes" not in busy:
                for row in select(busy["rows"], status="ok"):
                    expected = cycles_of(idle, row["mode"], row["ws_bytes"])
                    self.assert_within(row["latency_cycles"], expected, 5, row)
            elif busy["homes"][0]["verdict"] != "inconclusive":
                (homes,), (expected,) = busy["homes"], idle["homes"]
                self.assertEqual(homes["address_mask"], expected["address_mask"])
                self.assert_within(homes["far_cycles"], expected["far_cycles"], 2)
        return [json.loads(run.stdout)["rows"] for run in runs]

    def test_kernels(self):
        self.check("kernels", "another process")

    def test_uploads(self):
        self.check("upload", "outside traffic")

    def test_bursts(self):
        modes, long_copies, _ = self.check("bursts", "")
        self.assertGreater(len(select(modes, status="ok")), len(modes) / 2)
        self.assertNotEqual(select(long_copies, status="ok"), [])
