"""The check itself, on made-up loops with one fault each."""

import unittest

from disassembly import chain_faults, filler_faults, opcode_faults, parse_instructions, timed_loops

HOP = "LDG.E.64 R4, desc[UR4][R4.64]"
COUNT = "VIADD R8, R8, 0xffffffff"


CLOCK = "CS2R R10, SR_CLOCKLO"


def faults_of(*tail, clock=CLOCK):
    """The faults of a loop of 15 good hops and then `tail`."""
    lines = ["CS2R R2, SR_CLOCKLO", HOP, clock, *[HOP] * 14, *tail, "@P0 BRA 0x10", "@P1 BRA 0x0"]
    listing = "".join(f"/*{16 * at:04x}*/  {line} ;\n" for at, line in enumerate(lines))
    (loop,) = timed_loops(parse_instructions(listing))
    chain = [fault for faults in chain_faults(loop) for fault in faults]
    return "; ".join(opcode_faults(loop, r"LDG\.E\.64") + chain + filler_faults(loop))


class DisassemblyTest(unittest.TestCase):
    def test_work_that_leaves_the_link_alone_is_allowed(self):
        self.assertEqual(faults_of(COUNT, HOP, "LDC R9, c[0x0][0x210]"), "")

    def test_a_read_of_half_the_clock_is_found(self):
        for clock in ("S2UR UR6, SR_CLOCKLO", "CS2R.32 R10, SR_CLOCKLO"):
            self.assertIn("may block", faults_of(HOP, clock=clock))

    def test_each_kind_of_fault_is_found(self):
        cases = {
            ("IADD3 R4, R4, 0x8, RZ", HOP): "IADD3 R4, R4, 0x8, RZ` lies between",
            (HOP, "MOV R9, R5"): "MOV R9, R5` lies between",
            ("LDG.E.64 R4, desc[UR4][R6.64]",): "does not follow",
            ("LDG.E.64 R6, desc[UR4][R4.64]",): "does not follow",
            ("LDG.E.64.CONSTANT R4, desc[UR4][R4.64]",): "CONSTANT R4, desc[UR4][R4.64]` is not",
            (f"@P2 {HOP}",): "is not LDG",
            (HOP, HOP): "17 hops",
            (HOP, "YIELD"): "YIELD` may block",
            (HOP, "DEPBAR.LE SB0, 0x0"): "may block",
            (HOP, "@!P0 BRA 0x900", "VOTE.ANY R0, PT, PT"): "2 times BRA",
            (HOP, *[COUNT] * 7): "8 instructions between hops",
        }
        for tail, fault in cases.items():
            with self.subTest(tail):
                self.assertIn(fault, faults_of(*tail))
