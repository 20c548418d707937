"""Looks into a submission's object file, and names what is wrong with it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS

from missrate.grading.building import library_rule, reachable
from missrate.grading.building.workshop import STACK_BYTES, Workshop
from missrate.grading.setting.task import Task
from missrate.model.errors import TargetError
from missrate.model.units import format_bytes
from missrate.targets.elf import open_elf
from missrate.targets.symbols import plain_name
from missrate.targets.user_build import is_nasm
from missrate.tools import objdump

LARGEST_CODE = 1 << 20
# Valgrind itself is loaded not far above.
LARGEST_IMAGE = 1 << 30
# Four rotations of rdi: what a program runs to speak to Valgrind.
REQUEST_MARKER = bytes.fromhex("48c1c70348c1c70d48c1c73d48c1c733")
# Naming the format spares nm loading every linker plug-in, which takes most of its time.
_NM = ("nm", "-P", "--target=elf64-x86-64")
PARTS = ("text", "data", "bss")
_USUAL_SECTIONS = (".text", ".data", ".bss")


@dataclass(frozen=True)
class Entry:
    """A row of nm. A capital letter marks a global."""

    name: str
    letter: str
    low: int
    size: int


def symbols(shop: Workshop, file: str) -> list[Entry]:
    row = r"(?m)^(\S+) (\w) (?:([0-9a-f]+) ?([0-9a-f]*))? *$"
    return [
        Entry(name, letter, int(low or "0", 16), int(size or "0", 16))
        for name, letter, low, size in re.findall(row, shop.tool(*_NM, file))
    ]


def machine_code(shop: Workshop, task: Task, entries: list[Entry]) -> bytes:
    if REQUEST_MARKER in shop.read("submission.o"):
        raise TargetError(
            "The code holds a Valgrind client request, which could stop the counting.", "forbidden"
        )
    sections = shop.tool("objdump", "-hw", "submission.o")
    # An indirect function's resolver runs as the program starts.
    if task.functions and (".init_array" in sections or any(e.letter == "i" for e in entries)):
        raise TargetError(
            f"The code has a constructor, which runs outside the call of {task.functions[0]}, "
            "where it would not be counted.",
            "forbidden",
        )
    if not re.search(r"\.text .*READONLY", sections):
        raise TargetError("The code is in a writable section, so it could change.", "forbidden")
    shop.tool("objcopy", "-O", "binary", "-j", ".text", "submission.o", "code.bin")
    if len(code := shop.read("code.bin")) > LARGEST_CODE:
        raise TargetError(
            f"The machine code is over the limit of {format_bytes(LARGEST_CODE)}.", "compile-error"
        )
    return code


def check_exports(task: Task, defined: set[str], called: set[str]) -> None:
    for name in set(task.functions) - defined:
        raise TargetError(
            f"There is no function {name}. In C it must not be static; NASM needs `global {name}`.",
            "compile-error",
        )
    if not task.functions and "_start" in defined and called and not task.harness:
        raise TargetError(
            f"A program with its own _start cannot call {min(called)}. Start at `main` instead.",
            "compile-error",
        )


def check_static_data(task: Task, entries: list[Entry]) -> None:
    """Before linking, which fails obscurely on gigabytes."""
    at = {each.name: each.low for each in entries}
    size = sum(at[f"missrate_{part}_end"] - at[f"missrate_{part}_start"] for part in PARTS)
    if size > (limit := min(task.limits.memory, LARGEST_IMAGE)):
        largest = max(entries, key=lambda each: each.size)
        blame = f" Most is in {plain_name(largest.name)}." if 2 * largest.size > size else ""
        raise TargetError(
            f"Static data takes {size:,} bytes, over the limit of {format_bytes(limit)}.{blame}",
            "memory",
        )


def check_sections(shop: Workshop, task: Task, objects: list[str]) -> str:
    """NASM takes a section whose name it does not know for read-only data. Returns a hint."""
    hint = ""
    for name in (name for name in objects if is_nasm(Path(name).with_suffix(""))):
        with open_elf(shop.folder / name) as elf:
            table: Any = elf.get_section_by_name(".symtab")
            for symbol in table.iter_symbols():
                if not isinstance(symbol["st_shndx"], int) or not symbol["st_shndx"]:
                    continue
                section = elf.get_section(symbol["st_shndx"])
                meant = f".{section.name.lower().strip('.:')}"
                is_entry = symbol.name in (task.functions or ("main", "_start"))
                if is_entry and not section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR:
                    case = ", in lower case" if meant == ".text" else ""
                    raise TargetError(
                        f"{symbol.name} is in section {section.name}, which is not for code. "
                        f"Write `section .text` above it{case}.",
                        "compile-error",
                    )
                if (
                    meant in _USUAL_SECTIONS
                    and meant != section.name
                    and not section["sh_flags"] & SH_FLAGS.SHF_WRITE
                ):
                    hint = f"Section {section.name} can only be read: write `section {meant}`."
    return hint


def huge_frame(warnings: str) -> str:
    found = re.search(r"(?m)^([^\s:]+:\d+):\d+: warning: the frame size of (\d+) bytes", warnings)
    if not found:
        return ""
    return (
        f"It probably ran out of stack, of which it has {format_bytes(STACK_BYTES)}: the local "
        f"variables of the function at {found[1]} take {int(found[2]):,} bytes."
    )


def _object_code(shop: Workshop, entries: list[Entry]) -> reachable.ObjectCode:
    listing = shop.tool(*objdump.arguments(range(LARGEST_CODE)), "-Mintel", "submission.o")
    return reachable.ObjectCode(
        objdump.parse(listing),
        objdump.parse_relocations(shop.tool("objdump", "-rw", "submission.o")),
        labels={each.name: each.low for each in entries if each.letter in "tTW"},
        outside={each.name for each in entries if each.letter in "Uwv"},
    )


def explain_undefined(shop: Workshop, entries: list[Entry], said: str) -> None:
    """Raises a plainer error than the linker's, if the submission uses a name that nothing has."""
    missing = re.findall(r"undefined reference to `(\w+)'", said)
    if not (
        names := [each.name for each in entries if each.letter == "U" and each.name in missing]
    ):
        return
    code, name = _object_code(shop, entries), names[0]
    place = reachable.outside_names(code, code.labels).get(name)
    is_inline = any(
        re.search(rf"inline\b[^;{{}}()]{{0,200}}\b{name}\s*\(", text.decode("latin-1"))
        for text in shop.sources.values()
    )
    advice = "Check its spelling, or define it."
    if is_inline:
        advice = "In C, `inline` alone makes no function to call. Write `static inline`."
    where = f" ({place})" if place else ""
    raise TargetError(f"{name} is used{where}, but never defined. {advice}", "compile-error")


def check_calls(shop: Workshop, task: Task, entries: list[Entry], harness: list[Path]) -> bool:
    """Returns whether the code can reach any code outside itself."""
    called = {each.name for each in entries if each.letter in "Uwv"}
    if task.rules.library_calls is None or not called:
        return bool(called)
    own = [path.name for path in harness if path.name.startswith("harness-")]
    theirs = [each for name in own for each in symbols(shop, name) if each.letter.isupper()]
    library = called - {each.name for each in theirs if each.letter != "U" and each.name != "main"}
    roots = task.functions or ["main", "_start", *(each.name for each in theirs)]
    places = reachable.outside_names(_object_code(shop, entries), roots)
    library_rule.check({n: p for n, p in places.items() if n in library}, task, shop.sources)
    data = {each.name for each in theirs if each.letter in "BDR"}
    return bool(set(places) - data)
