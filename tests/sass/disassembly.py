"""Reads cuobjdump's listing, finds a kernel's timed loop, and says what is wrong with it."""

from __future__ import annotations

import re
from typing import NamedTuple

UNROLL = 16
MEMORY_READ = re.compile(r"(LDG|LDS|LDL|LDC|LD|ATOM[GS]?|TLD|TEX)\b")


MOST_FILLERS = 7
# Integer arithmetic, a read of the whole clock, a fixed parameter, and the branch that loops.
FILLER = re.compile(
    r"(U?(IADD3?|VIADD(MNMX)?|V?IMNMX|IMAD|ISETP|SHF|LOP3|MOV|SEL)|U?LDCU?|BRA)(\..*)?|CS2U?R|NOP"
)


class Instruction(NamedTuple):
    address: int
    text: str

    @property
    def opcode(self) -> str:
        """With its modifiers, and without a predicate."""
        return next(word for word in self.text.split() if not word.startswith("@"))

    @property
    def registers(self) -> list[int]:
        """Those of a thread, not uniform ones. In a load, the result and then the address."""
        return [int(number) for number in re.findall(r"\bR(\d+)", self.text)]

    @property
    def is_hop(self) -> bool:
        # A load from a fixed address, such as a kernel parameter's, names one register only.
        return bool(MEMORY_READ.match(self.opcode)) and len(self.registers) > 1


def parse_instructions(listing: str) -> list[Instruction]:
    lines = re.findall(r"/\*([0-9a-f]{4,})\*/\s+(.*?)\s*;", listing)
    return [Instruction(int(address, 16), text) for address, text in lines]


def parse_kernels(listing: str) -> dict[str, list[Instruction]]:
    sections = listing.split("Function : ")[1:]
    return {section.split()[0]: parse_instructions(section) for section in sections}


def timed_loops(kernel: list[Instruction]) -> list[list[Instruction]]:
    """The innermost loops that hold at least UNROLL hops and, unlike a copy, store nothing."""
    loops = []
    last_loop_end = -1
    for end in kernel:
        branch = re.search(r"\bBRA\b.*0x([0-9a-f]+)$", end.text)
        if branch and (start := int(branch[1], 16)) < end.address:
            if start > last_loop_end:
                loops.append([each for each in kernel if start <= each.address <= end.address])
            last_loop_end = end.address
    return [
        loop
        for loop in loops
        if sum(each.is_hop for each in loop) >= UNROLL
        and not any(each.opcode.startswith("ST") for each in loop)
    ]


def single_hop(kernel: list[Instruction]) -> list[Instruction]:
    """What lies between the two reads of the clock before the first store of a hop's time."""
    store = next(at for at, each in enumerate(kernel) if each.opcode == "STG.E.STRONG.GPU")
    *_, start, end = (at for at in range(store) if "SR_CLOCKLO" in kernel[at].text)
    return kernel[start + 1 : end]


def link_faults(hop: Instruction, between: list[Instruction], following: Instruction) -> list[str]:
    """Any use of a result makes the thread wait for it, so its cost is added to the hop's."""
    result = hop.registers[0]
    link = {result, result + 1} if ".64" in hop.opcode else {result}
    faults = [f"`{each.text}` lies between hops" for each in between if link & set(each.registers)]
    if following.registers[1] != result:
        faults.append(f"`{following.text}` does not follow from `{hop.text}`")
    return faults


def chain_faults(loop: list[Instruction]) -> list[list[str]]:
    """The faults of each hop. The last one leads, round the loop, to the first."""
    twice = loop + loop
    hops = [index for index, each in enumerate(twice) if each.is_hop]
    return [
        link_faults(twice[this], twice[this + 1 : following], twice[following])
        for this, following in zip(hops, hops[1:])
        if this < len(loop)
    ]


def filler_faults(loop: list[Instruction], most: int = MOST_FILLERS) -> list[str]:
    """All else must hide behind a load, and an L1 hit lasts about eight plain instructions."""
    loop = [each for each in loop if not each.text.startswith("@!PT")]  # these never run
    others = [each for each in loop if not each.is_hop]
    faults = [f"`{each.text}` may block" for each in others if not FILLER.fullmatch(each.opcode)]
    for name in ("CS2U?R", "BRA"):
        found = sum(bool(re.match(name, each.opcode)) for each in others)
        if found != 1:
            faults.append(f"{found} times {name}")
    runs = "".join("|" if each.is_hop else "x" for each in loop + loop).split("|")
    longest = max(map(len, runs))
    return faults + ([f"{longest} instructions between hops"] if longest > most else [])


def opcode_faults(loop: list[Instruction], opcode: str) -> list[str]:
    hops = [each for each in loop if each.is_hop]
    faults = [f"{len(hops)} hops, not {UNROLL}"] if len(hops) != UNROLL else []
    wrong = [hop for hop in hops if not re.fullmatch(opcode, hop.text.split()[0])]
    return faults + [f"`{hop.text}` is not {opcode}" for hop in wrong]
