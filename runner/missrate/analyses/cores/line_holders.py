"""Finds the array, the struct or the variables that hold a contended line's busy bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from missrate.analyses.base import Traced
from missrate.analyses.cores.reading import Sharing
from missrate.analyses.usage.heap_types import contents_of
from missrate.analysis import sharing
from missrate.model.multicore import Holder, Multicore, Part
from missrate.targets.data_types import DataType, Variable, open_variables


@dataclass(frozen=True)
class Placed:
    variable: Variable
    address: int
    allocator: str = ""
    offset: int = 0

    def holds(self, address: int) -> bool:
        return 0 <= address - self.address < self.variable.type.size


def add_holders(found: Multicore, run: Traced, executable: Path) -> None:
    findings, blocks = run.findings, run.notices.blocks
    data, (counted,) = findings.plan.layout.data, findings.answers("sharing", Sharing)
    with open_variables(executable) as variables:

        @cache
        def on_heap(name: str) -> Placed:
            block = blocks[name]
            if not (contents := contents_of(block, variables, executable, data)):
                return Placed(Variable(name, DataType(block.size)), block.address, block.allocator)
            element, offset = contents.element, contents.offset
            length = (block.size - offset) // element.size
            whole = DataType(length * element.size, element=element)
            return Placed(Variable(name, whole), block.address + offset, block.allocator, offset)

        for line in found.lines:
            if line.counts["false_sharing"] < sharing.LEAST_FOR_A_THREAD:
                continue
            writers = {at: frozenset(cores.writing) for at, cores in sharing.uses([line]).items()}
            if line.region in blocks:
                placed = on_heap(line.region)
                line.holder = _holder(placed, writers) if any(map(placed.holds, writers)) else None
            elif line.parts:
                used = [s for s in data if any(s.low <= address < s.high for address in writers)]
                # A variable that the debugging information lacks may be the C library's.
                if len(used) == 1 or all(map(variables.is_described, used)):
                    line.holder = _among([Placed(variables.of(s), s.low) for s in used], writers)
                if line.holder:
                    line.holder.load_offset = counted.load_offset


def _among(used: Sequence[Placed], writers: Mapping[int, frozenset[int]]) -> Holder | None:
    """`writers` has the cores that write each address that is used. A variable that several cores
    write parts of needs a cure of its own."""
    divided = [
        placed
        for placed in used
        if len({cores for at, cores in writers.items() if cores and placed.holds(at)}) > 1
    ]
    if len(used) < 2 or divided:
        candidates = divided or used
        return _holder(candidates[0], writers) if len(candidates) == 1 else None
    low, high = min(writers), max(writers) + 1
    parts = []
    for placed in used:
        start, end = max(placed.address, low), min(placed.address + placed.variable.type.size, high)
        parts.append(Part(name=placed.variable.name, offset=start - low, size=end - start))
    return Holder(kind="variables", name="", address=low, size=high - low, parts=parts)


def _holder(placed: Placed, writers: Mapping[int, frozenset[int]]) -> Holder:
    """The smallest part that holds all its used bytes: `stats.counts`, if they are all in that."""
    used = list(filter(placed.holds, writers))
    name, found, address = placed.variable.name, placed.variable.type, placed.address
    path = ""
    while True:
        inner = [
            member
            for member in found.members
            if address + member.offset <= min(used)
            and max(used) < address + member.offset + member.type.size
        ]
        if found.element and found.element.size == found.size:
            found = found.element
        elif inner and (inner[0].type.element or inner[0].type.members):
            path, found, address = path + inner[0].name, inner[0].type, address + inner[0].offset
        else:
            break
    if path:
        name = f"the field {path[1:]} of the block from {name}" if placed.allocator else name + path
    steps, element = [], found
    while element.element:
        element = element.element
        steps.append(element.size)
    return Holder(
        kind="struct" if found.members else "array",
        name=name,
        address=address,
        size=found.size,
        allocator=placed.allocator,
        offset=placed.offset,
        is_field=bool(path),
        alignment=found.alignment if steps else 1,
        steps=steps,
        struct=element.name,
        is_own=element.is_own,
        parts=[
            Part(name=member.name.removeprefix("."), offset=member.offset, size=member.type.size)
            for member in found.members
        ],
    )
