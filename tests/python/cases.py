"""The cases of test_package.py."""

import ctypes
import gc
import os
import signal
import unittest
import weakref
from types import SimpleNamespace

import l2chase

MIB = 2**20
SIDE_STREAM = 32
CUDA = ctypes.CDLL("libcuda.so.1")
CUDA.fake_marked_bytes.restype = ctypes.c_double


class Kernel(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("does", ctypes.c_int), ("hides", ctypes.c_bool))


READ, WRITE = Kernel(b"read", 0), Kernel(b"write", 1)


class Array:
    """As CuPy's and Numba's."""

    def __init__(self, mib):
        address = ctypes.c_uint64()
        CUDA.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(mib * MIB))
        self.address = address.value
        self.work = (ctypes.c_uint64 * 2)(self.address, mib * MIB)
        self.__cuda_array_interface__ = self.view((mib, MIB // 4)).__cuda_array_interface__

    def view(self, shape, strides=None, offset=0):
        data = (self.address + offset, False)
        described = {"shape": shape, "strides": strides, "typestr": "<f4", "data": data}
        return SimpleNamespace(__cuda_array_interface__=described)

    def tensor(self, shape, strides, is_cuda=True):
        """As PyTorch's."""
        methods = {"data_ptr": lambda: self.address, "stride": lambda: strides}
        return SimpleNamespace(shape=shape, is_cuda=is_cuda, element_size=lambda: 2, **methods)


def launch(kernel, array, stream=None):
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(array.work))
    CUDA.cuLaunchKernel(
        ctypes.byref(kernel), 1, 1, 1, 1, 1, 1, 0, ctypes.c_void_p(stream), arguments, None
    )


def state():
    """The set-aside and what is marked, in MiB."""
    limit = ctypes.c_size_t()
    CUDA.cuCtxGetLimit(ctypes.byref(limit), 6)
    return limit.value / MIB, round(CUDA.fake_marked_bytes() / MIB, 1)


UNTOUCHED = (9, 0)


class Cases(unittest.TestCase):
    def setUp(self):
        CUDA.fake_take_slow_graphs()
        self.u, self.v, self.f = Array(24), Array(24), Array(24)
        self.arrays = {"u": self.u, "v": self.v, "f": self.f}

    def tearDown(self):
        self.assertEqual(state(), UNTOUCHED)

    def step(self):
        for kernel, array in zip((READ, WRITE, WRITE, WRITE, READ, WRITE), "uvvvfu"):
            launch(kernel, self.arrays[array])

    def test_tune_finds_the_array_and_the_plan_pins_it(self):
        plan = l2chase.tune(self.step, self.arrays)
        self.assertEqual((plan.verdict, plan.names, state()), ("pin", ("v",), UNTOUCHED))
        self.assertAlmostEqual(plan.change_pct, -25, delta=0.5)
        self.assertAlmostEqual(plan.step_us, 75.5, delta=0.5)
        self.assertIn("with l2chase.pinned(v, size=25165824, set_aside=25165824):", str(plan))
        with plan:
            self.assertEqual((state(), plan.kept_share), ((24, 24), 1))

    def test_tune_takes_a_list(self):
        self.assertEqual(l2chase.tune(self.step, [self.u, self.v]).names, ("buffers[1]",))

    def test_a_plan_to_leave_does_nothing(self):
        with l2chase.tune(lambda: launch(READ, self.u), {"v": self.v}) as plan:
            self.assertEqual((plan.verdict, plan.names, state()), ("leave", (), UNTOUCHED))

    def test_sizes_and_shares(self):
        with l2chase.pinned(self.v, size="23M", set_aside="25M"):
            self.assertEqual(state(), (27, 23))
        with l2chase.pinned(self.u, self.v, size="0.0078125 GiB", spread=True) as pinning:
            self.assertEqual((state(), pinning.kept_share), ((9, 8), 1))
        with l2chase.pinned(self.v, size="1g", set_aside=24 * MIB):
            self.assertEqual(state(), (24, 24))
        for size in ("", "M", "-1", "4X", 0, -5, "1e3"):
            self.assertRaisesRegex(ValueError, "no size", l2chase.pinned, self.v, size=size)

    def test_views_without_gaps_are_pinned(self):
        views = [
            self.v.view((1024, 1024), (4, 4096)),
            self.v.view((MIB, 1), (-4, 12345), offset=4 * MIB - 4),
            self.v.tensor((2048, 1024), (1, 2048)),
        ]
        for view in views:
            with l2chase.pinned(view):
                self.assertEqual(state(), (9, 4))

    def test_wrong_arrays_are_refused_with_the_cause(self):
        cases = [
            (self.v.view((1024, 512), (4096, 4)), "gaps"),
            (self.v.view((1024, 1024), (0, 4)), "repeats"),
            (self.v.tensor((1024,), (2,)), "gaps"),
            (self.v.tensor((1024,), (1,), is_cuda=False), "host memory"),
            (bytearray(8), "host memory"),
            (self.v.view((0, 5)), "empty"),
            (self.v.view((8,), offset=-(2**31)), "host, managed or freed"),
            (self.v.view((25, MIB // 4)), "leaves its allocation after 24 MiB"),
        ]
        for array, cause in cases:
            with self.assertRaisesRegex(ValueError, cause):
                l2chase.pinned(array).pin()
            with self.assertRaisesRegex(ValueError, cause):
                l2chase.tune(self.step, {"u": self.u, "x": array})
        self.assertRaisesRegex(TypeError, "is a list", l2chase.pinned, [1])
        self.assertRaisesRegex(TypeError, "give a dict", l2chase.tune, self.step, self.u)
        self.assertRaisesRegex(ValueError, "nothing to pin", l2chase.tune, self.step, {})
        self.assertRaisesRegex(ValueError, "at most 32", l2chase.pinned(*[self.u] * 33).pin)
        self.assertRaisesRegex(l2chase.Error, "at most", l2chase.pinned(self.u, set_aside="1G").pin)

    def test_lines_that_do_not_stay_are_a_warning_and_nothing_is_pinned(self):
        too_much = l2chase.pinned(self.u, self.v, set_aside="12M")
        with self.assertWarnsRegex(RuntimeWarning, r"only 2\d% of 48 MiB stayed"), too_much:
            self.assertEqual((state(), too_much.kept_share), (UNTOUCHED, 0))
        os.environ["FAKE_GPU"] = "forgetful"
        self.assertWarnsRegex(RuntimeWarning, "only 0%", l2chase.pinned(self.u, size="1M").pin)

    def test_a_gpu_that_cannot_is_an_error(self):
        for trait, status, cause in (
            ("mps", 3, "MPS"),
            ("full", 3, "memory"),
            ("busy", 5, "another"),
        ):
            os.environ["FAKE_GPU"] = trait
            with self.assertRaisesRegex(l2chase.Error, cause) as caught:
                l2chase.tune(self.step, self.arrays)
            self.assertEqual(caught.exception.status, status)

    def test_the_stream_that_an_array_names_is_waited_for(self):
        """The stand-in aborts if a pin begins while that stream is at work."""
        self.v.__cuda_array_interface__["stream"] = SIDE_STREAM
        for use in (
            l2chase.pinned(self.v, size="8M").pin,
            lambda: l2chase.tune(self.step, self.arrays),
        ):
            CUDA.fake_set_side_ns(ctypes.c_double(1e9))
            launch(WRITE, self.v, SIDE_STREAM)
            use().unpin()

    def test_pinning_and_tuning_leave_graphs_as_fast_as_they_were(self):
        l2chase.tune(self.step, self.arrays)
        for _ in range(3):
            self.step()
            CUDA.cuCtxSynchronize()
            with l2chase.pinned(self.v, set_aside="24M"):
                self.step()
                CUDA.cuCtxSynchronize()
        self.assertFalse(CUDA.fake_take_slow_graphs())

    def test_a_thread_that_captures_in_its_own_stream_is_refused(self):
        own_stream = ctypes.c_void_p(2)
        CUDA.cuStreamBeginCapture_v2(own_stream, 0)
        self.assertRaisesRegex(ValueError, "capturing", l2chase.pinned(self.v).pin)
        CUDA.cuStreamEndCapture(own_stream, ctypes.byref(ctypes.c_void_p()))

    def test_memory_may_be_freed_before_it_is_unpinned(self):
        with l2chase.pinned(self.u, self.v, size="8M"):
            CUDA.cuMemFree_v2(ctypes.c_uint64(self.u.address))
        self.assertTrue(CUDA.fake_take_slow_graphs())

    def test_a_second_pin_is_refused_and_the_first_holds(self):
        with l2chase.pinned(self.u, size="8M") as first:
            for second in (l2chase.pinned(self.v), first):
                self.assertRaisesRegex(ValueError, "pinned already", second.pin)
            self.assertEqual(state(), (9, 8))

    def test_arrays_are_held_until_they_are_unpinned(self):
        array = Array(4)
        watch, pinning = weakref.ref(array), weakref.ref(l2chase.pinned(array).pin())
        del array
        gc.collect()
        self.assertIsNotNone(watch())
        pinning().unpin()
        gc.collect()
        self.assertIsNone(watch())

    def test_an_exception_in_the_step_or_the_block_undoes_all(self):
        def step(left=[3000]):  # noqa: B006
            left[0] -= 1
            return self.step() if left[0] else 1 / 0

        self.assertRaises(ZeroDivisionError, l2chase.tune, step, self.arrays)
        with self.assertRaises(KeyError), l2chase.pinned(self.v, set_aside="24M"):
            raise KeyError

    def test_ctrl_c_ends_the_search_wherever_it_comes(self):
        def interrupt(*_):
            raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, interrupt)
        for turn in range(40):
            with self.assertRaises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.01 + turn / 7000)
                l2chase.tune(self.step, self.arrays)


if __name__ == "__main__":
    unittest.main()
