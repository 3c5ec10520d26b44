"""A search over pins and streaming windows that shares nothing with `tune` but the pin itself.

It runs inside an example. A step of PyTorch is captured as a graph, whose kernels get the windows;
other steps get only pins.

1. With no pin: every way to give each kernel one whole array or none, if those are few enough. From
   the best, each kernel in turn then tries every window, the ends of large arrays included.
2. Each array, and all together, pinned in every set-aside, in three amounts and both layouts: with
   no window, and with each window on all kernels.
3. The best pins get the search of 1.
4. The leaders are timed for longer, and the winner afresh, in turns with the unchanged step.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import itertools
import statistics
import sys
import time
import warnings
from typing import Any, Iterator, NamedTuple, Optional, Sequence, Tuple

import l2chase
from profile_subjects import Program, Step

MIB = 2**20
L2_BYTES, MOST_SET_ASIDE, MOST_WINDOW = 38, 108, 109  # attributes of a device
KERNEL_NODE, WINDOW_ATTRIBUTE, STREAMING = 0, 1, 1
MOST_ARRAYS, MOST_PRODUCT, MOST_PRODUCT_PINNED, DESCENT_S = 4, 2200, 250, 1.5
BRIEF_S, WARM_STEPS = 0.0006, 4
HEATS = ((16, 0.004), (4, 0.015))  # how many leaders, and for how long
FINAL_ROUNDS, FINAL_S = 3, 0.03


class Window(NamedTuple):
    array: str
    offset: int = 0  # it runs from here to the array's end


class Pin(NamedTuple):
    arrays: tuple[str, ...]
    size: int
    is_spread: bool
    set_aside: int


Windows = Tuple[Optional[Window], ...]  # one for each kernel
Choice = Tuple[Optional[Pin], Windows]


class Attribute(ctypes.Structure):
    """CUkernelNodeAttrValue, as an access policy window."""

    _fields_ = (
        ("start", ctypes.c_uint64),
        ("bytes", ctypes.c_size_t),
        ("hit_ratio", ctypes.c_float),
        ("hit", ctypes.c_int),
        ("miss", ctypes.c_int),
        ("padding", ctypes.c_char * 36),
    )


@functools.lru_cache(maxsize=None)
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    if status := getattr(driver(), name)(*arguments):
        raise RuntimeError(f"{name} failed with error {status}")


def asked(name: str, *before: object, after: Sequence[object] = ()) -> int:
    value = ctypes.c_int()
    call(name, *before, ctypes.byref(value), *after)
    return value.value


def of_device(attribute: int) -> int:
    return asked("cuDeviceGetAttribute", after=(attribute, 0))


class Graph:
    def __init__(self, step: Step) -> None:
        torch = sys.modules["torch"]
        self.owner = torch.cuda.CUDAGraph(keep_graph=True)
        with torch.cuda.graph(self.owner):
            step()
        self.handle, count = ctypes.c_void_p(self.owner.raw_cuda_graph()), ctypes.c_size_t()
        call("cuGraphGetNodes", self.handle, None, ctypes.byref(count))
        found = (ctypes.c_void_p * count.value)()
        call("cuGraphGetNodes", self.handle, found, ctypes.byref(count))
        nodes = map(ctypes.c_void_p, found)
        self.kernels = [node for node in nodes if asked("cuGraphNodeGetType", node) == KERNEL_NODE]

    @contextlib.contextmanager
    def instance(self, attributes: Sequence[Attribute]) -> Iterator[Step]:
        for node, attribute in zip(self.kernels, attributes):
            call("cuGraphKernelNodeSetAttribute", node, WINDOW_ATTRIBUTE, ctypes.byref(attribute))
        instance = ctypes.c_void_p()
        call("cuGraphInstantiateWithFlags", ctypes.byref(instance), self.handle, ctypes.c_uint64(0))
        yield lambda: call("cuGraphLaunch", instance, None)
        call("cuGraphExecDestroy", instance)


class Search:
    def __init__(self, program: Program) -> None:
        self.program, self.l2_bytes = program, of_device(L2_BYTES)
        largest = sorted(program.arrays.items(), key=lambda each: -each[1].nbytes)[:MOST_ARRAYS]
        self.arrays: dict[str, Any] = {name: each for name, each in largest if each.nbytes >= MIB}
        self.graph = Graph(program.step) if "torch" in sys.modules else None
        self.plain: Windows = (None,) * (len(self.graph.kernels) if self.graph else 0)
        self.times: dict[Choice, float] = {}
        self.pace_us = 1e3
        self.pace_us = self.time_us(self.plain, 0.02)

    def attribute(self, window: Window | None) -> Attribute:
        if not window:
            return Attribute()
        array = self.arrays[window.array]
        size = min(array.nbytes - window.offset, of_device(MOST_WINDOW) - MIB)
        return Attribute(array.data_ptr() + array.nbytes - size, size, 1, STREAMING, STREAMING)

    def time_us(self, windows: Windows, seconds: float) -> float:
        count = max(2, round(1e6 * seconds / self.pace_us))
        with contextlib.ExitStack() as stack:
            step = self.program.step
            if self.graph:
                step = stack.enter_context(self.graph.instance(list(map(self.attribute, windows))))
            for steps in (max(WARM_STEPS, count // 4), count):
                start = time.perf_counter()
                for _ in range(steps):
                    step()
                self.program.wait()
            return 1e6 * (time.perf_counter() - start) / count

    def pinned(self, pin: Pin | None) -> Any:
        if not pin:
            return contextlib.nullcontext()
        arrays = (self.arrays[name] for name in pin.arrays)
        return l2chase.pinned(*arrays, size=pin.size, spread=pin.is_spread, set_aside=pin.set_aside)

    def best(self, pin: Pin | None, tried: Sequence[Windows]) -> Windows:
        """The pin must be in force."""
        for windows in tried:
            if (pin, windows) not in self.times:
                self.times[pin, windows] = self.time_us(windows, BRIEF_S)
        return min(tried, key=lambda windows: self.times[pin, windows])

    def options(self, pin: Pin | None) -> list[Window | None]:
        found = self.wholes()
        if pin and not pin.is_spread:
            total = sum(self.arrays[name].nbytes for name in pin.arrays)
            heads = [(name, self.arrays[name].nbytes * pin.size // total) for name in pin.arrays]
        else:
            heads = [(name, self.l2_bytes * k // 8) for name in self.arrays for k in (1, 2, 3, 4)]
        ends = (Window(name, head // 4096 * 4096) for name, head in heads)
        return found + [end for end in ends if end.offset + MIB < self.arrays[end.array].nbytes]

    def try_uniform(self, pin: Pin | None) -> Windows:
        options = self.options(pin) if not pin or not pin.is_spread else self.wholes()
        return self.best(pin, [(option,) * len(self.plain) for option in options])

    def wholes(self) -> list[Window | None]:
        return [None, *map(Window, self.arrays)]

    def try_windows(self, pin: Pin | None, most: int) -> bool:
        """True if it has tried every way to stream whole arrays."""
        leader = self.try_uniform(pin)
        is_whole: bool = len(self.wholes()) ** len(leader) <= most
        if is_whole:
            leader = self.best(pin, [leader, *itertools.product(self.wholes(), repeat=len(leader))])
        end = time.perf_counter() + DESCENT_S
        for i in [*range(len(leader))] * 2:
            if time.perf_counter() < end:
                near = [(*leader[:i], option, *leader[i + 1 :]) for option in self.options(pin)]
                leader = self.best(pin, near)
        return is_whole

    def pins(self) -> list[Pin]:
        groups = [(name,) for name in self.arrays] + [tuple(self.arrays)]
        unit, found = self.l2_bytes // 16, []
        for group, set_aside, share, is_spread in itertools.product(
            filter(None, groups),
            range(3 * unit, of_device(MOST_SET_ASIDE) + 1, unit),
            (0.75, 0.9, 1),
            (False, True),
        ):
            total = sum(self.arrays[name].nbytes for name in group)
            size = min(total, int(share * set_aside))
            found.append(Pin(group, size, is_spread and size < total, set_aside))
        return list(dict.fromkeys(found))

    def leaders(self) -> list[Choice]:
        return sorted(self.times, key=self.times.__getitem__)

    def time_choice(self, choice: Choice, seconds: float) -> float:
        with self.pinned(choice[0]):
            return self.time_us(choice[1], seconds)


def in_words(choice: Choice) -> str:
    pin, windows = choice
    streams = [f"{each.array}[{each.offset / MIB:.0f}M:]" if each else "-" for each in windows]
    words = f"streams {' '.join(streams).replace('[0M:]', '')}" if any(windows) else "no window"
    if not pin:
        return f"no pin, {words}"
    return (
        f"pins {pin.size / MIB:.1f} MiB of {'+'.join(pin.arrays)}{' spread' * pin.is_spread} "
        f"in {pin.set_aside / MIB:.1f}, {words}"
    )


def search(program: Program) -> None:
    warnings.filterwarnings("ignore", category=RuntimeWarning)  # of a pin that does not hold
    space = Search(program)
    is_whole = space.try_windows(None, MOST_PRODUCT)
    for pin in space.pins():
        with space.pinned(pin) as pinning:
            if pinning.kept_share:
                space.try_uniform(pin)
    for pin in list(dict.fromkeys(pin for pin, _ in space.leaders() if pin))[:3]:
        with space.pinned(pin):
            space.try_windows(pin, MOST_PRODUCT_PINNED)
    leaders = space.leaders()
    for count, seconds in HEATS:
        # Brief timings may favour one kind, so both go on.
        kinds = ([each for each in leaders if bool(each[0]) == pins] for pins in (False, True))
        entered = [each for kind in kinds for each in kind[: count // 2]]
        times = {each: space.time_choice(each, seconds) for each in entered}
        leaders = sorted(times, key=times.__getitem__)
    for each in leaders:
        print(f"{times[each]:.2f} us: {in_words(each)}")
    rounds = [
        [space.time_choice(each, FINAL_S) for each in ((None, space.plain), leaders[0])]
        for _ in range(FINAL_ROUNDS)
    ]
    before, after = map(statistics.median, zip(*rounds))
    windows = "all" if is_whole else "some"
    print(
        f"best: {after:.2f} us, {100 * (after / before - 1):+.1f}%, {in_words(leaders[0])}; of "
        f"{len(space.times)} tried, with {windows if space.graph else 'no'} windows"
    )
