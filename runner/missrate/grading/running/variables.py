"""Reads a submission's functions and variables from the compiler's debugging information."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from elftools.dwarf.dwarf_expr import DWARFExprParser

from missrate.grading.faults import violation
from missrate.targets.dwarf import ALIASES, code_of, described, name_of, value_of
from missrate.targets.elf import open_elf

INT_BYTES = 4
LARGEST_DESCRIPTION = 1 << 20
# The compiler measures from above the return address and the saved rbp.
_FRAME_BASE = 16


@dataclass(frozen=True)
class Variable:
    name: str
    file: str
    line: int
    size: int
    """In bytes; 0 if only the run decides it."""
    ints: int
    """How many variables it counts as: a long is two, and a struct is all of its members."""
    has_array: bool
    is_constant: bool
    is_parameter: bool
    slot: int | None
    """Its distance from rbp, if it has a fixed place on the stack."""
    address: int | None
    """Its address, if it is global or static."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Scope:
    code: list[range]
    variables: list[Variable]
    is_outermost: bool = False

    def holds(self, address: int) -> bool:
        return any(address in part for part in self.code)


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    scopes: list[Scope]
    """Its own first, and then the blocks and the inlined calls within it."""
    is_variadic: bool

    def variables(self) -> list[Variable]:
        return [variable for scope in self.scopes for variable in scope.variables]


@dataclass
class Declared:
    functions: list[Function] = field(default_factory=list)
    statics: list[Variable] = field(default_factory=list)


def read_declared(program: Path, own_code: range, harness: Collection[str]) -> Declared:
    declared = Declared()
    try:
        with open_elf(program) as elf:
            for unit in elf.get_dwarf_info(relocate_dwarf_sections=False).iter_CUs():
                top = unit.get_top_DIE()
                code = code_of(top)
                is_own_data = not code and name_of(top) not in harness
                if is_own_data or any(part.start in own_code for part in code):
                    if unit.size > LARGEST_DESCRIPTION:
                        raise OverflowError
                    _Reader(unit, declared).read(top, None)
    except OSError:
        raise
    except Exception as error:  # Assembly in the source can put anything there.
        raise violation(
            "The code's variables cannot be counted: there are far too many, or its debugging "
            "information was changed."
        ) from error
    return declared


class _Reader:
    def __init__(self, unit: Any, declared: Declared) -> None:
        self._declared = declared
        self._expressions = DWARFExprParser(unit.structs)
        lines = unit.dwarfinfo.line_program_for_CU(unit)
        files = lines["file_entry"] if lines else []
        first = 0 if lines and lines["version"] >= 5 else 1
        self._files = {n: file.name.decode(errors="replace") for n, file in enumerate(files, first)}

    def read(self, entry: Any, function: Function | None) -> None:
        code = code_of(entry)
        if entry.tag == "DW_TAG_subprogram":
            kinds = map(_kind, entry.iter_children())
            function = Function(name_of(entry), [], "unspecified_parameters" in kinds)
            if code:
                self._declared.functions.append(function)
        variables = list(self._variables(entry))
        self._declared.statics += [static for static in variables if static.address is not None]
        if function:
            local = [variable for variable in variables if variable.address is None]
            function.scopes.append(Scope(code, local, is_outermost=not function.scopes))
        for child in entry.iter_children():
            if _kind(child) in ("subprogram", "lexical_block", "inlined_subroutine"):
                self.read(child, function)

    def _variables(self, scope: Any) -> Iterator[Variable]:
        for entry in scope.iter_children():
            if _kind(entry) not in ("variable", "formal_parameter"):
                continue
            is_extern = "DW_AT_declaration" in entry.attributes
            if is_extern or _value(entry, "artificial") or not name_of(entry):
                continue
            location = entry.attributes.get("DW_AT_location")
            is_fixed = location and location.form == "DW_FORM_exprloc"
            steps = self._expressions.parse_expr(location.value) if is_fixed else []
            where = {step.op_name: step.args[0] for step in steps[:1] if step.args}
            declared_type = _type(entry)
            size, ints, has_array = _measure(declared_type)
            yield Variable(
                name=name_of(entry),
                file=self._files.get(_value(entry, "decl_file"), ""),
                line=_value(entry, "decl_line") or 0,
                size=size,
                ints=ints,
                has_array=has_array,
                is_constant=_kind(declared_type) == "const_type",
                is_parameter=_kind(entry) == "formal_parameter",
                slot=where["DW_OP_fbreg"] + _FRAME_BASE if "DW_OP_fbreg" in where else None,
                address=where.get("DW_OP_addr"),
            )


def _measure(kind: Any) -> tuple[int, int, bool]:
    """A type's bytes, how many ints it counts as, and whether it is or holds an array."""
    while kind.tag in ALIASES:
        kind = _type(kind)
    if _kind(kind) == "pointer_type":
        return 8, 1, False
    if _kind(kind) == "array_type":
        size, ints, _ = _measure(_type(kind))
        for dimension in kind.iter_children():
            last = dimension.attributes.get("DW_AT_upper_bound")
            length = last.value + 1 if last and "data" in last.form else 0
            size, ints = size * length, ints * length
        # An array of unknown length could hold any number.
        return size, ints or LARGEST_DESCRIPTION, True
    size = _value(kind, "byte_size") or 0
    members = [_measure(_type(child)) for child in kind.iter_children() if _kind(child) == "member"]
    counts = [ints for _, ints, _ in members] or [-(-size // INT_BYTES)]
    ints = max(counts) if _kind(kind) == "union_type" else sum(counts)
    return size, ints, any(has_array for _, _, has_array in members)


def _kind(entry: Any) -> str:
    return str(entry.tag).removeprefix("DW_TAG_")


def _value(entry: Any, name: str) -> Any:
    return value_of(described(entry, name), name)


def _type(entry: Any) -> Any:
    return described(entry, "type").get_DIE_from_attribute("DW_AT_type")
