"""The machine code of every chase kernel in the binary, for every architecture built."""

import os
import re
import unittest

from binary import built, capability, cuobjdump, kernel_names, machine_code, resources
from copy_hops import copy_faults, copy_loop, is_copy
from disassembly import (
    MOST_FILLERS,
    UNROLL,
    chain_faults,
    filler_faults,
    opcode_faults,
    single_hop,
    timed_loops,
)

# What each kernel's hops must be. Before sm_80, a load with no scope is listed with .SYS, and
# the scope of L1 is called CTA.
OPCODES = {
    "chase_ca": r"LDG\.E\.64\.STRONG\.(SM|CTA)",
    "chase_cg": r"LDG\.E\.64\.STRONG\.GPU",
    "chase_plain": r"LDG\.E\.64(\.SYS)?",
    "chase_cs": r"LDG\.E\.EF\.64(\.SYS)?",
    "chase_lu": r"LDG\.E\.LU\.64(\.SYS)?",
    "chase_cv": r"LDG\.E\.64\.STRONG\.SYS",
    "chase_nc": r"LDG\.E\.64\.CONSTANT(\.SYS)?",
    "chase_no_allocate": r"LDG\.E\.NA\.64(\.SYS)?",
    "chase_evict_first": r"LDG\.E\.64",
    "chase_evict_last": r"LDG\.E\.64",
    "chase_atomic": r"ATOMG\.E\.ADD\.64\.STRONG\.GPU",
    "chase_cas": r"ATOMG\.E\.CAS\.64\.STRONG\.GPU",
    "chase_acquire": r"LDG\.E\.64\.STRONG\.GPU",
    "chase_shared": r"LDS(\.U)?(\.64)?",
    "chase_cluster": r"LD\.E(\.64)?",
    "chase_constant": r"LDC",
    "chase_texture": r"TLD(\.SCR)?(\.B)?\.LZ",
    "chase_index_ca": r"LDG\.E\.STRONG\.(SM|CTA)",
    "chase_index_cg": r"LDG\.E\.STRONG\.GPU",
}
# The kernels whose hops are copies to shared memory.
COPIES = {
    "chase_cp_async_ca": r"LDGSTS\.E\.128",
    "chase_cp_async_cg": r"LDGSTS\.E\.BYPASS\.128",
    "chase_bulk": r"UBLKCP\.S\.G",
}
KERNELS = [*OPCODES, *COPIES]
FIRST_ARCHITECTURE = {
    "chase_evict_first": 80,
    "chase_evict_last": 80,
    "chase_cp_async_ca": 80,
    "chase_cp_async_cg": 80,
    "chase_cluster": 90,
    "chase_bulk": 90,
}
REGISTERS_PER_SM = 65536
# Before sm_80 a resident block takes nothing from L1.
THREADS_PER_SM = {80: 2048, 90: 2048, 100: 2048, 103: 2048}
ATOMICS = {"chase_atomic", "chase_cas"}
INVALIDATE_L1 = "CCTL.IVALL"
WITH_ARITHMETIC = {"chase_index_ca", "chase_index_cg"}
SLOW_HOPS = {"chase_texture", "chase_cluster"}  # over twice as long as an L1 hit
# An L2 policy is in the load's descriptor, not its opcode. ptxas either writes the descriptor's
# upper word whole, or shifts it together from the policy and the fraction.
POLICIES = {
    "chase_evict_first": r"UMOV UR\d+, 0x12(f00000|0)$",
    "chase_evict_last": r"UMOV UR\d+, 0x14(f00000|0)$",
}


def has_feature(architecture, kernel):
    return capability(architecture) >= FIRST_ARCHITECTURE.get(kernel, 0)


class TimedLoopTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.code = machine_code(KERNELS)

    def check_loops(self, kernels, check):
        """Calls check(kernel, loop) wherever an architecture has one of the kernels."""
        self.assertTrue(self.code, "the binary holds no machine code")
        for architecture, code in self.code.items():
            for kernel in sorted(name for name in kernels if has_feature(architecture, name)):
                with self.subTest(f"{kernel} on {architecture}"):
                    loops = timed_loops(code[kernel])
                    self.assertEqual(len(loops), 1, "there must be one unrolled loop")
                    check(kernel, loops[0])

    def test_the_binary_holds_the_architectures_that_it_names(self):
        named = set(re.findall(r"(?:sm|compute)_\w+", os.environ["L2CHASE_ARCHITECTURES"]))
        if not named:
            self.skipTest("the architectures were chosen by a keyword")
        ptx = {name.replace("sm", "compute") for name in built("ptx")}
        self.assertEqual(built("elf") | ptx, named)

    def test_every_chase_kernel_is_checked(self):
        kernels = {name for name in kernel_names() if name.startswith("chase_")}
        self.assertEqual(kernels, set(KERNELS))

    def test_every_hop_is_the_right_instruction(self):
        self.check_loops(
            OPCODES, lambda kernel, loop: self.assertEqual(opcode_faults(loop, OPCODES[kernel]), [])
        )

    def test_each_result_is_the_next_address(self):
        self.check_loops(
            OPCODES.keys() - WITH_ARITHMETIC,
            lambda _, loop: self.assertEqual([each for each in chain_faults(loop) if each], []),
        )

    def test_every_architecture_has_the_same_few_instructions_between_hops(self):
        # One YIELD makes an L1 hit read 33.3 cycles in place of 32.
        def check(kernel, loop):
            most = MOST_FILLERS * (2 if kernel in SLOW_HOPS else 1)
            if kernel == "chase_acquire":
                loop = [each for each in loop if each.text != INVALIDATE_L1]
            self.assertEqual(filler_faults(loop, most), [])

        # Before sm_80 a loop of atomics ends with a check for divergence, which a trip to L2 hides.
        self.check_loops(OPCODES.keys() - WITH_ARITHMETIC - ATOMICS, check)

    def test_only_the_invalidation_of_l1_after_each_load_tells_acquire_from_cg(self):
        def check(kernel, loop):
            kept = [each for each in loop if each.is_hop or each.text == INVALIDATE_L1]
            hop = [True, False] if kernel == "chase_acquire" else [True]
            self.assertEqual([each.is_hop for each in kept], hop * UNROLL)

        self.check_loops({"chase_acquire", "chase_cg"}, check)

    def test_a_copy_is_waited_for_and_its_link_is_the_next_source(self):
        for architecture, code in self.code.items():
            for kernel in (name for name in COPIES if has_feature(architecture, name)):
                with self.subTest(f"{kernel} on {architecture}"):
                    self.assertEqual(copy_faults(copy_loop(code[kernel]), COPIES[kernel]), [])

    def test_a_hop_that_is_timed_alone_waits_for_no_parameter(self):
        # One load from the constant bank makes it read 27 cycles more than in a chain.
        for architecture, code in self.code.items():
            for kernel in ("chase_cg", "chase_cas", "chase_acquire", *COPIES):
                if has_feature(architecture, kernel):
                    with self.subTest(f"{kernel} on {architecture}"):
                        timed = [each.opcode for each in single_hop(code[kernel])]
                        self.assertRegex(" ".join(timed), {**OPCODES, **COPIES}[kernel])
                        self.assertNotRegex(" ".join(timed), r"LDC|\bS2U?R")

    def test_neither_registers_nor_a_stack_can_change_what_l1_holds(self):
        for architecture in self.code:
            used = resources(architecture)
            threads = THREADS_PER_SM.get(capability(architecture), 1536)
            for kernel in KERNELS:
                with self.subTest(f"{kernel} on {architecture}"):
                    registers, stack_bytes = used[kernel]
                    # The texture kernel may spill a few words, but not in its timed loop.
                    self.assertLessEqual(stack_bytes, 24 if kernel == "chase_texture" else 0)
                    if capability(architecture) >= 80:
                        self.assertLessEqual(registers * threads, REGISTERS_PER_SM)

    def test_canaries_bypass_l1_and_are_evicted_first(self):
        for architecture in self.code:
            listing = cuobjdump("-sass", "-arch", architecture, "-fun", "watch_canaries")
            self.assertRegex(listing, r"LDG\.E\.NA\.STRONG\.(GPU|SYS)", architecture)

    def test_only_the_l2_policy_kernels_build_their_policy(self):
        for architecture, code in self.code.items():
            for kernel in ("chase_plain", *POLICIES):
                for owner, policy in POLICIES.items():
                    found = any(re.match(policy, each.text) for each in code[kernel])
                    expected = kernel == owner and has_feature(architecture, kernel)
                    self.assertEqual(found, expected, f"{policy} in {kernel} on {architecture}")

    def test_a_kernel_is_empty_where_its_feature_is_missing(self):
        for architecture, code in self.code.items():
            for kernel in FIRST_ARCHITECTURE:
                has_hops = any(each.is_hop or is_copy(each) for each in code[kernel])
                self.assertEqual(has_hops, has_feature(architecture, kernel), architecture)

    def test_control_the_arithmetic_of_an_index_is_found_in_every_hop(self):
        self.check_loops(WITH_ARITHMETIC, lambda _, loop: self.assertNotIn([], chain_faults(loop)))

    def test_control_one_dlcm_build_does_not_pass_for_another(self):
        builds = {"chase_ca", "chase_cg", "chase_plain"}

        def check(kernel, loop):
            passes_as = {build for build in builds if not opcode_faults(loop, OPCODES[build])}
            self.assertEqual(passes_as, {kernel})

        self.check_loops(builds, check)
