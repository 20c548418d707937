"""A list of addresses as an exercise gives it, and the same as a trace."""

import re
from dataclasses import dataclass

from missrate.model.errors import InputError
from missrate.model.multicore import MOST_CORES
from missrate.model.steps import MOST_STEPS

_NUMBER = r"0x[0-9a-f]{1,32}|0b[01]{1,128}|[0-9]{1,32}"
_ACCESS = re.compile(
    rf"(?:[pc]?(?P<core>[0-9]{{1,9}}):\s*(?=[rw0-9]))?(?:(?P<kind>read|write|r|w)\s*:?\s*)?"
    rf"(?P<address>{_NUMBER})(?=[\s,;]|$)",
    re.IGNORECASE | re.ASCII,
)
_NO_SEPARATOR = re.compile(r"[^\s,;]")
_BASES = {"0x": 16, "0b": 2}


@dataclass(frozen=True)
class AddressList:
    trace_lines: list[str]
    """In the format `cores` if it names cores, and otherwise in lackey's."""
    cores: int
    word: int
    is_hexadecimal: bool


def parse_addresses(text: str, word: int) -> AddressList:
    """Like 3,180,0x2b or r3,w180, or with cores 0:r3,1:w3."""
    lines, cores, at = [], set(), 0
    while start := _NO_SEPARATOR.search(text, at):
        at = start.start()
        if not (found := _ACCESS.match(text, at)):
            raise InputError(
                f"--addresses: `{re.split('[,;]', text[at:])[0].strip()[:40]}` is not an address. "
                "Write 180 or 0xb4; w180 for a write; 1:w180 for a write by core 1."
            )
        lines.append(_trace_line(found, word))
        cores.add(int(found["core"]) + 1 if found["core"] else 0)
        at = found.end()
    if not lines:
        raise InputError("--addresses is empty. Give a list like 3,180,43.")
    if len(lines) > MOST_STEPS:
        raise InputError(f"--addresses takes up to {MOST_STEPS:,}. Put more in a trace file.")
    if any(cores) and not all(cores):
        raise InputError("--addresses: name a core for every access, like 0:r3,1:w3, or for none.")
    return AddressList(lines, max(cores), word, "0x" in text.lower())


def _trace_line(found: re.Match[str], word: int) -> str:
    written = found["address"].lower()
    address = int(written, _BASES.get(written[:2], 10)) * word
    if address >= 1 << 64:
        raise InputError(f"--addresses: {written} lies beyond the 64 bits of an address.")
    writes = (found["kind"] or "r").lower().startswith("w")
    if not found["core"]:
        return f"{'S' if writes else 'L'} {address:x},{word}"
    if (core := int(found["core"])) >= MOST_CORES:
        raise InputError(f"--addresses: cores are numbered from 0 to {MOST_CORES - 1}, not {core}.")
    return f"{core} {'w' if writes else 'r'} {address:x}"
