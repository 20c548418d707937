"""Accesses and misses by field, for a heap block that holds an array of structs.

A block has no type. But an instruction that always moves by whole structs always uses one
field, and the file that allocated the block has a pointer to a struct of that size.
"""

from collections.abc import Sequence
from pathlib import Path

from missrate.model.program import Symbol
from missrate.model.usage import SITE, Usage
from missrate.targets.data_types import open_variables
from missrate.targets.fields import typed
from missrate.tools.tracer.document import Walk
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.usage import by_field

SMALLEST_STRUCT = 12
LEAST_EXPLAINED = 0.9
LEAST_MISSES = 200


def add_heap_fields(usage: dict[str, Usage], findings: Findings, executable: Path) -> None:
    names, walks = findings.region_names(), dict[str, list[Walk]]()
    for walk in map(Walk._make, findings.document.usage[0].heap_walks):
        walks.setdefault(names[walk.region], []).append(walk)
    with open_variables(executable) as variables:
        for name, some in walks.items():
            site, block = SITE.fullmatch(name), usage.get(name)
            misses = sum(walk.misses for walk in some if walk.grain >= SMALLEST_STRUCT)
            if not (site and block and block.blocks == 1 and misses >= LEAST_MISSES):
                continue
            structs = variables.pointed_to(name.split(" from ")[-1].partition(":")[0])
            fitting = {n: t for n, t in structs.items() if _fits(t.size, block, some)}
            if len(fitting) == 1:
                ((block.struct, found),) = fitting.items()
                symbol = typed(Symbol(name, 0, block.size), found)
                block.element, block.fields = (
                    symbol.element,
                    by_field(symbol, _offsets(found.size, block, some)),
                )


def _fits(size: int, block: Usage, walks: Sequence[Walk]) -> bool:
    if size < SMALLEST_STRUCT or block.size % size:
        return False
    explained = sum(misses for _, _, misses in _offsets(size, block, walks))
    return explained >= LEAST_EXPLAINED * sum(walk.misses for walk in walks)


def _offsets(size: int, block: Usage, walks: Sequence[Walk]) -> list[tuple[int, int, int]]:
    return [
        ((walk.address - block.address) % size, walk.accesses, walk.misses)
        for walk in walks
        if walk.grain % size == 0
    ]
