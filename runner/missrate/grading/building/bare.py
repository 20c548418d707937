"""Leaves the C library out of a program that has no use for it. See asm/guard/bare.asm."""

from collections.abc import Collection

from missrate.grading.building.harness import Harness
from missrate.grading.building.workshop import Workshop
from missrate.grading.setting.task import Task
from missrate.host.resources import DATA
from missrate.host.sandbox import put
from missrate.host.toolchain import build_own

OFFERED = {"missrate_read", "missrate_write"}
_OBJECT = "guard-bare.o"
# Sections that only the library's own start and end attend to.
_RUN_BY_LIBRARY = (b".init", b".fini", b".preinit", b".ctors", b".dtors", b".tdata", b".tbss")


def link_words(
    shop: Workshop, task: Task, harness: Harness, called: Collection[str], graded: Collection[str]
) -> list[str]:
    """Empty unless the harness uses an OFFERED function. `called` is what the submission uses."""
    defined, needed = harness.defined, harness.needed
    if not needed & OFFERED:
        return []
    is_enough = {*needed, *called} <= {*defined, *OFFERED, *graded}
    content = shop.read("submission.o")
    is_bare = is_enough and not (task.machine.cores or any(n in content for n in _RUN_BY_LIBRARY))
    start = ["-DSTART"] if is_bare else []
    step = ["nasm", "-f", "elf64", *start, f"{DATA}/asm/guard/bare.asm", "-o", _OBJECT]
    put(shop.folder, _OBJECT, build_own("guards", [step]) / _OBJECT)
    return [_OBJECT, "-nostdlib"] if is_bare else [_OBJECT]
