"""Names the fields and elements at an address, from a program's DWARF types."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.common.exceptions import DWARFError, ELFError

from missrate.model.program import Symbol
from missrate.targets.elf import open_elf

DEEPEST_TYPE = 64
_OP_ADDR, _OP_ADDRX, _OP_PLUS_UCONST = b"\x03", b"\xa1", 0x23
_ALIASES = tuple(
    f"DW_TAG_{name}"
    for name in ("typedef", "const_type", "volatile_type", "atomic_type", "restrict_type")
)
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type")
# What pyelftools raises on information that is damaged, or of a kind that it does not know.
_UNREADABLE = (
    *(DWARFError, ELFError, AssertionError, NotImplementedError, RecursionError),
    *(LookupError, AttributeError, TypeError, ValueError),
)


@dataclass(frozen=True)
class Member:
    name: str
    """With its dot. Empty for a base class or an anonymous struct."""
    offset: int
    type: "DataType"


@dataclass(frozen=True)
class DataType:
    """An array has an element, a struct has members, and anything else is one piece."""

    size: int
    element: "DataType | None" = None
    members: tuple[Member, ...] = ()

    def pieces(self, name: str, start: int, low: int, high: int) -> Iterator[Symbol]:
        """Those of an object at `start` that reach into low..high. Bit fields may overlap."""
        if start >= high or start + self.size <= low:
            return
        if self.element and (step := self.element.size):
            last = (min(high, start + self.size) - 1 - start) // step
            for index in range(max(low - start, 0) // step, last + 1):
                yield from self.element.pieces(f"{name}[{index}]", start + index * step, low, high)
        elif self.members:
            for member in self.members:
                yield from member.type.pieces(name + member.name, start + member.offset, low, high)
        else:
            yield Symbol(name, start, start + self.size)


@dataclass(frozen=True)
class Variable:
    name: str
    type: DataType


class Variables:
    """A program's global and static variables. Only what is asked for is parsed."""

    def __init__(self, elf: Any) -> None:
        self._found: dict[int, Variable | None] = {}
        self._types: dict[int, DataType] = {}
        self._word = elf.elfclass // 8
        self._entries = self._addresses = b""
        if elf.get_section_by_name(".debug_info"):
            with contextlib.suppress(*_UNREADABLE):
                self._dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
                self._entries = self._dwarf.debug_info_sec.stream.getvalue()
                if table := self._dwarf.debug_addr_sec:
                    self._addresses = table.stream.getvalue()

    def of(self, symbol: Symbol) -> Variable:
        """Without a type that fits the symbol, it is one piece."""
        if symbol.low not in self._found:
            self._found[symbol.low] = None
            with contextlib.suppress(*_UNREADABLE):
                self._found[symbol.low] = self._read(symbol.low)
        found, size = self._found[symbol.low], symbol.high - symbol.low
        if found and found.type.size == size:
            return found
        return Variable(symbol.name, DataType(size))

    def pointed_to(self, file: str) -> dict[str, DataType]:
        """The structs that a source file has pointers to, without the libraries' own."""
        found = {}
        with contextlib.suppress(*_UNREADABLE):
            for unit in self._dwarf.iter_CUs():
                if Path(unit.get_top_DIE().get_full_path()).name != file:
                    continue
                for entry in unit.get_top_DIE().iter_children():
                    if entry.tag == "DW_TAG_pointer_type" and (name := _struct_name(entry)):
                        found[name] = self._type_of(entry, 0)
        return {name: each for name, each in found.items() if each.members}

    def _read(self, address: int) -> Variable | None:
        for position, location in self._mentions(address):
            entry = self._entry_at(position)
            if entry.tag == "DW_TAG_variable" and _value(entry, "location") == list(location):
                name = _value(_described(entry, "name"), "name").decode(errors="replace")
                return Variable(name, self._type_of(_described(entry, "type"), 0))
        return None

    def _mentions(self, address: int) -> Iterator[tuple[int, bytes]]:
        """Where a location could name the address. Searching bytes is far quicker than parsing."""
        written = address.to_bytes(self._word, "little")
        for position in _positions(self._entries, _OP_ADDR + written):
            yield position, _OP_ADDR + written
        # clang gives an index into its unit's table of addresses.
        for slot in _positions(self._addresses, written):
            units = {_value(u.get_top_DIE(), "addr_base") or 0: u for u in self._dwarf.iter_CUs()}
            base = max((each for each in units if 0 < each <= slot), default=0)
            if base:
                location, unit = _OP_ADDRX + _uleb((slot - base) // self._word), units[base]
                span = unit.cu_die_offset, unit.cu_offset + unit.size
                yield from ((at, location) for at in _positions(self._entries, location, *span))

    def _entry_at(self, position: int) -> Any:
        entry = self._dwarf.get_CU_containing(position).get_top_DIE()
        while position >= entry.offset + entry.size:
            inner = None
            for child in entry.iter_children():
                if child.offset > position:
                    break
                inner = child
            if inner is None:
                break
            entry = inner
        return entry

    def _type_of(self, owner: Any, depth: int) -> DataType:
        if "DW_AT_type" not in owner.attributes or depth > DEEPEST_TYPE:
            return DataType(0)
        entry = owner.get_DIE_from_attribute("DW_AT_type")
        if entry.offset not in self._types:
            self._types[entry.offset] = self._parse(entry, depth + 1)
        return self._types[entry.offset]

    def _parse(self, entry: Any, depth: int) -> DataType:
        if entry.tag in _ALIASES:
            return self._type_of(entry, depth)
        if entry.tag == "DW_TAG_array_type":
            found = self._type_of(entry, depth)
            for length in reversed([_length(each) for each in entry.iter_children()]):
                found = DataType(length * found.size, element=found)
            return found
        size = _value(entry, "byte_size")
        if entry.tag not in _RECORDS:
            # A union is one piece, since nothing says which of its members is meant.
            return DataType(self._word if size is None else size)
        members = [m for child in entry.iter_children() if (m := self._member(child, depth))]
        # A library's reserved names say nothing to a user: `lock`, not `lock.__data.__owner`.
        if members and all(each.name.startswith((".__", "._M_")) for each in members):
            members = [Member("", members[0].offset, members[0].type)] if len(members) == 1 else []
        return DataType(size or 0, members=tuple(members))

    def _member(self, entry: Any, depth: int) -> Member | None:
        if entry.tag not in ("DW_TAG_member", "DW_TAG_inheritance") or _value(entry, "declaration"):
            return None
        offset = _value(entry, "data_member_location") or 0
        if isinstance(offset, list):
            # Any other expression finds a virtual base, as the program runs.
            if offset[0] != _OP_PLUS_UCONST:
                return None
            offset = sum((byte & 0x7F) << 7 * at for at, byte in enumerate(offset[1:]))
        name = _value(entry, "name")
        name = "." + name.decode(errors="replace") if name else ""
        found = self._type_of(entry, depth)
        if bits := _value(entry, "bit_size"):
            first = _value(entry, "data_bit_offset")
            if first is None:
                # Before DWARF 5, bits are counted from the top of the word that holds them.
                first = 8 * (offset + found.size) - _value(entry, "bit_offset") - bits
            offset, found = first // 8, DataType((first + bits - 1) // 8 - first // 8 + 1)
        is_empty_base = entry.tag == "DW_TAG_inheritance" and found == DataType(1)
        return None if is_empty_base else Member(name, offset, found)


@contextlib.contextmanager
def open_variables(executable: Path) -> Iterator[Variables]:
    """Addresses are the linker's. A stripped program has no types, which is no error."""
    with open_elf(executable) as elf:
        yield Variables(elf)


def _value(entry: Any, attribute: str) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found.value if found else None


def _described(entry: Any, attribute: str) -> Any:
    """A definition may leave its name and type to its declaration."""
    for link in ("DW_AT_abstract_origin", "DW_AT_specification"):
        if f"DW_AT_{attribute}" not in entry.attributes and link in entry.attributes:
            entry = entry.get_DIE_from_attribute(link)
    return entry


def _struct_name(pointer: Any) -> str:
    """Empty unless it points to a struct that is declared at the top of its file."""
    entry, name = pointer, b""
    for _ in range(DEEPEST_TYPE):
        if "DW_AT_type" not in entry.attributes:
            break
        entry = entry.get_DIE_from_attribute("DW_AT_type")
        name = _value(entry, "name") or name
        if entry.tag not in _ALIASES:
            break
    is_own = entry.tag in _RECORDS and entry.get_parent().tag == "DW_TAG_compile_unit"
    return name.decode(errors="replace") if is_own and not name.startswith(b"_") else ""


def _length(dimension: Any) -> int:
    count, last = _value(dimension, "count"), _value(dimension, "upper_bound")
    return int(count or 0) if last is None else int(last) + 1


def _positions(content: bytes, wanted: bytes, start: int = 0, end: int = -1) -> Iterator[int]:
    end = len(content) if end < 0 else end
    while (start := content.find(wanted, start, end)) >= 0:
        yield start
        start += 1


def _uleb(number: int) -> bytes:
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _uleb(number >> 7)
