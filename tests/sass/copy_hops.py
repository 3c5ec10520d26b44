"""Says what is wrong with a timed loop whose hops are copies to shared memory."""

from __future__ import annotations

import re

from disassembly import FILLER, UNROLL, Instruction

# What a hop must do, in this order: copy, wait for all of the copy, and read the link.
ASYNC_STEPS = [r"LDGDEPBAR", r"DEPBAR\.LE SB\d, 0x0", r"LDS\.64 "]
BULK_STEPS = [r"SYNCS\.ARRIVE\.TRANS64 ", r"SYNCS\.PHASECHK\.TRANS64\.TRYWAIT ", r"LDS\.64 "]
# Beyond a load's fillers: a bulk copy's operands are uniform, and its wait can end in a trap.
COPY_FILLER = re.compile(rf"{FILLER.pattern}|R2UR|UPRMT|ELECT|BPT\.TRAP")
# Between the read of a link and the next copy. Most hide behind that read, and the last hop of a
# round has the loop's own too.
MOST_BEFORE_COPY = 16


def is_copy(instruction: Instruction) -> bool:
    return instruction.opcode.startswith(("LDGSTS", "UBLKCP"))


def copy_loop(kernel: list[Instruction]) -> list[Instruction]:
    """The shortest loop with UNROLL copies or more. Each wait is a loop within it."""
    loops = [
        [each for each in kernel if int(branch[1], 16) <= each.address <= end.address]
        for end in kernel
        if (branch := re.search(r"\bBRA\b.*0x([0-9a-f]+)$", end.text))
    ]
    return min((loop for loop in loops if sum(map(is_copy, loop)) >= UNROLL), key=len, default=[])


def named_registers(text: str) -> list[str]:
    return re.findall(r"\bU?R\d+\b", text)


def pair_from(register: str) -> list[str]:
    return [register, re.sub(r"\d+", lambda number: str(int(number[0]) + 1), register)]


def link_faults(read: Instruction, between: list[Instruction], copy: Instruction) -> list[str]:
    """The link may move to uniform registers, for a bulk copy. Nothing else may use it."""
    link = pair_from(named_registers(read.text)[0])
    faults = []
    for each in between:
        named = named_registers(each.text)
        if each.opcode == "R2UR" and named[1] in link:
            link[link.index(named[1])] = named[0]
        elif set(named) & set(link):
            faults.append(f"`{each.text}` lies between hops")
    source = re.findall(r"\[(U?R\d+)[^]]*\]", copy.text)[-1]
    if pair_from(source) != link:
        faults.append(f"`{copy.text}` does not follow from `{read.text}`")
    if len(between) > MOST_BEFORE_COPY:
        faults.append(f"{len(between)} instructions before a copy")
    return faults


def hop_faults(hop: list[Instruction], following: Instruction, steps: list[str]) -> list[str]:
    done = [each for each in hop if not COPY_FILLER.fullmatch(each.opcode)]
    if len(done) != len(steps) or not all(map(re.match, steps, (each.text for each in done))):
        return [f"a hop is {[each.text for each in done]}"]
    wait, read = hop.index(done[-2]), hop.index(done[-1])
    late = [each for each in hop[wait + 1 : read] if not each.opcode.startswith("BRA")]
    faults = [f"`{each.text}` delays the read" for each in late]
    return faults + link_faults(hop[read], hop[read + 1 :], following)


def copy_faults(loop: list[Instruction], opcode: str) -> list[str]:
    """The last hop leads, round the loop, to the first."""
    loop = [each for each in loop if not each.text.startswith("@!PT")]  # these never run
    steps = [f"{opcode} ", *(BULK_STEPS if opcode.startswith("UBLKCP") else ASYNC_STEPS)]
    twice = loop + loop
    copies = [index for index, each in enumerate(twice) if is_copy(each)]
    faults = [] if len(copies) == 2 * UNROLL else [f"{len(copies) // 2} hops, not {UNROLL}"]
    for this, following in zip(copies, copies[1:]):
        if this < len(loop):
            faults += hop_faults(twice[this:following], twice[following], steps)
    return faults
