"""Adds their fields to the variables that are structs, or arrays of them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from missrate.model.program import Layout, Symbol
from missrate.targets.data_types import DataType, open_variables

LARGEST_ELEMENT = 1 << 14


def with_fields(layout: Layout, executable: Path) -> Layout:
    with open_variables(executable) as variables:
        return replace(layout, data=tuple(typed(s, variables.of(s).type) for s in layout.data))


def typed(symbol: Symbol, found: DataType) -> Symbol:
    while found.element:
        if found.element.element:
            symbol = replace(symbol, row=found.element.size)
        found = found.element
    if not found.members or not 0 < found.size <= LARGEST_ELEMENT:
        return symbol
    apart: list[Symbol] = []
    for field in sorted(_fields(found, "", 0), key=lambda field: field.low):
        # Bit fields may share a byte.
        if apart and field.low < (last := apart[-1]).high:
            apart[-1] = replace(
                last, name=f"{last.name}/{field.name}", high=max(last.high, field.high)
            )
        else:
            apart.append(field)
    return replace(symbol, element=found.size, fields=tuple(apart))


def _fields(found: DataType, name: str, offset: int) -> Iterator[Symbol]:
    """A field's `element` is the size of the largest number in it, which it is aligned to."""
    for member in found.members:
        yield from _fields(member.type, name + member.name, offset + member.offset)
    if not found.members and found.size:
        yield Symbol(name.removeprefix("."), offset, offset + found.size, element=found.alignment)
