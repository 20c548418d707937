"""Builds a submission, the harness and the guard into one static program."""

from dataclasses import dataclass
from pathlib import Path

from missrate.grading.building import bare, inspection
from missrate.grading.building.workshop import Workshop
from missrate.grading.setting.build_keys import is_source
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Task, fingerprint
from missrate.host import files, resources
from missrate.host.resources import DATA, flags
from missrate.host.sandbox import Sandbox, put
from missrate.host.toolchain import build_own
from missrate.model.errors import InputError, TargetError, suggestion
from missrate.model.program import Layout, Symbol
from missrate.targets.symbols import plain_name, regions

PROGRAM = "program"
FUNCTION_STACK = "missrate_stack"
IMAGE_START = 0x400000
_FOR_THREADS = (
    # NASM's objects ask for an executable stack, which the guard would refuse to a thread.
    "-Wl,-z,noexecstack",
    # In a static program, the first pthread_exit would sort the whole library's unwinding table,
    # and that would be counted. So the linker sorts it, and the start-up code registers none.
    "-Wl,--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info",
)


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
    entries = inspection.symbols(shop, "submission.o")
    defined = {each.name for each in entries if each.letter in "TW"}
    called = {each.name for each in entries if each.letter in "Uwv"}
    inspection.check_static_data(task, entries)
    hint = inspection.check_sections(shop, task, objects) or inspection.huge_frame(shop.warnings)
    code = inspection.machine_code(shop, task, entries)
    inspection.check_exports(task, defined, called)

    link = ["gcc", "-static", *flags("FIXED_ADDRESS_LDFLAGS"), "-Wl,-e,missrate_entry"]
    if task.machine.cores:
        link += ["-fopenmp" if task.has_openmp else "-pthread", *_FOR_THREADS]
    if task.functions:
        # Any other name stays the submission's own, so it replaces nothing of the library's, and
        # a `main` left in for testing does no harm.
        kept = [*task.functions, "missrate_*_start", "missrate_*_end"]
        shop.step("objcopy", "-w", *(f"-G{name}" for name in kept), "submission.o")
        link += [f"-Wl,--wrap={name}" for name in task.functions]
    elif "_start" in defined:
        link += ["-nostdlib"]
    link += bare.link_words(shop, task, harness, called)
    try:
        shop.step(*link, *(path.name for path in harness), "submission.o", "-lm", "-o", PROGRAM)
    except TargetError as error:
        inspection.explain_undefined(shop, entries, str(error))
        raise
    calls_out = inspection.check_calls(shop, task, entries, harness)
    linked = inspection.symbols(shop, PROGRAM)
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
    gcc += ["-DFILES"] if task.uses_files else []
    steps = [
        [*nasm, f"{DATA}/asm/guard/entry.asm", "-o", "guard-entry.o"],
        [*gcc, f"{DATA}/c/guard/confine.c", "-o", "guard-confine.o"],
    ]
    if task.functions:
        names = f"-DFUNCTIONS={','.join(task.functions)}"
        if task.machine.cores:
            nasm.append("-DTHREADS")
        steps += [[*nasm, names, f"{DATA}/asm/guard/checked_call.asm", "-o", "guard-call.o"]]
    return sorted(build_own("guards", steps).glob("*.o"))


def _layout(
    task: Task, entries: list[inspection.Entry], address: dict[str, int]
) -> tuple[Layout, range]:
    own = [
        range(*(address[f"missrate_{p}_{end}"] for end in ("start", "end")))
        for p in inspection.PARTS
    ]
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
