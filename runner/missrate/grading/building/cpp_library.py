"""The rule `library_calls` in C++: from the library's symbols to what a student wrote."""

import re
from collections.abc import Collection

from missrate.model.names import meant_by, shortened

# The compiler calls these of its own accord too, but compiler_runtime.py cannot tell: the first
# have public names, and the rest are not in the compiler's libraries.
_UNASKED = re.compile(
    r"operator delete.*|std::(terminate|allocator<>::.*|ios_base::Init::.*|ios_base_library_init)"
    r"|(typeinfo|vtable) .*|__(cxa_atexit|dso_handle|libc_single_threaded|pthread_key_create)"
)
_CONTAINERS = "std::vector std::deque std::list std::map std::set std::unordered_map std::string"
# Each is allowed by any of these names, and reported as the first.
_PART_OF = {
    r"operator new.*": f"new {_CONTAINERS} std::unordered_set",
    r"__cxa_(throw|\w+_exception(_ptr)?)|std::(exception|\w+_error|out_of_range)::.*": "throw",
    r"std::(__cxx11::)?(basic_string<>|string)::.*": "std::string",
    r"std::_Rb_tree_\w+": "std::map std::set",
    r"std::(__detail::_Prime_rehash.*|_Hash_bytes)": "std::unordered_map std::unordered_set",
    r"std::__detail::_List_node_base::.*": "std::list",
    r"std::(c(out|err|log|in)|endl<>|flush<>|__[io]stream_\w+<>|operator(<<|>>) ?<>"
    r"|([io]stream|basic_([io]stream|ios)<>|ctype<>)::.*)": "std::cout std::cin std::cerr",
}


def features(name: str) -> list[str]:
    """What a student writes to get this function of the library, if we know it."""
    found = (names for pattern, names in _PART_OF.items() if re.fullmatch(pattern, name))
    return next(found, "").split()


def is_allowed(symbol: str, whole: str, allowed: Collection[str], words: Collection[str]) -> bool:
    """`whole` is the demangled symbol, and `words` are those of the student's source."""
    name = shortened(whole)
    is_named = whole != symbol and any(meant_by(typed, [whole]) for typed in allowed)
    # std::optional, for one, has a `throw` in its header.
    is_librarys_throw = features(name) == ["throw"] and "throw" not in words
    is_part_of_allowed = any(feature in allowed for feature in features(name))
    return bool(_UNASKED.fullmatch(name)) or is_named or is_librarys_throw or is_part_of_allowed
