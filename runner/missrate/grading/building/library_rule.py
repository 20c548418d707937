"""The rule `library_calls`, in the names that the student wrote."""

import re
from collections.abc import Mapping

from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Task
from missrate.model.errors import TargetError
from missrate.targets.compilers import is_clang

MOST_NAMED = 8
# gcc calls these for arithmetic that the processor lacks, such as __udivti3.
_COMPILER_HELPER = re.compile(r"__[a-z]+[sdt][ifc]\d|_GLOBAL_OFFSET_TABLE_")
_STREAMS = ("stdin", "stdout", "stderr")
# gcc's optimiser makes these of plain loops.
_MADE_OF_LOOPS = ("memcpy", "memmove", "memset", "strlen")
# gcc and the C library's headers put the first in place of the others.
_STANDS_FOR = {
    "puts": "printf",
    "putchar": "printf puts",
    "putc": "putchar printf",
    "fputc": "fprintf fputs",
    "fputs": "fprintf",
    "fwrite": "fprintf fputs",
    "getc": "getchar",
    "stdin": "getchar getc fgetc fgets fread fscanf",
    "stdout": "putchar printf putc fputc fputs fwrite fprintf fflush",
    "stderr": "fputc fputs fwrite fprintf",
    "strtol": "atoi atol",
    "strtoll": "atoll",
    "strtod": "atof",
    "bcmp": "memcmp",
    "calloc": "malloc",
    "strcpy": "sprintf strcat",
    "stpcpy": "strcpy strcat",
    "sincos": "sin cos",
    "sincosf": "sinf cosf",
    "__assert_fail": "assert",
    "__errno_location": "errno",
    "__ctype_b_loc": "isalnum isalpha isdigit islower isprint ispunct isspace isupper isxdigit",
    "__ctype_tolower_loc": "tolower",
    "__ctype_toupper_loc": "toupper",
}


def check(places: Mapping[str, str], task: Task, sources: Files, is_cpp: bool) -> None:
    """`places` has the library's symbols that the code can reach, each with its file and line."""
    allowed, written = task.rules.library_calls or [], _words(sources)
    # Even unoptimised, templates use them, and clang does to copy a struct.
    is_literal = "-O0" in task.cflags and not (is_cpp or is_clang(task.cc))
    made_by_gcc = () if is_literal else _MADE_OF_LOOPS
    used: dict[str, str] = {}
    for symbol, place in places.items():
        name = re.sub(r"^__isoc\d\d_", "", symbol)
        meant = [each for each in _STANDS_FOR.get(name, "").split() if each in written]
        is_implied = name not in written or name in _STREAMS
        if name in allowed or _COMPILER_HELPER.fullmatch(name):
            continue
        if is_implied and task.has_openmp and name.startswith(("GOMP_", "omp_get_")):
            continue
        if is_implied and (name in made_by_gcc or set(meant) & set(allowed)):
            continue
        used.setdefault(meant[0] if meant and is_implied else name, place)
    if used:
        listed = [f"{name} ({place})" if place else name for name, place in sorted(used.items())]
        raise TargetError(
            f"The code uses {', '.join(listed[:MOST_NAMED])}. Of the library it may use "
            f"{', '.join(allowed) or 'nothing'}.",
            "rule-violation",
        )


def _words(sources: Files) -> set[str]:
    text = "\n".join(content.decode("latin-1") for content in sources.values())
    # Comments go. Strings stay, since inline assembly can name a function.
    code = re.sub(r'(?s)("(?:\\.|[^"\\\n])*"?)|/\*.*?(?:\*/|\Z)|//[^\n]*', r" \1", text)
    return {word.removeprefix("__builtin_") for word in re.findall(r"\w+", code)}
