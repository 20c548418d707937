"""C++ and Rust names, which are long when whole, and the files that are not the user's."""

import re
from collections import Counter
from collections.abc import Iterable

_OPERATOR = r"operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?| [\w: ]+)"
_TOKEN = re.compile(rf"\(anonymous namespace\)::|{_OPERATOR}|->|\{{[^{{}}]*\}}|.", re.DOTALL)
_ENDING = re.compile(r"( \[clone [^\]]*\])+$|::h[0-9a-f]{16}$")
# As in c/tracer/tool/places.c.
_LIBRARY_FILE = re.compile(r"/usr/(local/)?(include|lib)/|/rustc/|.*/include/c\+\+/")


def is_library_file(path: str) -> bool:
    return _LIBRARY_FILE.match(path) is not None


def without_ending(name: str) -> str:
    """gcc's mark of a specialised copy, or Rust's hash."""
    return _ENDING.sub("", name)


def shortened(name: str) -> str:
    """Without its return type, parameters and template arguments: std::vector<>::push_back."""
    if name.startswith("(") and not name.startswith("(anonymous"):
        return name
    kept: list[str] = []
    depth = 0
    for token in _TOKEN.findall(re.sub(r"\[abi:\w+\]", "", without_ending(name))):
        # Rust's <Type as Trait>::method is known by its type.
        if token == "<" and not kept and not depth:
            return _of_rust_trait(without_ending(name))
        if token in ("<", "("):
            kept += ["<>"] if token == "<" and not depth else []
            depth += 1
        elif token in (">", ")"):
            depth = max(depth - 1, 0)
        elif not depth and not token.startswith("(anonymous"):
            kept.append(re.sub(r"\(.*\)", "", token) if token.startswith("{") else token)
    text = re.sub(r"( const| volatile| &&?)+(?=::|$)", "", "".join(kept))
    has_return_type = "<" in name and "(" in name and " for " not in text
    return re.sub(r"^(?:(?!operator)\S+ )+", "", text) if has_return_type else text


def _of_rust_trait(name: str) -> str:
    found = re.fullmatch(r"<([^<>]+?)(?:<.*>)?(?: as .*)?>(::[^<>]+)", name)
    return found[1] + found[2] if found else name


def shown_names(names: Iterable[str]) -> dict[str, str]:
    """Each is shortened, unless two would then look alike."""
    short = {name: shortened(name) for name in names}
    uses = Counter(short.values())
    return {name: each if uses[each] == 1 else name for name, each in short.items()}


def meant_by(typed: str, names: Iterable[str]) -> list[str]:
    """The names that it spells whole; if none does, as shortened; or else by their last parts."""
    wanted = without_ending(typed).replace(" ", "")
    short = {name: shortened(name).replace(" ", "") for name in names}
    bare = wanted.replace("<>", "")
    return (
        [name for name in short if without_ending(name).replace(" ", "") == wanted]
        or [name for name, each in short.items() if each == wanted]
        or [
            name
            for name, each in short.items()
            if f"::{each}".replace("<>", "").endswith(f"::{bare}")
        ]
    )


def split_names(text: str) -> list[str]:
    """At the commas that stand outside brackets."""
    names, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += {"<": 1, "(": 1, ">": -1, ")": -1}.get(token, 0)
        if token == "," and depth <= 0:
            names.append("")
        else:
            names[-1] += token
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))
