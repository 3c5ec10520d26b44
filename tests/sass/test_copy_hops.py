"""The check of copying hops itself, on made-up loops with one fault each."""

import unittest

from copy_hops import copy_faults, copy_loop
from disassembly import parse_instructions

ASYNC = {
    "copy": "LDGSTS.E.128 [R2], desc[UR4][R4.64]",
    "commit": "LDGDEPBAR",
    "wait": "DEPBAR.LE SB0, 0x0",
    "read": "LDS.64 R4, [R2]",
}
BULK = {
    "copy": "UBLKCP.S.G [UR12], [UR8], UR5",
    "arrive": "SYNCS.ARRIVE.TRANS64 RZ, [UR13], R8",
    "wait": "SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR13], R9",
    "read": "LDS.64 R4, [UR13+0x80]",
    "move": "R2UR UR8, R4; IMAD.U32 R4, RZ, RZ, UR7; R2UR UR9, R5",
}
OPCODES = {"LDGSTS": r"LDGSTS\.E\.128", "UBLKCP": r"UBLKCP\.S\.G"}


def faults_of(hop, **changes):
    """The faults of a loop of 15 good hops and a changed one."""
    parts = [*hop.values()] * 15 + [*{**hop, **changes}.values(), "@P0 BRA 0x0"]
    lines = [line for part in parts for line in part.split("; ") if line]
    listing = "".join(f"/*{16 * at:04x}*/  {line} ;\n" for at, line in enumerate(lines))
    loop = copy_loop(parse_instructions(listing))
    return "; ".join(copy_faults(loop, OPCODES[hop["copy"][:6]]))


class CopyHopsTest(unittest.TestCase):
    def test_work_that_leaves_the_link_alone_is_allowed(self):
        for hop in (ASYNC, BULK):
            self.assertEqual(faults_of(hop, more="VIADD R8, R8, 0x1; @!PT LDS RZ, [RZ]"), "")

    def test_each_kind_of_fault_is_found(self):
        cases = [
            (ASYNC, {"copy": "LDGSTS.E.BYPASS.128 [R2], desc[UR4][R4.64]"}, "a hop is"),
            (ASYNC, {"copy": "LDGSTS.E.128 [R2], desc[UR4][R6.64]"}, "does not follow"),
            (ASYNC, {"wait": ""}, "a hop is"),
            (ASYNC, {"wait": "DEPBAR.LE SB0, 0x1"}, "a hop is"),
            (ASYNC, {"more": "IADD3 R5, R5, 0x8, RZ"}, "lies between"),
            (ASYNC, {"more": "; ".join(ASYNC.values())}, "17 hops"),
            (ASYNC, {"copy": ""}, "0 hops"),
            (BULK, {"wait": BULK["read"], "read": BULK["wait"]}, "a hop is"),
            (BULK, {"read": f"IMAD.U32 R9, RZ, RZ, UR6; {BULK['read']}"}, "delays the read"),
            (BULK, {"move": "R2UR UR8, R4"}, "does not follow"),
            (BULK, {"move": "R2UR UR8, R5; R2UR UR9, R4"}, "does not follow"),
            (BULK, {"more": "UIADD3 UR8, UR8, 0x10, URZ"}, "lies between"),
            (BULK, {"more": "CALL.ABS.NOINC R14"}, "a hop is"),
            (BULK, {"more": "; ".join(["VIADD R8, R8, 0x1"] * 14)}, "instructions before a copy"),
        ]
        for hop, changes, fault in cases:
            with self.subTest(changes):
                self.assertIn(fault, faults_of(hop, **changes))
