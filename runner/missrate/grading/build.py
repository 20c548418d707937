"""Builds a submission, the harness and the guard into one static program."""

import re
from dataclasses import dataclass
from pathlib import Path

from missrate.grading.assignment_file import is_source
from missrate.grading.task import Files, Task, fingerprint
from missrate.grading.workshop import Workshop
from missrate.host import files, resources
from missrate.host.resources import DATA, flags
from missrate.host.sandbox import Sandbox, put
from missrate.host.toolchain import build_own
from missrate.model.errors import InputError, TargetError, suggestion
from missrate.model.program import Layout, Symbol
from missrate.model.units import format_bytes
from missrate.targets.symbols import plain_name, regions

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
# gcc calls these for arithmetic that the processor lacks, such as __udivti3.
_COMPILER_HELPER = re.compile(r"__[a-z]+[sdt][ifc]\d|_GLOBAL_OFFSET_TABLE_")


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
    code = _machine_code(shop, task, entries)
    _check_exports(task, defined, called)
    _check_calls(task, called)

    link = ["gcc", "-static", *flags("FIXED_ADDRESS_LDFLAGS"), "-Wl,-e,missrate_entry"]
    if task.functions:
        # Any other name stays the submission's own, so it replaces nothing of the library's, and
        # a `main` left in for testing does no harm.
        kept = [*task.functions, "missrate_*_start", "missrate_*_end"]
        shop.step("objcopy", "-w", *(f"-G{name}" for name in kept), "submission.o")
        link += [f"-Wl,--wrap={name}" for name in task.functions]
    elif "_start" in defined:
        link += ["-nostdlib"]
    shop.step(*link, *(path.name for path in harness), "submission.o", "-lm", "-o", PROGRAM)
    linked = _symbols(shop, PROGRAM)
    address = {each.name: each.low for each in linked if each.letter.isupper()}
    layout, own_code = _layout(task, linked, address)
    table = address.get("missrate_secrets", 0)
    return Built(layout, own_code, bool(called), resources.digest([code]), table)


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
    return [*_guard(task), *sorted(resources.cached_folder("harnesses", [key], fill).iterdir())]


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
    return sorted(build_own("guards", steps).iterdir())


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


def _check_calls(task: Task, called: set[str]) -> None:
    if (allowed := task.rules.library_calls) is None:
        return
    # The C library's headers give some functions other names.
    names = {re.sub(r"^__isoc\d\d_|^__(?=assert)|(?<=assert)_fail$", "", name) for name in called}
    if others := sorted(n for n in names - set(allowed) if not _COMPILER_HELPER.fullmatch(n)):
        raise TargetError(
            f"The code uses {', '.join(others[:8])}. Of the library it may use "
            f"{', '.join(allowed) or 'nothing'}.",
            "rule-violation",
        )


def _layout(task: Task, entries: list[Entry], address: dict[str, int]) -> tuple[Layout, range]:
    own = [range(*(address[f"missrate_{p}_{end}"] for end in ("start", "end"))) for p in _PARTS]
    limit = min(task.limits.memory, LARGEST_IMAGE)
    if sum(map(len, own)) > limit:
        raise TargetError(f"The static data is over the limit of {format_bytes(limit)}.", "memory")

    named = [*task.only, *task.rules.buffers, *task.rules.read_only, *task.rules.secret]
    data = []
    for each in entries:
        if each.size and each.letter in "bBdDrRvV":
            name = plain_name(each.name)
            # A submission's own `A` must not pass for the harness's.
            if task.functions and name in (*named, FUNCTION_STACK):
                name += " (yours)" * any(each.low in part for part in own)
            data.append(Symbol(name, each.low, each.low + each.size))
    known = {each.name for each in data}
    for name in set(named) - known - {"heap", "stack"}:
        if not task.functions:
            raise TargetError(f"The program must have a global array {name}.", "rule-violation")
        raise InputError(f"The harness has no global or static {name}. {suggestion(name, known)}")

    only = [*task.only, *[FUNCTION_STACK] * ("stack" in task.only)]
    layout = Layout(
        entry=address["missrate_entry"],
        low=IMAGE_START,
        high=address["_end"],
        data=regions(data, only, [*named, FUNCTION_STACK]),
        function_entries=tuple(address[name] for name in task.functions),
        chosen_areas=tuple(name for name in task.only if name in ("heap", "stack")),
    )
    return layout, own[0]
