"""Builds a submitted predictor into a program, and holds it to its budget."""

from missrate.grading.building.workshop import Workshop
from missrate.grading.faults import violation
from missrate.grading.setting.file_names import is_pattern, is_source
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Task
from missrate.host.resources import flags
from missrate.host.sandbox import put
from missrate.host.toolchain import build_own
from missrate.model.errors import InputError
from missrate.model.units import format_bytes
from missrate.targets import own_parts
from missrate.targets.library_names import COMPILER_HELPER

PROGRAM = "contestant"
# Code could hold a table too.
MOST_CODE_BYTES = 32 << 10
_MOST_PADDING = 1024
_OURS = ("contestant", "small_library")


def build(shop: Workshop, task: Task, submitted: Files) -> int:
    """Returns its storage in bits."""
    if any(map(is_pattern, task.wanted)):
        raise InputError("A predictor is one .c file, so `files` must give its name.")
    (name,) = filter(is_source, task.wanted)
    header = {own_parts.HEADER: (own_parts.FOLDER / own_parts.HEADER).read_bytes()}
    (whole,) = shop.compile(submitted | header, task.wanted, task)
    product = "pruned.o"
    unpruned = own_parts.read_object(shop.read(whole))
    shop.step(*own_parts.pruning_step("predictor", unpruned, whole, product))
    contents = own_parts.read_object(shop.read(product))
    if fault := own_parts.fault_in(name, "predictor", contents, submitted[name]):
        raise violation(fault)

    gcc = ["gcc", "-c", *flags("COMMON_CFLAGS", "FIXED_ADDRESS_CFLAGS", "CONTESTANT_CFLAGS")]
    ours = build_own("guards", [[*gcc, f"{own_parts.FOLDER}/{stem}.c"] for stem in _OURS])
    offered = own_parts.read_object((ours / "small_library.o").read_bytes()).defined
    _check(name, contents, task.budget_bits)
    _check_calls(name, contents.called - offered, submitted[name])
    for path in (*ours.glob("*.o"), own_parts.FOLDER / "contestant.ld"):
        put(shop.folder, path.name, path)
    shop.step("objcopy", "-Gpredict", "-Gupdate", "-Gstart", product)
    most = contents.variable_bytes + _MOST_PADDING
    shop.step(
        *("gcc", *flags("FREESTANDING_LDFLAGS", "FIXED_ADDRESS_LDFLAGS"), "-s"),
        *(f"-Wl,--defsym=most_bytes={most}", "-T", "contestant.ld"),
        *(*(f"{stem}.o" for stem in _OURS), product, "-lgcc", "-o", PROGRAM),
    )
    return contents.bits


def _check(name: str, contents: own_parts.Contents, budget: int) -> None:
    if contents.bits > budget:
        constants = contents.bits - 8 * contents.variable_bytes
        share = f", {constants:,} of them in constants" if constants else ""
        raise violation(
            f"{name} holds {contents.bits:,} bits{share}, and the budget is {budget:,}. A byte "
            "counts as 8 bits whatever is in it; PACKED makes tables of smaller entries."
        )
    if contents.code_bytes > MOST_CODE_BYTES:
        raise violation(
            f"{name} has {contents.code_bytes:,} bytes of machine code, and the limit is "
            f"{format_bytes(MOST_CODE_BYTES)}."
        )


def _check_calls(name: str, lacking: set[str], source: bytes) -> None:
    for symbol in sorted(lacking):
        if not COMPILER_HELPER.fullmatch(symbol):
            call = own_parts.name_in_source(symbol, source)
            raise violation(
                f"{name} calls {call}. Of the C library, a graded predictor has only memset, "
                "memcpy, memmove, memcmp, assert and printf."
            )
