"""Tells the calls that a compiler makes of its own accord from those that the student made.

g++ 14 began to call `__cxa_call_terminate`, and its successors will call names that nobody knows
yet. But C and C++ reserve such names, a compiler has to bring the code for them in its own
libraries, and they do not stand in the student's source. A name with all three marks is the
compiler's. So a call of the C library is never excused, however it is spelt."""

import re
from collections.abc import Collection
from pathlib import Path

from missrate.host import process
from missrate.host.remembered import for_one_command

_LIBRARIES = ("libgcc.a", "libgcc_eh.a", "libstdc++.a")
_RESERVED = re.compile(r"_[A-Z_]")
# An archive starts with a header, whose last number is the size of the index that follows it.
_HEADER_BYTES = 68
_INDEX_SIZE = slice(56, 66)


def is_unasked(symbol: str, name: str, words: Collection[str], compiler: str) -> bool:
    """`name` is the symbol as C++ writes it, and all its parts must be reserved. The
    `random_device` in `std::random_device::_M_init` is not, so the student chose to use that."""
    parts = name.removeprefix("std::").replace("<>", "").split("::")
    is_reserved = all(_RESERVED.match(part) for part in parts)
    is_written = symbol in words or parts[-1] in words
    return is_reserved and not is_written and symbol in _own_symbols(compiler)


@for_one_command
def _own_symbols(compiler: str) -> set[str]:
    found: set[str] = set()
    for library in _LIBRARIES:
        said = process.run(process.Command([compiler, f"-print-file-name={library}"])).text
        # It repeats the bare name of a library that it lacks.
        if (path := Path(said.strip())).is_absolute():
            found.update(_index_of(path))
    return found


def _index_of(archive: Path) -> list[str]:
    """The index has the number of symbols, an offset for each, and then their names."""
    with archive.open("rb") as file:
        index = file.read(int(file.read(_HEADER_BYTES)[_INDEX_SIZE]))
    count = int.from_bytes(index[:4], "big")
    return index[4 * (1 + count) :].decode("latin-1").split("\0")[:count]
