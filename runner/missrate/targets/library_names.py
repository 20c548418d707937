"""From the C library's symbols back to the names that a programmer wrote."""

import re
from collections.abc import Collection, Iterable

# The compiler calls these for arithmetic that the processor lacks, such as __udivti3.
COMPILER_HELPER = re.compile(r"__[a-z]+[sdtx][ifc]\d?|_GLOBAL_OFFSET_TABLE_")
# The headers turn scanf into __isoc99_scanf, and printf into __printf_chk when they fortify it.
_RENAMED = re.compile(r"(?:__isoc\d+|__xpg|__sysv|_IO)_(\w+)|__(\w+)_(?:chk|finite)")
_STREAMS = ("stdin", "stdout", "stderr")
# The compiler and the headers put the first in place of the others.
_STANDS_FOR = {
    "puts": "printf",
    "putchar": "printf puts",
    "putc": "putchar printf",
    "fputc": "fprintf fputs",
    "fputs": "fprintf",
    "fwrite": "fprintf fputs",
    "getc": "getchar",
    "_setjmp": "setjmp",
    "__getdelim": "getline",
    "__strdup": "strdup",
    "stdin": "getchar getc fgetc fgets fread fscanf getline",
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


def words_in(sources: Iterable[bytes]) -> set[str]:
    text = "\n".join(content.decode("latin-1") for content in sources)
    # Comments go. Strings stay, since inline assembly can name a function.
    code = re.sub(r'(?s)("(?:\\.|[^"\\\n])*"?)|/\*.*?(?:\*/|\Z)|//[^\n]*', r" \1", text)
    return {word.removeprefix("__builtin_") for word in re.findall(r"\w+", code)}


def plain(symbol: str) -> str:
    """Without what the headers added to it."""
    renamed = _RENAMED.fullmatch(symbol)
    return (renamed[1] or renamed[2]) if renamed else symbol


def written_as(symbol: str, words: Collection[str]) -> list[str]:
    """Those of the source's words that the symbol may come from, the likeliest first."""
    name = plain(symbol)
    replaced = _STANDS_FOR.get(name, "").split()
    itself = [word for word in (symbol, name) if word in words][:1]
    if itself and name not in _STREAMS:
        return itself
    return [word for word in replaced if word in words] + itself
