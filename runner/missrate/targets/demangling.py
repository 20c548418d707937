"""From a symbol's name to the one that C++ or Rust source gives it, and back."""

from collections.abc import Iterable

from missrate.host import process
from missrate.model.errors import InputError, ToolError
from missrate.model.names import meant_by, without_ending
from missrate.model.units import first_few

MOST_LISTED = 6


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


def symbols_named(typed: str, names: dict[str, str], option: str) -> list[str]:
    """`names` is from `demangled`. A constructor has several symbols for one name."""
    if typed in names:
        return [typed]
    meant = meant_by(typed, dict.fromkeys(names.values()))
    if len(meant) > 1:
        listed = first_few(sorted(meant, key=len), MOST_LISTED, "\n  ")
        raise InputError(f"{option} {typed} could be any of these. Name one:\n  {listed}")
    return [symbol for symbol, name in names.items() if name in meant]
