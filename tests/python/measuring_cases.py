"""The cases of test_package.py for profile, resident, flush, bench, and a tune that profiles."""

import contextlib
import ctypes
import io
import itertools
import os
import re
import unittest
from pathlib import Path
from types import SimpleNamespace

import l2chase
from cases import CUDA, MIB, READ, SIDE_STREAM, WRITE, Array, launch

CUPTI = Path(os.environ["LD_PRELOAD"]).with_name("libfake_cupti.so")
COLUMNS = Path(__file__).resolve().parents[2] / "src/results/columns.def"
HIT_US, MISS_US = (share * MIB / 2000e3 for share in (0.4, 1))  # for each MiB, in the model


def capsule_of(address, shape, strides=None, device=2, bits=16, kept=[]):  # noqa: B006
    """DLPack's DLTensor is six words."""
    shape, strides = ((ctypes.c_int64 * 4)(*each) if each else None for each in (shape, strides))
    kinds = sum(length > 0 for length in shape) | 4 << 32 | bits << 40 | 1 << 48
    places = [ctypes.addressof(each) if each else 0 for each in (shape, strides)]
    tensor = (ctypes.c_uint64 * 8)(address - 256, device, kinds, *places, 256)
    kept += [shape, strides, tensor]
    kind = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    return kind(("PyCapsule_New", ctypes.pythonapi))(tensor, b"dltensor", None)


