"""What a sweep of the CPU measures and records, what it refuses, and the list of devices."""

import os
import platform

from support import ProgramTest, csv_rows

CPU = ("--device", "cpu")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
KIB, MIB = 1 << 10, 1 << 20


class SweepTest(ProgramTest):
    def sweep(self, line):
        """A shared CPU may disturb most rows, which is status 5."""
        done = self.l2chase(*CPU, *line.split(), status=None)
        self.assertIn(done.returncode, (0, 5), done.stderr)
        return csv_rows(done.stdout), done.stderr

    def sizes(self, line):
        return [int(row["ws_bytes"]) for row in self.sweep(line)[0]]

    def assert_holds(self, row, **columns):
        self.assertEqual({name: row[name] for name in columns}, columns)

    def assert_each_refused(self, cases, before=CPU, **options):
        for line, words in cases.items():
            with self.subTest(line):
                self.assert_refused([*before, *line.split()], words, "; ", **options)


class Rows(SweepTest):
    def test_a_row_holds_all_that_is_needed_to_repeat_it(self):
        first, second = self.sweep("--ws 4K,8K")[0]
        self.assertEqual(
            ",".join(list(first)[:6]), "ws_bytes,mode,latency_cycles,latency_ns,ci95_pct,status"
        )
        self.assert_holds(first, kind="sweep", schema="1", mode="plain", memory="host", uuid="cpu")
        self.assert_holds(first, method="fast", pattern="random", seed="1", start_state="written")
        self.assert_holds(first, stride_bytes=first["line_bytes"], host=platform.node())
        self.assertEqual(int(first["nodes"]) * int(first["stride_bytes"]), 4 * KIB)
        self.assertIn(first["version"], self.l2chase("--version").stdout.split())
        self.assertRegex(first["time"], r"\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\Z")
        self.assertTrue(first["device"])
        self.assertEqual(first["run_id"], second["run_id"])
        self.assertNotEqual(first["run_id"], self.sweep("--ws 4K")[0][0]["run_id"])

    def test_what_only_a_gpu_has_is_empty(self):
        names = """latency_cycles sm sm_count clock_mhz carveout_pct block_threads evict_bytes
            evict_mode window_bytes hit_ratio set_aside_bytes hit_prop miss_prop attach driver"""
        self.assert_holds(self.sweep("--ws 4K")[0][0], **dict.fromkeys(names.split(), ""))

    def test_a_row_has_a_latency_unless_it_was_disturbed(self):
        for row in self.sweep("--ws 1K:64K --steps 1 --precision 20")[0]:
            self.assertIn(row["status"], ("ok", "noisy", "disturbed"))
            if row["status"] != "disturbed":
                self.assertGreater(float(row["latency_ns"]), 0)
                self.assertGreaterEqual(int(row["hops"]), int(row["nodes"]))
                self.assertEqual(float(row["ci95_pct"]) <= 20, row["status"] == "ok")

    def test_the_chain_is_as_asked(self):
        (row,) = self.sweep("--ws 10000 --stride 4K --pattern sequential --seed 4294967295")[0]
        self.assert_holds(row, ws_bytes="8192", nodes="2", stride_bytes="4096")
        self.assert_holds(row, pattern="sequential", seed="4294967295")

    def test_exact_times_whole_laps(self):
        for row in self.sweep("--ws 3000,100000,3000000 --exact --precision 50")[0]:
            self.assertEqual((row["method"], int(row["hops"]) % int(row["nodes"])), ("exact", 0))

    def test_nodes_that_share_a_line_get_one_warning(self):
        self.assertEqual(self.sweep("--ws 4K,8K --stride 24")[1].count("nodes 24 B apart share"), 1)
        self.assertNotIn("apart", self.sweep("--ws 4K --stride 264")[1])


class Sizes(SweepTest):
    def test_a_list_is_sorted_and_has_no_repeats(self):
        self.assertEqual(self.sizes("--ws 16KiB,4k,4096 --ws 1.5KB"), [1536, 4096, 16384])

    def test_a_range_has_eight_steps_per_doubling_in_whole_nodes(self):
        self.assertEqual(
            self.sizes("--ws 4K:8K --stride 64"),
            [4096, 4416, 4864, 5248, 5760, 6272, 6848, 7488, 8192],
        )

    def test_a_range_ends_on_its_end_whatever_the_steps(self):
        self.assertEqual(self.sizes("--ws 4K:20K --steps 1"), [4096, 8192, 16384, 20480])
        self.assertEqual(self.sizes("--ws 512:1K --steps 1024 --stride 256"), [512, 768, 1024])

    def test_the_default_range_runs_well_past_the_last_cache(self):
        rows = self.sweep("--steps 1 --precision 100 --stride 512")[0]
        sizes = [int(row["ws_bytes"]) for row in rows]
        last_cache = max(int(rows[0][f"l{level}_bytes"] or 0) for level in (1, 2, 3))
        self.assertEqual(min(sizes), KIB)
        self.assertGreaterEqual(max(sizes), max(64 * MIB, 4 * last_cache))
        self.assertEqual(len(sizes), len(set(sizes)))


