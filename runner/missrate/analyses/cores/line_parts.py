"""Says which variables, fields and elements lie in the lines that cores contend for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from missrate.model.multicore import ContendedLine, Multicore, Part
from missrate.model.program import AREAS, Symbol
from missrate.targets.data_types import open_variables

_ELEMENT = re.compile(r"(.*)\[(\d+)\]")


def name_parts(found: Multicore, executable: Path, data: Sequence[Symbol], size: int) -> None:
    """`size` is that of a line. The heap and the stacks have no names to give."""
    own = {AREAS[-1], *(symbol.name for symbol in data)}
    if not (lines := [line for line in found.lines if line.data in own]):
        return
    with open_variables(executable) as variables:
        for line in lines:
            low, high = line.address, line.address + size
            inside = {s: variables.of(s) for s in data if s.low < high and s.high > low}
            parts = [
                _clipped(piece, low, high)
                for symbol, variable in inside.items()
                for piece in variable.type.pieces(variable.name, symbol.low, low, high)
            ]
            line.parts = list(_with_runs_joined(_with_bit_fields_joined(parts), line))
            names = dict.fromkeys(variable.name for variable in inside.values())
            line.data = ", ".join(names) or line.data


def _clipped(piece: Symbol, low: int, high: int) -> Part:
    start = max(piece.low, low)
    return Part(name=piece.name, offset=start - low, size=min(piece.high, high) - start)


def _with_bit_fields_joined(parts: Iterable[Part]) -> list[Part]:
    """A core cannot touch less than a byte."""
    apart: list[Part] = []
    for part in sorted(parts, key=lambda part: part.offset):
        if apart and part.offset < (last := apart[-1]).offset + last.size:
            last.name += "/" + part.name.rpartition(".")[2]
            last.size = max(last.size, part.offset + part.size - last.offset)
        else:
            apart.append(part)
    return apart


def _with_runs_joined(parts: Sequence[Part], line: ContendedLine) -> Iterator[Part]:
    """Neighbouring elements that the same cores use in the same way are one part: a[0..7]."""
    uses = [(user.core, user.writes, set(user.offsets)) for user in line.users]

    def kind(part: Part) -> object:
        if not (element := _ELEMENT.fullmatch(part.name)):
            return part.offset
        span = range(part.offset, part.offset + part.size)
        return element[1], {(core, writes) for core, writes, at in uses if not at.isdisjoint(span)}

    for _, group in groupby(parts, kind):
        first, *rest = group
        if rest:
            first.name = f"{first.name[:-1]}..{rest[-1].name.rpartition('[')[2]}"
            first.size = rest[-1].offset + rest[-1].size - first.offset
        yield first
