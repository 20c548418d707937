"""Reads the attributes of an entry of DWARF, the compiler's debugging information."""

from collections.abc import Iterator, Sequence
from typing import Any

ALIASES = tuple(
    f"DW_TAG_{name}"
    for name in ("typedef", "const_type", "volatile_type", "atomic_type", "restrict_type")
)


def value_of(entry: Any, attribute: str) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found.value if found else None


def name_of(entry: Any) -> str:
    return str((value_of(described(entry, "name"), "name") or b"").decode(errors="replace"))


def described(entry: Any, attribute: str) -> Any:
    """The entry that holds the attribute. An inlined copy leaves its name and type to the
    original, and a definition may leave them to its declaration."""
    for link in ("DW_AT_abstract_origin", "DW_AT_specification"):
        if f"DW_AT_{attribute}" not in entry.attributes and link in entry.attributes:
            return described(entry.get_DIE_from_attribute(link), attribute)
    return entry


def unaliased(owner: Any) -> Any:
    """The entry of its type, past typedefs and qualifiers. None for void."""
    while "DW_AT_type" in (owner := described(owner, "type")).attributes:
        owner = owner.get_DIE_from_attribute("DW_AT_type")
        if owner.tag not in ALIASES:
            return owner
    return None


def code_of(entry: Any) -> list[range]:
    if (listed := value_of(entry, "ranges")) is not None:
        rows = entry.dwarfinfo.range_lists().get_range_list_at_offset(listed, cu=entry.cu)
        return [code for code, _ in with_addresses(entry, rows)]
    low, high = value_of(entry, "low_pc"), entry.attributes.get("DW_AT_high_pc")
    if low is None or high is None:
        return []
    return [range(low, high.value if high.form.startswith("DW_FORM_addr") else low + high.value)]


def with_addresses(entry: Any, rows: Sequence[Any]) -> Iterator[tuple[range, Any]]:
    """The rows of a list count from its unit's start, unless one of them names another base."""
    base = value_of(entry.cu.get_top_DIE(), "low_pc") or 0
    for row in rows:
        if hasattr(row, "base_address"):
            base = row.base_address
        elif hasattr(row, "begin_offset"):
            start = 0 if row.is_absolute else base
            yield range(start + row.begin_offset, start + row.end_offset), row
