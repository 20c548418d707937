"""The functions of a user's program that have local arrays, or pointers as parameters."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from missrate.host.remembered import for_one_command
from missrate.targets.data_types import UNREADABLE, Variables, open_variables
from missrate.targets.dwarf import code_of, name_of, value_of
from missrate.targets.parameters import Parameter, pointer_parameters
from missrate.targets.stack_frames import StackFrame, holds, stack_frame

MOST_FUNCTIONS = 300
# Reading the debugging information is slow, so a large program's last files are left out.
MOST_BYTES = 1 << 19
# DWARF's numbers for the versions of C and C++. Other languages have other rules for calls.
_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D, 0x2C, 0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B)
_BLOCKS = ("DW_TAG_subprogram", "DW_TAG_lexical_block")
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type")


@dataclass(frozen=True)
class Function:
    name: str
    entry: int
    frame: StackFrame
    parameters: Sequence[Parameter]
    inlined: Sequence[range]
    """The parts of its code that are other functions', where its parameters' names mean nothing."""

    def has_code_at(self, address: int) -> bool:
        return holds([part for part, _ in self.frame.pieces], address)


@for_one_command
def functions_of(executable: Path, smallest_array: int) -> list[Function]:
    """Addresses are the linker's. What cannot be read is left out, which is no error."""
    found: dict[int, Function] = {}
    with open_variables(executable) as variables, contextlib.suppress(*UNREADABLE):
        for unit in _units(variables):
            for entry in _with_code(unit.get_top_DIE(), is_local=False):
                with contextlib.suppress(*UNREADABLE):
                    if function := _read(variables, entry, smallest_array):
                        found.setdefault(function.entry, function)
    return sorted(found.values(), key=lambda function: not function.frame.arrays)[:MOST_FUNCTIONS]


def _units(variables: Variables) -> Iterator[Any]:
    room = MOST_BYTES
    for unit in variables.dwarf.iter_CUs():
        if unit.size <= room and value_of(unit.get_top_DIE(), "language") in _LANGUAGES:
            room -= unit.size
            yield unit


def _with_code(parent: Any, is_local: bool) -> Iterator[Any]:
    """A lambda's code is described within its function's."""
    for entry in parent.iter_children():
        has_code = "DW_AT_low_pc" in entry.attributes or "DW_AT_ranges" in entry.attributes
        if entry.tag == "DW_TAG_subprogram" and has_code:
            yield entry
        if entry.tag == "DW_TAG_namespace" and not re.fullmatch("std|__.*", name_of(entry)):
            yield from _with_code(entry, is_local)
        elif entry.tag in _BLOCKS or (is_local and entry.tag in _RECORDS):
            yield from _with_code(entry, is_local=True)


def _read(variables: Variables, entry: Any, smallest_array: int) -> Function | None:
    # The linker leaves a function that it drops at address 0.
    start = code_of(entry)[0].start
    if not (start and variables.is_users(entry)):
        return None
    name, frame = name_of(entry), stack_frame(variables, entry, smallest_array)
    parameters = [] if name == "main" else pointer_parameters(variables, entry)
    if not (frame.arrays or parameters):
        return None
    return Function(name, start, frame, parameters, list(_inlined(entry)))


def _inlined(scope: Any) -> Iterator[range]:
    for entry in scope.iter_children():
        if entry.tag == "DW_TAG_inlined_subroutine":
            yield from code_of(entry)
        elif entry.tag == "DW_TAG_lexical_block":
            yield from _inlined(entry)