def module_of(**arrays):
    """As a torch.nn.Module."""
    tensors = [(name, each.tensor((each.work[1] // 2,), (1,))) for name, each in arrays.items()]
    others = [("count", SimpleNamespace(is_cuda=False))]
    others += [(f"{name}_expanded", each.tensor((4, 8), (0, 1))) for name, each in arrays.items()]
    return SimpleNamespace(named_parameters=lambda: tensors, named_buffers=lambda: others)


class Cases(unittest.TestCase):
    def setUp(self):
        os.environ.update(FAKE_GPU="cached", L2CHASE_CUPTI=str(CUPTI))
        self.u, self.v, self.large = Array(8), Array(12), Array(64)

    def step(self):
        for kernel, array in ((WRITE, self.u), (READ, self.u), (READ, self.v), (READ, self.large)):
            launch(kernel, array)

    def profile(self, *arguments):
        """It must leave nothing behind, however it ends."""
        if not CUPTI.exists():
            self.skipTest("needs CUPTI's headers")
        leftovers, self.printed = ctypes.CDLL(str(CUPTI)).fake_leftovers, io.StringIO()
        before = leftovers()
        try:
            with contextlib.redirect_stdout(self.printed):
                return l2chase.profile(*arguments)
        finally:
            self.assertEqual(leftovers() - ("mute" in os.environ["FAKE_GPU"]), before)

    def assert_step(self, rows, names):
        self.assertEqual([row["buffer"] for row in rows], names)
        self.assertEqual([row["kernel"] for row in rows], ["write", "read", "read", "read"])
        # The model holds the 32 MiB that were used last.
        for row, held, mib in zip(rows, (0, 8, 0, 12), (8, 8, 12, 64)):
            self.assertAlmostEqual(row["resident_pct"], 100 * held / mib, delta=2)
            self.assertAlmostEqual(row["buffer_bytes"] / MIB, mib, delta=0.2)
            self.assertAlmostEqual(
                row["time_us"], held * HIT_US + (mib - held) * MISS_US, delta=0.1
            )
            self.assertAlmostEqual(row["cold_us"], mib * MISS_US, delta=0.1)

    def test_a_profile_has_the_users_names_and_the_commands_columns(self):
        found = self.profile(self.step, {"u": self.u, "größe": self.v})
        self.assert_step(found.rows, ["u", "u", "größe", "buffer 3"])
        self.assertEqual(self.printed.getvalue().strip(), found.summary.strip())
        self.assertIn("read", found.summary)
        self.assertEqual((found.rows[0]["address"], found.rows[0]["written"]), (self.u.address, 1))
        columns = re.findall(r"^COLUMN\((\w+),", COLUMNS.read_text(encoding="utf-8"), re.M)
        self.assertLessEqual(set(found.rows[0]), set(columns))

    def test_buffers_may_be_none_or_many_and_nested(self):
        self.assert_step(self.profile(self.step).rows, [f"buffer {n}" for n in (1, 1, 2, 3)])
        many = [self.large, *(Array(1) for _ in range(100))]
        rows = self.profile(self.step, {"net": module_of(w=self.u, b=self.v), "all": many}).rows
        self.assert_step(rows, ["net.w", "net.w", "net.b", "all[0]"])

    def test_a_step_may_wait_for_the_gpu(self):
        found = self.profile(lambda: (self.step(), CUDA.cuCtxSynchronize()), [self.u, self.v])
        self.assert_step(found.rows, ["buffers[0]", "buffers[0]", "buffers[1]", "buffer 3"])

    def test_the_step_is_timed_with_nothing_watching(self):
        step_us = self.profile(self.step).step_us
        self.assertAlmostEqual(step_us, 20 * HIT_US + 72 * MISS_US, delta=0.1)
        os.environ["FAKE_GPU"] += " sluggish"
        self.assertAlmostEqual(self.profile(self.step).step_us, step_us, delta=0.1)

    def test_work_that_comes_every_few_calls_counts_by_its_share(self):
        def light():
            for _ in range(700):
                launch(READ, self.large)

        def step():
            for _ in range(1 + (next(calls) % 3 == 0)):
                light()

        true_us = 4 / 3 * self.profile(light).step_us
        for phase in range(3):
            calls = itertools.count(phase)
            self.assertAlmostEqual(self.profile(step).step_us, true_us, delta=0.03 * true_us)

    def test_one_pause_of_the_host_changes_neither_the_step_nor_the_advice(self):
        now_ns = ctypes.c_double.in_dll(CUDA, "fake_gpu")  # its first member

        def step():
            now_ns.value += 60e6 * (next(calls) == pause)
            self.step()

        calls, pause = itertools.count(), -1
        usual = self.profile(step)
        for pause in range(0, next(calls), 17):
            calls = itertools.count()
            found = self.profile(step)
            self.assertEqual(found.action, usual.action, pause)
            self.assertAlmostEqual(found.step_us, usual.step_us, delta=0.1, msg=pause)

    def test_a_pause_does_not_bring_cuptis_cost_into_the_step(self):
        now_ns = ctypes.c_double.in_dll(CUDA, "fake_gpu")

        def step():
            now_ns.value += 100e3 + pause_ns * (next(calls) in pauses)
            self.step()

        calls, pauses, pause_ns = itertools.count(), (), 0
        true_us = self.profile(step).step_us
        os.environ["FAKE_GPU"] += " taxed"
        calls = itertools.count()
        self.assertAlmostEqual(self.profile(step).step_us, true_us, delta=0.1)
        end = next(calls)
        for pause_ns in (2e6, 60e6):
            for pauses in ([end - 200], [end - 100], [end - 10], [end - 150, end - 50]):
                calls = itertools.count()
                found_us = self.profile(step).step_us
                self.assertAlmostEqual(found_us, true_us, delta=0.1, msg=(pause_ns, pauses))

    def test_a_step_that_grows_is_not_called_idle(self):
        def step():
            growing.work[1] += MIB // 4
            self.step()
            launch(READ, growing)

        growing = Array(900)
        growing.work[1] = 200 * MIB
        found = self.profile(step)
        self.assertFalse(found.idle_pct and found.idle_pct > 1, found.summary)

    def test_a_graph_is_one_launch(self):
        stream, graph = ctypes.c_void_p(48), ctypes.c_void_p()
        CUDA.cuStreamBeginCapture_v2(stream, 0)
        for array in (self.u, self.v):
            launch(READ, array, stream.value)
        CUDA.cuStreamEndCapture(stream, ctypes.byref(graph))
        CUDA.cuGraphInstantiateWithFlags(ctypes.byref(graph), graph, ctypes.c_uint64(0))
        rows = self.profile(lambda: CUDA.cuGraphLaunch(graph, stream), [self.u, self.v]).rows
        found = [(row["launch"], row["work"], row["buffer"]) for row in rows]
        self.assertEqual(found, [(1, "graph", "buffers[0]"), (1, "graph", "buffers[1]")])

    def test_a_step_that_raises_at_any_time_leaves_nothing_behind(self):
        calls = []
        self.profile(lambda: calls.append(self.step()))
        for last in range(0, len(calls) * 9 // 10, 1 + len(calls) // 40):
            left = iter(range(last))
            with self.assertRaises(StopIteration):
                self.profile(lambda left=left: (self.step(), next(left)))
        self.assert_step(self.profile(self.step).rows, [f"buffer {n}" for n in (1, 1, 2, 3)])

    def test_what_cannot_be_profiled_is_told(self):
        self.assertRaisesRegex(ValueError, "launched nothing", self.profile, lambda: None)
        self.assertRaisesRegex(TypeError, "give a function", self.profile, 5)
        self.assertRaisesRegex(TypeError, "give a dict", self.profile, self.step, self.u)
        twice = {"a.b": self.u, "a": {"b": self.v}}
        self.assertRaisesRegex(ValueError, "two arrays", self.profile, self.step, twice)
        too_long = [self.u, self.v.view((13, MIB // 4))]
        self.assertRaisesRegex(ValueError, "leaves its alloc", self.profile, self.step, too_long)
        with self.assertRaisesRegex(ValueError, "being measured"):
            self.profile(lambda: l2chase.profile(self.step))
        with l2chase.pinned(self.u), self.assertRaisesRegex(ValueError, "pinned"):
            self.profile(self.step)
        causes = {"busy": "another process", "blurred": "hits from misses", "full": "free memory"}
        for trait, cause in {**causes, "traced": "another profiler", "mute": "no calls"}.items():
            os.environ["FAKE_GPU"] = f"cached {trait}"
            self.assertRaisesRegex(l2chase.Error, cause, self.profile, self.step)
        for path, cause in (("/nowhere.so", "cannot be loaded"), ("libm.so.6", "is another")):
            os.environ.update(L2CHASE_CUPTI=path, FAKE_GPU="")
            self.assertRaisesRegex(l2chase.Error, cause, self.profile, self.step)

    def tune_among_many(self):
        """Of 42 arrays the step uses two, and the one to pin is the smallest and the last."""
        spare = [Array(13) for _ in range(40)]
        arrays = {"spare": spare, "net": module_of(stream=self.large, hot=self.v)}

        def step():
            launch(WRITE, self.v)
            launch(READ, self.large)

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            plan = l2chase.tune(step, arrays)
        self.assertEqual((printed.getvalue(), len(plan.tried)), ("", 32))
        return plan

    def test_tune_lets_a_profile_choose_among_many_arrays(self):
        self.profile(self.step)  # skips without CUPTI
        plan = self.tune_among_many()
        self.assertEqual((plan.verdict, plan.names[-1]), ("pin", "net.hot"))
        self.assertIn("Of 42 arrays, the 32 that promise most", str(plan))
        with plan:
            self.assertAlmostEqual(CUDA.fake_marked_bytes(), plan.size, delta=0.1 * MIB)
        os.environ["FAKE_GPU"] = "cached blurred"
        self.assertRaisesRegex(l2chase.Error, "hits from misses", self.tune_among_many)

    def test_without_cupti_tune_tries_the_largest_arrays_and_says_so(self):
        os.environ["L2CHASE_CUPTI"] = "/nowhere.so"
        plan = self.tune_among_many()
        self.assertEqual(plan.tried, (*(f"spare[{i}]" for i in range(31)), "net.stream"))
        self.assertRegex(plan.reason, "the 32 largest were tried, for want of a profile: .*CUPTI")

    def test_tune_takes_a_module_and_dlpack(self):
        os.environ["FAKE_GPU"] = ""
        exporter = SimpleNamespace(__dlpack__=lambda: capsule_of(self.v.address, (6 * MIB,)))
        for arrays, name in ((module_of(w=self.v), "w"), ({"kv": [exporter]}, "kv[0]")):
            with l2chase.tune(self.step, arrays) as plan:
                self.assertEqual((plan.names, CUDA.fake_marked_bytes()), ((name,), 12 * MIB))

    def test_resident_leaves_l2_as_it_is_and_flush_empties_it(self):
        launch(READ, self.u)
        self.v.work[1] //= 4
        launch(WRITE, self.v)
        for array, share in [(self.u, 1), (self.v, 0.25), (self.large, 0)] * 2:
            found = l2chase.resident(array)
            self.assertAlmostEqual(found.share, share, delta=0.02)
            self.assertTrue(0 < found.ci95 < 0.025)
        l2chase.flush()
        self.assertLess(l2chase.resident(self.u).share, 0.02)
        self.assertFalse(CUDA.fake_take_slow_graphs())

    def test_resident_says_so_if_it_has_to_flush(self):
        os.environ["FAKE_GPU"] = "cached old"
        launch(READ, self.u)
        for share in (1, 0):
            with self.assertWarnsRegex(RuntimeWarning, "L2 was flushed"):
                self.assertAlmostEqual(l2chase.resident(self.u).share, share, delta=0.02)

    def test_dlpack_is_read(self):
        self.u.work[1] //= 2
        launch(READ, self.u)
        for shape, strides, bits, share in (
            ((1024, 2048), None, 16, 1),
            ((1024, 4096), (1, 1024), 16, 0.5),
            ((16 * MIB,), (1,), 4, 0.5),
        ):
            capsule = capsule_of(self.u.address, shape, strides, bits=bits)
            exporter = SimpleNamespace(__dlpack__=lambda capsule=capsule: capsule)
            for array in (capsule, exporter):
                self.assertAlmostEqual(l2chase.resident(array).share, share, delta=0.02)
        with l2chase.pinned(exporter):
            self.assertEqual(CUDA.fake_marked_bytes(), 8 * MIB)
        for wrong, cause in (({"strides": (2,)}, "gaps"), ({"device": 1}, "host memory")):
            capsule = capsule_of(self.u.address, (1024,), **wrong)
            self.assertRaisesRegex(ValueError, cause, l2chase.resident, capsule)

    def test_bench_times_each_state(self):
        found = l2chase.bench(lambda: launch(READ, self.v))
        for time_us, expected in zip(found, (12 * HIT_US, 12 * MISS_US, 18 * MISS_US, 0, 0, 0)):
            self.assertAlmostEqual(time_us, expected, delta=0.05, msg=found)

    def test_bench_gives_no_figure_for_what_it_cannot_time(self):
        for function, error, cause in (
            (lambda: None, ValueError, "launched nothing"),
            (lambda: launch(READ, self.u, SIDE_STREAM), ValueError, "launched nothing"),
            (lambda: (self.step(), CUDA.cuCtxSynchronize()), ValueError, "waits for the GPU"),
            (iter(range(20)).__next__, StopIteration, ""),
        ):
            self.assertRaisesRegex(error, cause, l2chase.bench, function)

        def blurs_later(calls=[]):  # noqa: B006
            calls.append(self.step())
            os.environ["FAKE_GPU"] += " blurred" * (len(calls) == 50)

        self.assertRaisesRegex(l2chase.Error, "timed loads found", l2chase.bench, blurs_later)

    def test_a_gpu_that_cannot_be_trusted_gets_no_figure(self):
        for trait, cause in (("busy", "another process"), ("blurred", "hits from misses")):
            os.environ["FAKE_GPU"] = f"cached {trait}"
            for function, argument in ((l2chase.resident, self.u), (l2chase.bench, self.step)):
                with self.assertRaisesRegex(l2chase.Error, cause) as caught:
                    function(argument)
                self.assertEqual(caught.exception.status, 5)

    def test_a_stream_that_is_capturing_is_refused(self):
        CUDA.cuStreamBeginCapture_v2(ctypes.c_void_p(48), 0)
        for stream in (48, SimpleNamespace(cuda_stream=48), SimpleNamespace(ptr=48)):
            self.assertRaisesRegex(ValueError, "capturing", l2chase.flush, stream)
            self.assertRaisesRegex(ValueError, "capturing", l2chase.resident, self.u, stream)
            self.assertRaisesRegex(ValueError, "capturing", l2chase.bench, self.step, stream)


if __name__ == "__main__":
    unittest.main()