class Refusals(SweepTest):
    def test_wrong_sizes(self):
        self.assert_each_refused(
            {
                "--ws 4X": "'4X'",
                "--ws 4K,": "'4K,'",
                "--ws 4K:": "'4K:'",
                "--ws 0": "zero",
                "--ws -4K": "negative",
                "--ws 99999999999999999999": "large",
                "--ws 17179869184G": "large",
                "--ws 4": "fewer than two nodes",
                "--ws 4K --stride 4K": "fewer than two nodes",
                "--ws 1T --stride 8": "more than 4294967295 nodes",
                "--ws 1M:1G --steps 1024": "more than 10000 sizes",
                "--stride 12": "multiple of 8",
                "--stride 0": "--stride",
            }
        )

    def test_wrong_values_are_refused_before_a_gpu_is_looked_for(self):
        cases = {
            "--mode cg,xx": "ca, cg, plain, cs, lu, cv, nc, no-allocate, evict-first, evict-last",
            "--hit-ratio 1.01": "0 to 1",
            "--hit-ratio -0.1": "0 to 1",
            "--hit-ratio nan": "'nan'",
            "--steps 0": "--steps",
            "--precision 0": "--precision",
            "--carveout 101": "0 to 100",
            "--seed 4294967296": "--seed",
            "--sm -1": "--sm",
            "--pattern zigzag": "random, sequential",
            "--miss-prop persisting": "normal, streaming",
            "--attach node": "stream, launch, graph",
            "--window 0": "--window",
            "--evict-mode cs": "add --evict",
            "--device gpu": "number or UUID, all, cpu or auto",
            "--device -1": "'-1'",
            "--ws 128": "fewer than two nodes 128 bytes apart",
            "--memory vram": "device, shared, cluster, constant, texture, host, host-wc, managed",
            "--memory device,": "unknown --memory ''",
            "--memory peer": "peer:N",
            "--memory peer:-1": "peer:N",
            "--memory device,shared --mode cg": "shared memory has no mode cg",
            "--memory texture --mode atomic": "texture memory has no mode atomic",
            "--memory constant --persist": "--persist does not apply to constant memory",
            "--memory peer:1 --evict 1M": "--evict does not apply to peer:1 memory",
            "--memory shared --carveout 50": "--carveout does not apply to shared memory",
            "--memory cluster --evict 1M": "--evict does not apply to cluster memory",
            "--memory " + ",".join(f"peer:{n}" for n in range(17)): "more than 16",
        }
        self.assert_each_refused(cases, before=(), env=NO_GPU)

    def test_gpu_options_on_the_cpu(self):
        lines = """--sm 0, --carveout 0, --evict 1M, --evict-mode cs, --persist, --window 4K,
            --hit-ratio 1, --set-aside 1M, --hit-prop normal, --miss-prop normal, --attach graph"""
        cases = {line: f"{line.split()[0]} needs a GPU" for line in lines.split(",")}
        cases["--mode plain,cg"] = "the CPU has no mode cg"
        cases["--memory host,device"] = "the CPU has no device memory"
        self.assert_each_refused(cases)

    def test_gpu_commands_on_the_cpu(self):
        for command in ("hist", "map", "persist", "explain", "geometry", "load"):
            self.assert_refused([command, *CPU], f"{command} needs a GPU", status=3)

    def test_more_than_the_free_memory(self):
        self.assert_each_refused({"--ws 4M,1000T --stride 1M": "has room for"}, status=3)


class Devices(SweepTest):
    def test_the_cpu_never_stands_in_for_a_missing_gpu(self):
        lines = ("--ws 4K", "-d 0", "-d all", "-d GPU-0123", "--memory peer:1")
        cases = dict.fromkeys(lines, "--device cpu")
        self.assert_each_refused(cases, before=(), status=3, env=NO_GPU)

    def test_the_cpu_is_not_offered_to_a_command_that_needs_a_gpu(self):
        done = self.l2chase("hist", status=3, env=NO_GPU)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, "GPU|driver|CUDA")
        self.assertNotIn("--device cpu", done.stderr)

    def test_auto_takes_the_cpu_and_says_so_unless_a_gpu_is_hidden(self):
        done = self.l2chase("--device", "auto", "--ws", "4K", env=NO_GPU, status=None)
        if done.returncode == 3 or os.path.exists("/dev/nvidiactl"):
            self.assertEqual(done.stdout, "")
            self.assertIn("--device cpu", done.stderr)
        else:
            self.assertEqual(csv_rows(done.stdout)[0]["uuid"], "cpu")
            self.assertIn("warning: this machine has no NVIDIA GPU", done.stderr)

    def test_devices_lists_the_cpu_that_a_sweep_measures_and_says_why_no_gpu(self):
        done = self.l2chase("devices", env=NO_GPU)
        (cpu,) = csv_rows(done.stdout)
        self.assert_refused(["devices", "--plot", "a.svg"], "no picture")
        self.assert_holds(cpu, kind="devices", index="", uuid="cpu", persistence="no")
        self.assert_holds(self.sweep("--ws 4K")[0][0], device=cpu["device"], host=cpu["host"])
        self.assertGreater(int(cpu["memory_bytes"]), 64 * MIB)
        self.assertRegex(done.stderr, r"\Al2chase: warning: .*--device cpu\n\Z")
