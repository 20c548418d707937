"""The rule `library_calls`, in the names that the student wrote."""

import re
from collections.abc import Collection, Mapping

from missrate.grading.building import compiler_runtime, cpp_library
from missrate.grading.building.workshop import Workshop
from missrate.grading.faults import violation
from missrate.grading.setting.task import Task
from missrate.model.names import shortened
from missrate.targets import library_names
from missrate.targets.compilers import driver, is_clang

MOST_NAMED = 8
# The C library has these for the compiler: -fstack-protector, and thread-local variables in -fPIC.
_FOR_THE_COMPILER = ("__stack_chk_fail", "__tls_get_addr")
# gcc's optimiser makes these of plain loops.
_MADE_OF_LOOPS = re.compile(r"mem(cpy|move|set)|strlen")
# Even unoptimised, templates such as std::equal use these, and clang does to copy a struct.
_ON_BYTES = re.compile(r"w?mem(cpy|move|set|cmp|chr)|bcmp|strlen|wcslen")


def check(places: Mapping[str, str], task: Task, shop: Workshop, is_cpp: bool) -> None:
    """`places` has the library's symbols that the code can reach, each with its file and line."""
    allowed, words = task.rules.library_calls or [], library_names.words_in(shop.sources.values())
    compiler, demangled = driver(task.cc, is_cpp), shop.demangled(places) if is_cpp else {}
    used: dict[str, str] = {}
    for symbol, place in places.items():
        whole = demangled.get(symbol, symbol)
        name = library_names.plain(shortened(whole))
        if is_cpp and cpp_library.is_allowed(symbol, whole, allowed, words):
            continue
        feature = cpp_library.features(name) if is_cpp else []
        written = library_names.written_as(shortened(whole), words)
        if {name, *written} & set(allowed):
            continue
        if _is_made_by_compiler(name, written, task, is_cpp):
            continue
        if feature or not compiler_runtime.is_unasked(symbol, name, words, compiler):
            used.setdefault([*feature, *written, name][0], place)
    if used:
        listed = [f"{name} ({place})" if place else name for name, place in sorted(used.items())]
        raise violation(
            f"The code uses {', '.join(listed[:MOST_NAMED])}. Of the library it may use "
            f"{', '.join(allowed) or 'nothing'}."
        )


def _is_made_by_compiler(name: str, written: Collection[str], task: Task, is_cpp: bool) -> bool:
    """Whether the compiler called this function of the C library, like memset for a loop."""
    if library_names.COMPILER_HELPER.fullmatch(name) or name in _FOR_THE_COMPILER:
        return True
    if written:
        return False
    if task.has_openmp and name.startswith(("GOMP_", "omp_get_")):
        return True
    if is_cpp or is_clang(task.cc):
        return bool(_ON_BYTES.fullmatch(name))
    return "-O0" not in task.cflags and bool(_MADE_OF_LOOPS.fullmatch(name))
