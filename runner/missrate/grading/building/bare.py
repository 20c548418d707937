"""Leaves the C library out of a program that has no use for it. See asm/guard/bare.asm."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from missrate.grading.building.workshop import Workshop
from missrate.grading.setting.task import Task
from missrate.host.remembered import for_one_command
from missrate.host.resources import DATA
from missrate.host.sandbox import put
from missrate.host.toolchain import build_own
from missrate.targets.elf import open_elf

OFFERED = {"missrate_read", "missrate_write"}
_OBJECT = "guard-bare.o"
# Sections that only the library's own start and end attend to.
_RUN_BY_LIBRARY = (b".init", b".fini", b".preinit", b".ctors", b".dtors", b".tdata", b".tbss")


def link_words(
    shop: Workshop, task: Task, harness: Sequence[Path], called: Collection[str]
) -> list[str]:
    """Nothing, unless the harness asks for what is offered. The submission needs `called`."""
    own = tuple(path for path in harness if path.name.startswith("harness-"))
    defined, needed = _names(own)
    if not needed & OFFERED:
        return []
    is_enough = {*needed, *called} <= {*defined, *OFFERED, *task.functions}
    content = shop.read("submission.o")
    is_bare = is_enough and not (task.machine.cores or any(n in content for n in _RUN_BY_LIBRARY))
    start = ["-DSTART"] if is_bare else []
    step = ["nasm", "-f", "elf64", *start, f"{DATA}/asm/guard/bare.asm", "-o", _OBJECT]
    put(shop.folder, _OBJECT, build_own("guards", [step]) / _OBJECT)
    return [_OBJECT, "-nostdlib"] if is_bare else [_OBJECT]


@for_one_command
def _names(objects: tuple[Path, ...]) -> tuple[set[str], set[str]]:
    """Those that the objects define, and those that they need."""
    defined: set[str] = set()
    needed: set[str] = set()
    for path in objects:
        with open_elf(path) as elf:
            table: Any = elf.get_section_by_name(".symtab")
            for symbol in table.iter_symbols() if table else ():
                if symbol["st_info"]["bind"] != "STB_LOCAL":
                    (needed if symbol["st_shndx"] == "SHN_UNDEF" else defined).add(symbol.name)
    return defined, needed
