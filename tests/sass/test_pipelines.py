"""The machine code of `bandwidth` and `handoff`, for every architecture built.

A bandwidth is a count of hops times their length, so one access that the compiler dropped would
raise it. A fence in the wrong kernel would be taken for the cost of a relaxed hand-off.
"""

import re
import unittest

from binary import capability, kernel_names, machine_code

VECTORS = (1, 2, 4, 8)  # accesses of 16 bytes that a thread makes in one hop
STAGES = 4
TRIPS = 2 * 5  # the code of both sides, with the trip that is not timed
LOAD, STORE = r"LDG\.E\.128(\.SYS)?", r"STG\.E\.128(\.SYS)?"
PAST_L1 = r"LDG\.E\.128\.STRONG\.GPU"
FENCE, INVALIDATE_L1 = r"MEMBAR\.ALL\.GPU", r"CCTL\.IVALL"
GLOBAL_WORD = {r"LDG\.E\.STRONG\.GPU": TRIPS, r"STG\.E\.STRONG\.GPU": TRIPS}
CLUSTER_WORD = {r"ST\.E\.STRONG\.GPU": TRIPS, r"LDG.*": 0}
CLUSTER_BARRIERS = 2

# For a part of each kernel's name: the first architecture with it, and how often it has an opcode.
KERNELS = {
    "pass_in_l1": (0, {LOAD: VECTORS[-1], STORE: 0}),
    "pass_read": (0, {PAST_L1: VECTORS[-1], LOAD: 0, STORE: 0}),
    "pass_write": (0, {LOAD: 0, STORE: VECTORS[-1]}),
    "pass_copy": (0, {PAST_L1: VECTORS[-1], LOAD: 0, STORE: VECTORS[-1]}),
    **{f"load_hopILi{n}E": (0, {PAST_L1: n}) for n in VECTORS},
    **{
        f"cp_async_hopILi{n}E": (80, {r"LDGSTS\.E\.BYPASS\.128": n, "LDGDEPBAR": 1})
        for n in VECTORS
    },
    "run_bulk_copies": (90, {r"UBLKCP\.S\.G": 2 * STAGES}),  # to fill the ring, and to refill it
    "relaxed_global": (0, {**GLOBAL_WORD, FENCE: 0, INVALIDATE_L1: 0}),
    "ordered_global": (0, {**GLOBAL_WORD, FENCE: TRIPS, INVALIDATE_L1: TRIPS}),
    "relaxed_shared": (90, {**CLUSTER_WORD, FENCE: CLUSTER_BARRIERS}),
    "ordered_shared": (90, {**CLUSTER_WORD, FENCE: CLUSTER_BARRIERS + TRIPS}),
}


def count(kernel, opcode):
    return sum(bool(re.fullmatch(opcode, each.opcode)) for each in kernel)


class PipelineKernelTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        ours = re.compile("^pass_|run_chains|run_bulk|hand_off")
        cls.names = sorted(filter(ours.search, kernel_names()))
        cls.code = machine_code(cls.names)

    def kernels(self):
        self.assertTrue(self.code, "the binary holds no machine code")
        for architecture, code in self.code.items():
            for part in KERNELS:
                (name,) = (name for name in self.names if part in name)
                yield architecture, part, code[name]

    def test_every_kernel_is_checked(self):
        self.assertEqual(len(self.names), len(KERNELS), self.names)

    def test_each_has_all_of_its_accesses_where_they_exist_and_none_elsewhere(self):
        for architecture, part, kernel in self.kernels():
            first, counts = KERNELS[part]
            expected = counts if capability(architecture) >= first else dict.fromkeys(counts, 0)
            found = {opcode: count(kernel, opcode) for opcode in counts}
            self.assertEqual(found, expected, f"{part} on {architecture}")

    def test_none_spills_registers_to_memory(self):
        for architecture, part, kernel in self.kernels():
            self.assertEqual(count(kernel, r"(LDL|STL)\b.*"), 0, f"{part} on {architecture}")

    def test_none_calls_into_the_driver(self):
        """On sm_120, a bulk copy that might go to another block's shared memory does."""
        for architecture, part, kernel in self.kernels():
            self.assertEqual(count(kernel, r"CALL\.ABS.*"), 0, f"{part} on {architecture}")
