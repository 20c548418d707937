"""The rule `library_calls` in C++: from the library's symbols to what a student wrote."""

import re
from collections.abc import Mapping, Sequence

from missrate.model.names import meant_by, shortened

# The compiler calls these of its own accord, to clean up and to report a container's misuse.
_UNASKED = re.compile(
    r"_Unwind_Resume|__gxx_personality_v0|__dso_handle|__libc_single_threaded|operator delete.*"
    r"|__cxa_(atexit|guard_\w+|begin_catch|end_catch|rethrow|pure_virtual|throw_bad_\w+)"
    r"|std::(__throw_\w+|terminate|ios_base::Init::.*|ios_base_library_init)|(typeinfo|vtable) .*"
)
_CONTAINERS = "std::vector std::deque std::list std::map std::set std::unordered_map std::string"
# Each is allowed by any of these names, and reported as the first.
_PART_OF = {
    r"operator new.*": f"new {_CONTAINERS} std::unordered_set",
    r"__cxa_(throw|\w+_exception(_ptr)?)|std::(exception|\w+_error|out_of_range)::.*": "throw",
    r"std::(__cxx11::)?(basic_string<>|string)::.*|std::allocator<>::.*": "std::string",
    r"std::_Rb_tree_\w+": "std::map std::set",
    r"std::(__detail::_Prime_rehash.*|_Hash_bytes)": "std::unordered_map std::unordered_set",
    r"std::__detail::_List_node_base::.*": "std::list",
    r"std::(c(out|err|log|in)|endl<>|flush<>|__[io]stream_\w+<>|operator(<<|>>) ?<>"
    r"|([io]stream|basic_([io]stream|ios)<>|ctype<>)::.*)": "std::cout std::cin std::cerr",
}


def as_written(
    places: Mapping[str, str], names: Mapping[str, str], allowed: Sequence[str]
) -> dict[str, str]:
    """The symbols of `places` that are not allowed as C++, under the names to report them by."""
    found: dict[str, str] = {}
    for symbol, place in places.items():
        whole, short = names[symbol], shortened(names[symbol])
        parts = (each for pattern, each in _PART_OF.items() if re.fullmatch(pattern, short))
        meant = next(parts, short).split()
        is_named = whole != symbol and any(meant_by(each, [whole]) for each in allowed)
        if not (_UNASKED.fullmatch(short) or is_named or set(meant) & set(allowed)):
            found.setdefault(meant[0] if short not in meant else short, place)
    return found
