"""From a symbol's name to the one that C++ or Rust source gives it."""

from collections.abc import Iterable

from missrate.host import process
from missrate.model.errors import ToolError
from missrate.model.names import without_ending


def demangled(symbols: Iterable[str]) -> dict[str, str]:
    """Any other language's names stay as they are."""
    found = {symbol: symbol for symbol in symbols}
    mangled = [name for name in found if name.startswith(("_Z", "_R")) and name.isprintable()]
    if mangled:
        text = "\n".join(mangled).encode()
        finished = process.run(
            process.Command(["c++filt", "--no-verbose"]), stdin=text, keep=1 << 28
        )
        if finished.status:
            raise ToolError(f"c++filt failed: {finished.errors}")
        found |= zip(mangled, map(without_ending, finished.text.splitlines()), strict=True)
    return found
