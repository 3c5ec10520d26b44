"""Other memories, geometry, load and the report."""

from gpu_support import KIB, MIB, GpuTest, HopperTest, level_cycles, measured, only, select


class FiguresTest(HopperTest):
    def test_other_memories(self):
        self.assertAlmostEqual(self.cycles("--memory", "shared", "--ws", "16K"), 23, delta=1)
        # Where the pair lies on the chip moves this by a tenth either way.
        sms = (0, 16, 32, 48, 64, 96)
        cluster = [self.cycles("--memory", "cluster", "--ws", "16K", "--sm", sm) for sm in sms]
        self.assert_within(sum(cluster) / len(sms), 188, 10)
        self.assert_within(self.cycles("--memory", "texture", "--ws", "16K"), 88, 10)
        self.assert_within(self.cycles("--mode", "atomic", "--ws", "4M"), 379, 10)
        managed = self.cycles("--memory", "managed", "--ws", "4M", "--mode", "cg")
        self.assert_within(managed, level_cycles("L2"), 2)

    def test_host_memory_is_a_trip_over_the_bus(self):
        # How long that takes is the host's doing: NUMA, the IOMMU and the bus's switches.
        for row in measured("--memory", "host,host-wc", "--ws", "1M", "--mode", "cg")["rows"]:
            self.assertGreater(row["latency_cycles"], 1.5 * level_cycles("DRAM"))

    def test_constant_memory_has_its_edge_at_2k(self):
        self.assertEqual(measured("--memory", "constant")["levels"][0]["fits_bytes"], 2 * KIB)

    def test_geometry(self):
        answers = measured("geometry")["geometry"]
        known = {"l1-line": 128, "l2-line": 128, "l1-sector": 32, "l2-sector": 32, "l2-fetch": 64}
        for name, size in {**known, "translation-reach": 256 * MIB}.items():
            self.assertEqual(only(answers, property=name)["result_bytes"], size, name)
        for percent, kib in ((0, 216), (25, 184), (50, 112), (100, 16)):
            found = only(answers, property="l1-capacity", carveout_pct=percent)["result_bytes"]
            self.assertAlmostEqual(found, kib * KIB, delta=8 * KIB)
        same, own = (only(answers, property=f"l2-usable-{way}") for way in ("same", "own"))
        self.assertLess(same["result_bytes"], own["result_bytes"])

    def test_the_capacities_of_l1_repeat(self):
        runs = [measured("geometry", "--seed", seed)["geometry"] for seed in range(1, 7)]
        for percent in (0, 25, 50, 75, 100):
            rows = [only(run, property="l1-capacity", carveout_pct=percent) for run in runs]
            found = [row["result_bytes"] for row in rows]
            print(percent, min(found), max(found))
            self.assertLess(max(found), 1.05 * min(found), percent)


class LoadTest(GpuTest):
    def test_it_starts_idle_and_has_a_knee(self):
        for knee in measured("load")["knees"]:
            self.assert_within(knee["idle_cycles"], level_cycles(knee["level"]), 3, knee)
            self.assertLess(knee["knee_gb_s"], knee["peak_gb_s"])

    def test_it_reaches_the_copy_rate_and_no_more_than_is_credible(self):
        for traffic in ("read", "write", "copy"):
            rows = select(measured("load")["rows"], level="DRAM", traffic=traffic)
            peak = max(row["bandwidth_gb_s"] for row in rows)
            self.assertGreaterEqual(peak, 0.9 * rows[0]["copy_gb_s"], traffic)
            self.assertLessEqual(peak, 1.13 * rows[0]["copy_gb_s"], traffic)


class ReportTest(HopperTest):
    def test_it_skips_nothing(self):
        self.assertNotIn("Skipped", self.l2chase("report", "-o", "report").stdout)
        for name in ("sweep", "memories", "hist", "map", "geometry", "load", "explain"):
            self.assertTrue(self.file_rows(f"report/{name}.csv"), name)
