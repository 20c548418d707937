"""Builds a submission, the harness and the guard into one static program."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS

from missrate.grading import library_rule, reachable
from missrate.grading.assignment_file import is_source
from missrate.grading.task import Files, Task, fingerprint
from missrate.grading.workshop import STACK_BYTES, Workshop
from missrate.host import files, resources
from missrate.host.resources import DATA, flags
from missrate.host.sandbox import Sandbox, put
from missrate.host.toolchain import build_own
from missrate.model.errors import InputError, TargetError, suggestion
from missrate.model.program import Layout, Symbol
from missrate.model.units import format_bytes
from missrate.targets.elf import open_elf
from missrate.targets.symbols import plain_name, regions
from missrate.targets.user_build import is_nasm
from missrate.tools import objdump

PROGRAM = "program"
FUNCTION_STACK = "missrate_stack"
LARGEST_CODE = 1 << 20
IMAGE_START = 0x400000
# Valgrind itself is loaded not far above.
LARGEST_IMAGE = 1 << 30
# Four rotations of rdi: what a program runs to speak to Valgrind.
REQUEST_MARKER = bytes.fromhex("48c1c70348c1c70d48c1c73d48c1c733")
# Naming the format spares nm loading every linker plug-in, which takes most of its time.
_NM = ("nm", "-P", "--target=elf64-x86-64")
_PARTS = ("text", "data", "bss")
_USUAL_SECTIONS = (".text", ".data", ".bss")


@dataclass(frozen=True)
class Entry:
    """A row of nm. A capital letter marks a global."""

    name: str
    letter: str
    low: int
    size: int


@dataclass(frozen=True)
class Built:
    layout: Layout
    own_code: range
    calls_out: bool
    code_digest: str
    secrets_table: int
    crash_hint: str
    """A mistake that builds, and would explain a crash."""


def build(shop: Workshop, task: Task, submitted: Files) -> Built:
    harness = harness_objects(task, shop.sandbox)
    headers = {name: text for name, text in task.harness.items() if not is_source(name)}
    objects = shop.compile(submitted | headers, task.wanted, task)
    # Only now, with the compiler done, does anything else enter the folder.
    for path in (*harness, DATA / "c/guard/submission.ld"):
        put(shop.folder, path.name, path)
    shop.step("ld", "-r", "-T", "submission.ld", *objects, "-o", "submission.o")
    entries = _symbols(shop, "submission.o")
    defined = {each.name for each in entries if each.letter in "TW"}
    called = {each.name for each in entries if each.letter in "Uwv"}
    _check_static_data(task, entries)
    hint = _check_sections(shop, task, objects) or _huge_frame(shop.warnings)
    code = _machine_code(shop, task, entries)
    _check_exports(task, defined, called)

    link = ["gcc", "-static", *flags("FIXED_ADDRESS_LDFLAGS"), "-Wl,-e,missrate_entry"]
    if task.functions:
        # Any other name stays the submission's own, so it replaces nothing of the library's, and
        # a `main` left in for testing does no harm.
        kept = [*task.functions, "missrate_*_start", "missrate_*_end"]
        shop.step("objcopy", "-w", *(f"-G{name}" for name in kept), "submission.o")
        link += [f"-Wl,--wrap={name}" for name in task.functions]
    elif "_start" in defined:
        link += ["-nostdlib"]
    try:
        shop.step(*link, *(path.name for path in harness), "submission.o", "-lm", "-o", PROGRAM)
    except TargetError as error:
        _explain_undefined(shop, entries, str(error))
        raise
    calls_out = _check_calls(shop, task, entries, harness)
    linked = _symbols(shop, PROGRAM)
    address = {each.name: each.low for each in linked if each.letter.isupper()}
    layout, own_code = _layout(task, linked, address)
    table = address.get("missrate_secrets", 0)
    return Built(layout, own_code, calls_out, resources.digest([code]), table, hint)


def harness_objects(task: Task, sandbox: Sandbox) -> list[Path]:
    def fill(folder: Path) -> None:
        with files.scratch_folder() as scratch:
            shop = Workshop(sandbox, scratch)
            try:
                for name in shop.compile(task.harness, list(task.harness), task):
                    (folder / f"harness-{name}").write_bytes(shop.read(name))
            except TargetError as error:
                raise InputError(f"The assignment's harness does not build:\n{error}") from error

    key = repr([task.harness, task.cflags, task.nasmflags, fingerprint()])
    return [*_guard(task), *sorted(resources.cached_folder("harnesses", [key], fill).glob("*.o"))]


def _guard(task: Task) -> list[Path]:
    nasm = ["nasm", "-f", "elf64"]
    gcc = ["gcc", "-c", "-O2", *flags("COMMON_CFLAGS", "FIXED_ADDRESS_CFLAGS"), "-g0"]
    steps = [
        [*nasm, f"{DATA}/asm/guard/entry.asm", "-o", "guard-entry.o"],
        [*gcc, f"{DATA}/c/guard/confine.c", "-o", "guard-confine.o"],
    ]
    if task.functions:
        names = f"-DFUNCTIONS={','.join(task.functions)}"
        steps += [[*nasm, names, f"{DATA}/asm/guard/checked_call.asm", "-o", "guard-call.o"]]
    return sorted(build_own("guards", steps).glob("*.o"))


def _symbols(shop: Workshop, file: str) -> list[Entry]:
    row = r"(?m)^(\S+) (\w) (?:([0-9a-f]+) ?([0-9a-f]*))? *$"
    return [
        Entry(name, letter, int(low or "0", 16), int(size or "0", 16))
        for name, letter, low, size in re.findall(row, shop.tool(*_NM, file))
    ]


def _machine_code(shop: Workshop, task: Task, entries: list[Entry]) -> bytes:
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


def _check_exports(task: Task, defined: set[str], called: set[str]) -> None:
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


def _check_static_data(task: Task, entries: list[Entry]) -> None:
    """Before linking, which fails obscurely on gigabytes."""
    at = {each.name: each.low for each in entries}
    size = sum(at[f"missrate_{part}_end"] - at[f"missrate_{part}_start"] for part in _PARTS)
    if size > (limit := min(task.limits.memory, LARGEST_IMAGE)):
        largest = max(entries, key=lambda each: each.size)
        blame = f" Most is in {plain_name(largest.name)}." if 2 * largest.size > size else ""
        raise TargetError(
            f"Static data takes {size:,} bytes, over the limit of {format_bytes(limit)}.{blame}",
            "memory",
        )


def _check_sections(shop: Workshop, task: Task, objects: list[str]) -> str:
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


def _huge_frame(warnings: str) -> str:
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


def _explain_undefined(shop: Workshop, entries: list[Entry], said: str) -> None:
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


def _check_calls(shop: Workshop, task: Task, entries: list[Entry], harness: list[Path]) -> bool:
    """Returns whether the code can reach anything outside itself."""
    called = {each.name for each in entries if each.letter in "Uwv"}
    if (allowed := task.rules.library_calls) is None or not called:
        return bool(called)
    own = [path.name for path in harness if path.name.startswith("harness-")]
    theirs = [each for name in own for each in _symbols(shop, name) if each.letter.isupper()]
    library = called - {each.name for each in theirs if each.letter != "U"}
    roots = task.functions or ["main", "_start", *(each.name for each in theirs)]
    places = reachable.outside_names(_object_code(shop, entries), roots)
    library_rule.check({n: p for n, p in places.items() if n in library}, allowed, shop.sources)
    return bool(places)


def _layout(task: Task, entries: list[Entry], address: dict[str, int]) -> tuple[Layout, range]:
    own = [range(*(address[f"missrate_{p}_{end}"] for end in ("start", "end"))) for p in _PARTS]
    named = [*task.only, *task.rules.buffers, *task.rules.read_only, *task.rules.secret]
    data = []
    for each in entries:
        if each.size and each.letter in "bBdDrRvV":
            name = plain_name(each.name)
            # A submission's own `A` must not pass for the harness's.
            is_own = any(each.low in part for part in own)
            if task.functions and is_own and name in (*named, FUNCTION_STACK):
                name += " (yours)"
            data.append(Symbol(name, each.low, each.low + each.size))
    known = {each.name for each in data}
    for name in set(named) - known - {"heap", "stack"}:
        if not task.functions:
            raise TargetError(f"The program must have a global array {name}.", "rule-violation")
        raise InputError(f"The harness has no global or static {name}. {suggestion(name, known)}")

    only = [*task.only, FUNCTION_STACK] if "stack" in task.only else list(task.only)
    layout = Layout(
        entry=address["missrate_entry"],
        low=IMAGE_START,
        high=address["_end"],
        data=regions(data, only, [*named, FUNCTION_STACK]),
        function_entries=tuple(address[name] for name in task.functions),
        chosen_areas=tuple(name for name in task.only if name in ("heap", "stack")),
    )
    return layout, own[0]
