"""Finds the loop in which a program executes the most instructions."""

import re
from collections.abc import Mapping, Sequence

from missrate.analysis.grouping import stretches
from missrate.model.program import Instruction

LARGEST_GAP = 256
MOST_STRETCHES = 4
_BRANCH = re.compile(r"(?:j[a-z]+|loop[a-z]*) ([0-9a-f]+)")


def hot_stretches(executed: Mapping[int, int]) -> list[range]:
    """The busiest runs of code, which are all that need be disassembled."""
    found = stretches(executed, LARGEST_GAP)
    found.sort(key=lambda addresses: -sum(executed[address] for address in addresses))
    return [range(stretch[0], stretch[-1] + 16) for stretch in found[:MOST_STRETCHES]]


def hottest_loop(code: Sequence[Instruction], executed: Mapping[int, int]) -> list[Instruction]:
    """A loop is a branch backwards. Its usual path is what runs about as often as that branch,
    which leaves out rare cases and inner loops."""
    places = {instruction.address: at for at, instruction in enumerate(code)}
    best: list[Instruction] = []
    most = 0
    for end, branch in enumerate(code):
        target, times = _BRANCH.fullmatch(branch.text), executed.get(branch.address, 0)
        start = places.get(int(target[1], 16), end + 1) if target else end + 1
        if start > end or times < 2 or code[start].function != branch.function:
            continue
        body = [
            e for e in code[start : end + 1] if times <= 2 * executed.get(e.address, 0) <= 3 * times
        ]
        if (weight := sum(executed[instruction.address] for instruction in body)) > most:
            best, most = body, weight
    return best
