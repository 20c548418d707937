"""Finds what a heap block holds, from the program's own pointer to it.

After `struct body *all = malloc(size)`, the debugging information says that `all` is a pointer to
struct body, and the instructions say that `all` took the block. Without both, a block has no type.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.analyses.base import Traced
from missrate.analyses.usage.reading import Counted, OffsetUse, Walk, by_field
from missrate.analysis.grouping import grouped
from missrate.model.program import Symbol
from missrate.model.usage import Usage
from missrate.targets.data_types import DataType, Variables, open_variables
from missrate.targets.fields import typed
from missrate.targets.pointers import function_at
from missrate.tools.block_flow import RESULT, follow
from missrate.tools.tracer.notices import Block

LEAST_EXPLAINED = 0.9
LEAST_MISSES = 200
MOST_BLOCKS = 8


@dataclass(frozen=True)
class Contents:
    """From `offset` on, the block is an array of `element`."""

    offset: int
    element: DataType


def contents_of(
    block: Block, variables: Variables, executable: Path, data: Sequence[Symbol]
) -> Contents | None:
    """None unless all the pointers that take it agree. A `char *` or `void *` says nothing."""
    pointers = [
        pointer
        for pointer in _pointers_into(block, variables, executable, data)
        if 1 < pointer.element.size <= block.size - pointer.offset and pointer.offset >= 0
    ]
    if not pointers:
        return None
    whole = min(pointers, key=lambda pointer: (-pointer.element.size, pointer.offset))
    has_room_for_two = block.size - whole.offset >= 2 * whole.element.size
    if has_room_for_two and whole.element.may_be_longer:
        return None
    return whole if all(_agree(whole, pointer) for pointer in pointers) else None


def _agree(whole: Contents, other: Contents) -> bool:
    """The other may point to a later element, or to a part of the first."""
    distance = other.offset - whole.offset
    if other.element == whole.element:
        return distance % whole.element.size == 0
    return other.element in whole.element.starting_at(distance)


def _pointers_into(
    block: Block, variables: Variables, executable: Path, data: Sequence[Symbol]
) -> Iterator[Contents]:
    """A function that returns the block, as xmalloc does, leads on to its caller."""
    returned: int | None = 0
    for address in block.returns:
        if returned is None or not (function := function_at(variables, address - 1)):
            return
        moments = follow(executable, function.code, address, returned, 8 * variables.word)
        returned = None
        for moment in moments:
            for pointer in function.pointers:
                if moment.address in pointer.code and pointer.place in moment.offsets:
                    yield Contents(moment.offsets[pointer.place] + pointer.added, pointer.target)
            for (register, at), offset in moment.offsets.items():
                if not register and at and (target := _global_target(variables, data, at)):
                    yield Contents(offset, target)
            if moment.returns and RESULT in moment.offsets:
                returned = moment.offsets[RESULT]
                yield from [Contents(returned, function.returns)] if function.returns else []


def _global_target(variables: Variables, data: Sequence[Symbol], address: int) -> DataType | None:
    for symbol in data:
        if symbol.low <= address < symbol.high:
            parts = list(variables.of(symbol).type.starting_at(address - symbol.low))
            return variables.target_of(parts[-1]) if parts else None
    return None


def add_heap_types(usage: dict[str, Usage], run: Traced, executable: Path) -> None:
    """To the blocks that miss most, of the lines that allocate just one."""
    findings, blocks, data = run.findings, run.notices.blocks, run.findings.plan.layout.data
    names, (counted,) = findings.region_names(), findings.answers("usage", Counted)
    walks = grouped((names[walk.region], walk) for walk in counted.heap_walks)
    misses = {
        name: sum(walk.misses for walk in some)
        for name, some in walks.items()
        if name in blocks and name in usage and usage[name].blocks == 1
    }
    with open_variables(executable) as variables:
        for name in sorted(misses, key=lambda name: -misses[name])[:MOST_BLOCKS]:
            if misses[name] < LEAST_MISSES:
                break
            if contents := contents_of(blocks[name], variables, executable, data):
                _add_type(usage[name], contents, walks[name])


def _add_type(block: Usage, contents: Contents, walks: Sequence[Walk]) -> None:
    """An instruction that always moves by whole structs always uses the same field."""
    symbol = typed(Symbol("", 0, block.size), DataType(block.size, element=contents.element))
    block.element, block.row = symbol.element, symbol.row
    start = block.address + contents.offset
    uses = [
        OffsetUse((walk.address - start) % symbol.element, walk.accesses, walk.misses, walk.widest)
        for walk in walks
        if symbol.element and walk.grain % symbol.element == 0
    ]
    explained = sum(use.misses for use in uses)
    if explained >= LEAST_EXPLAINED * sum(walk.misses for walk in walks):
        block.struct, block.fields = contents.element.innermost.name, by_field(symbol, uses)
        block.first_element = contents.offset
