"""Finds the loops of a function's machine code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from missrate.tools.line_code import Place, PlacedInstruction

_JUMP = re.compile(r"(?:bnd |notrack )?(j\w+) (?:([0-9a-f]+) <)?")
_ENDS = re.compile(r"(?:bnd |repz )?(ret|ud2|hlt)")


@dataclass(eq=False)
class CompiledLoop:
    head: int
    """The address at which each iteration starts."""
    addresses: set[int]
    """Of its instructions, with those of the loops in it."""
    tests: set[Place] = field(default_factory=set)
    """The lines of its own branches that can end it."""
    parent: "CompiledLoop | None" = None
    inner: list["CompiledLoop"] = field(default_factory=list)


def loops_in(code: Sequence[PlacedInstruction]) -> list[CompiledLoop]:
    """`code` is one function. A loop that can be entered in two places is left out."""
    following = _following(code)
    back_edges, reached = _back_edges(code[0].address, following)
    leading: dict[int, list[int]] = {address: [] for address in reached}
    for address in reached:
        for target in following[address]:
            leading[target].append(address)
    by_head: dict[int, set[int]] = {}
    for last, head in back_edges:
        inside, waiting = by_head.setdefault(head, {head}), [last]
        while waiting:
            if (address := waiting.pop()) not in inside:
                inside.add(address)
                waiting += leading[address]
    entry = code[0].address
    loops = [CompiledLoop(*pair) for pair in by_head.items() if entry not in pair[1] - {pair[0]}]
    loops.sort(key=lambda loop: len(loop.addresses))
    places = {instruction.address: instruction.places for instruction in code}
    for at, loop in enumerate(loops):
        loop.parent = next((o for o in loops[at + 1 :] if loop.head in o.addresses), None)
        if loop.parent:
            loop.parent.inner.append(loop)
        for address in loop.addresses.difference(*(inner.addresses for inner in loop.inner)):
            if not loop.addresses.issuperset(following[address]):
                loop.tests.update(places[address])
    return loops


def _following(code: Sequence[PlacedInstruction]) -> dict[int, list[int]]:
    """Where each instruction can go next, within the function."""
    known = {instruction.address for instruction in code}
    found = {}
    for at, instruction in enumerate(code):
        targets = [after.address for after in code[at + 1 : at + 2]]
        jump = _JUMP.match(instruction.text)
        if _ENDS.match(instruction.text) or (jump and jump[1] == "jmp"):
            targets = []
        if jump and jump[2]:
            targets.append(int(jump[2], 16))
        found[instruction.address] = [target for target in targets if target in known]
    return found


def _back_edges(
    entry: int, following: dict[int, list[int]]
) -> tuple[list[tuple[int, int]], set[int]]:
    """The steps that lead back to an instruction on the way to them, and all that is reached."""
    found, reached = [], {entry}
    way = {entry: iter(following[entry])}
    while way:
        address = next(reversed(way))
        target = next(way[address], None)
        if target is None:
            del way[address]
        elif target in way:
            found.append((address, target))
        elif target not in reached:
            reached.add(target)
            way[target] = iter(following[target])
    return found, reached
