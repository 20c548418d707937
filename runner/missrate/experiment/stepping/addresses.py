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
class Access:
    address: int
    """In bytes."""
    writes: bool
    core: int | None


@dataclass(frozen=True)
class AddressList:
    accesses: list[Access]
    word: int
    is_hexadecimal: bool

    @property
    def cores(self) -> int:
        """0 if it names none."""
        return max((each.core + 1 for each in self.accesses if each.core is not None), default=0)

    @property
    def format(self) -> str:
        return "cores" if self.cores else "lackey"

    def trace_lines(self) -> list[str]:
        if self.cores:
            return [f"{a.core} {'w' if a.writes else 'r'} {a.address:x}" for a in self.accesses]
        return [f"{'S' if a.writes else 'L'} {a.address:x},{self.word}" for a in self.accesses]


def parse_addresses(text: str, word: int) -> AddressList:
    """Like 3,180,0x2b or r3,w180, or with cores 0:r3,1:w3."""
    accesses, at = [], 0
    while start := _NO_SEPARATOR.search(text, at):
        at = start.start()
        if not (found := _ACCESS.match(text, at)):
            raise InputError(
                f"--addresses: `{re.split('[,;]', text[at:])[0].strip()[:40]}` is not an address. "
                "Write 180 or 0xb4; w180 for a write; 1:w180 for a write by core 1."
            )
        accesses.append(_access(found, word))
        at = found.end()
    if not accesses:
        raise InputError("--addresses is empty. Give a list like 3,180,43.")
    if len(accesses) > MOST_STEPS:
        raise InputError(f"--addresses takes up to {MOST_STEPS:,}. Put more in a trace file.")
    if len({each.core is None for each in accesses}) > 1:
        raise InputError("--addresses: name a core for every access, like 0:r3,1:w3, or for none.")
    return AddressList(accesses, word, "0x" in text.lower())


def _access(found: re.Match[str], word: int) -> Access:
    written = found["address"].lower()
    address = int(written, _BASES.get(written[:2], 10)) * word
    if address >= 1 << 64:
        raise InputError(f"--addresses: {written} lies beyond the 64 bits of an address.")
    core = int(found["core"]) if found["core"] else None
    if core is not None and core >= MOST_CORES:
        raise InputError(f"--addresses: cores are numbered from 0 to {MOST_CORES - 1}, not {core}.")
    return Access(address, (found["kind"] or "r").lower().startswith("w"), core)
