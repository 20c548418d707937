"""Adds the simulator's `locals` to an Explanation."""

from collections import Counter
from collections.abc import Sequence

from missrate.analysis.grouping import grouped
from missrate.model.explanation import Explanation
from missrate.model.program import AREAS, Symbol
from missrate.model.record import Record
from missrate.targets.fields import typed
from missrate.targets.functions import Function
from missrate.targets.stack_frames import Local
from missrate.tools.tracer.findings import Findings

# The share of an array's conflicts, and of its accesses, that other data may have and not matter.
NEGLIGIBLE = 0.05
# Valgrind maps nothing so near above the first thread's stack.
ROOM_ABOVE = 1 << 24


class Seen(Record):
    places: list[tuple[int, int, bool]]
    """An array's number, where it first was, and whether it was elsewhere too."""
    passed: list[tuple[int, int, int]]
    """A region, a function's number from 1, and its parameter that pointed into the region."""
    code: list[tuple[int, int, int]]
    """An address as linked, and its file and line, wherever those change."""


def add_shapes(
    explanation: Explanation, seen: Seen, arrays: Sequence[tuple[str, Local]], has_threads: bool
) -> None:
    """Only an array that can be padded gets a place, since advice would move whatever has one."""
    copies = Counter(arrays[number][0] for number, _, _ in seen.places)
    for number, address, has_moved in seen.places:
        name, array = arrays[number]
        if not (usage := explanation.usage.get(name)) or copies[name] > 1:
            continue
        shape = typed(Symbol(name, 0, array.type.size), array.type)
        usage.element, usage.row = shape.element, shape.row
        if not (has_moved or has_threads or shape.element) and _is_alone(name, explanation):
            usage.blocks, usage.address, usage.size = 1, address, array.type.size
            usage.room = ROOM_ABOVE


def _is_alone(name: str, explanation: Explanation) -> bool:
    """When a local array grows, the stack below it moves down, and the compiler may put the arrays
    in another order. A prediction holds only if it does not matter where the other data lies."""
    lost = {e.evictor: e.conflict_misses for e in explanation.evictions if e.victim == name}
    symbols = explanation.symbols
    others = sum(symbols[n].accesses for n in symbols if n != name and n not in AREAS)
    meets_itself = lost.get(name, 0) >= (1 - NEGLIGIBLE) * sum(lost.values())
    return meets_itself and others <= NEGLIGIBLE * symbols[name].accesses


def parameters_by_block(
    explanation: Explanation, seen: Seen, functions: Sequence[Function], findings: Findings
) -> dict[str, str]:
    """Like `A in multiply`, of the function with the line that misses on the block most."""
    names, (costs,) = findings.region_names(), findings.document.costs
    code = grouped(((costs.names[file], line), address) for address, file, line in seen.code)
    found: dict[str, list[tuple[str, str]]] = {}
    for region, number, index in sorted(seen.passed):
        function, usage = functions[number - 1], explanation.usage.get(names[region])
        if usage and any(map(function.has_code_at, code.get((usage.file, usage.line), ()))):
            pair = function.name, function.parameters[index].name
            found.setdefault(names[region], []).append(pair)
    return {
        block: "; ".join(
            f"{', '.join(dict.fromkeys(parameters))} in {function}"
            for function, parameters in grouped(pairs).items()
        )
        for block, pairs in found.items()
    }
