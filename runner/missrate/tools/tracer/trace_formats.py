"""Which format a trace file has. It is established from the file or asked for, never guessed."""

import re
import shlex
from dataclasses import dataclass
from itertools import takewhile

from missrate.model.errors import InputError
from missrate.model.record import Record


class Misfit(Record):
    """The first line that is not of a format, and how many were before it."""

    fitting: int
    line: int
    text: str


class Detection(Record):
    first: str
    """The start of the first line that is no remark."""
    misfits: dict[str, Misfit]
    lines: int
    cores: int


@dataclass(frozen=True)
class Format:
    example: str
    meaning: str
    has_sizes: bool = False


# c/trace/formats.c reads and writes them.
FORMATS = {
    "din": Format("0 7b032d58", "Dinero IV's label and a hexadecimal address"),
    "lackey": Format("L 7b032d58,4", "a kind, a hexadecimal address and a decimal size", True),
    "rw": Format("r 7b032d58", "r or w, and a hexadecimal address"),
    "cores": Format("0 r 7b032d58", "a core, r or w, and a hexadecimal address"),
    "branches": Format("0x40d7f9 1", "a branch's hexadecimal address, and whether it was taken"),
    "addresses": Format("7b032d58", "the hexadecimal address of a read"),
    "xdin": Format("r 7b032d58 4", "a kind, an address and a size, both hexadecimal", True),
    "gaps": Format(
        "l 0x7b032d58 6", "l or s, a hexadecimal address, and a count of instructions (not a size)"
    ),
    "pin": Format("0x40d7f9: R 0x7b032d58", "an instruction, R or W, and a hexadecimal address"),
}
# So many lines that all start with a label of Dinero's are no accident.
CONVINCING_LINES = 32
# Not `add` or `bad`, which are words too.
_NUMBER = re.compile(r"(?=.*\d)(0x)?[0-9a-f]+\.?", re.IGNORECASE)


def establish(name: str, head: str, found: Detection) -> str:
    """`found` says which formats can read `head`, the start of the file."""
    formats = _spelled_like(found)
    fitting = [format_ for format_ in formats if format_ not in found.misfits]
    if fitting == ["din", "branches"] and re.search(r"(?m)^\s*[345]\b", head):
        # `4 1` is a branch at address 4. Dinero has no use for a trace of addresses 0 and 1.
        return "branches"
    if fitting == ["lackey", "gaps"] and _has_aligned_sizes(head):
        return "lackey"
    if fitting == ["lackey", "xdin"] and not re.search(r"(?im)^\W*m|[\s,;]\d\d+\s*$", head):
        # Fetches of under 10 bytes are the same in both.
        return "lackey"
    if len(fitting) > 1:
        options = " or ".join(f"--trace {format_}" for format_ in fitting)
        meanings = "".join(f" In {one}, a line is {FORMATS[one].meaning}." for one in fitting)
        raise InputError(
            f"{name} fits more than one format. Say which with {options}."
            + (meanings if found.lines else "")
        )
    _refuse_a_list(name, head, fitting, found)
    if fitting == ["xdin"] and re.search(r"(?im)^\s*[rw]\s+\w+\s+(16|32|64)\s*$", head):
        raise InputError(
            f"{name} looks like xdin, whose sizes are hexadecimal, but a size of 16, 32 or 64 "
            "looks decimal. Write 16 bytes as 10; or, if they are hexadecimal, add --trace xdin."
        )
    if not fitting:
        raise _misfit(name, formats, found)
    return fitting[0]


def _spelled_like(found: Detection) -> list[str]:
    """`l 10 4` can be read as lackey's or as gaps, and `i 10 4` as lackey's or as xdin. Then the
    spelling tells: lackey writes `L 10,4`, and gaps are written `l 0x10 4`."""
    first = found.first
    if re.match(r"(?i)[lsmi]\s+\w+,", first):
        unlike = {"gaps", "xdin"}
    elif re.match(r"[LSMI]\W+(?!0[xX])\w", first):
        unlike = {"gaps", "xdin"} if "lackey" not in found.misfits else {"gaps"}
    elif re.match(r"[ls]\W+0x", first) and "gaps" not in found.misfits:
        unlike = {"lackey"}
    else:
        unlike = set()
    return [format_ for format_ in FORMATS if format_ not in unlike]


def _has_aligned_sizes(head: str) -> bool:
    """Whether every third field is a power of two that divides the address, as sizes are."""
    accesses = re.findall(r"(?im)^[ \t,]*[ls][ \t,;]+((?:0x)?[0-9a-f]+)[ \t,;]+([0-9]+)", head)
    return all(
        size in ("1", "2", "4", "8", "16", "32") and int(address, 16) % int(size) == 0
        for address, size in accesses
    )


def _refuse_a_list(name: str, head: str, fitting: list[str], found: Detection) -> None:
    """A textbook's `0, 4, 16, 132` would pass for din, which ignores the rest of a line."""
    if fitting not in ([], ["din"]) or (fitting and found.lines >= CONVINCING_LINES):
        return
    lines = [re.findall(r"[^\s,;]+", re.sub("(#|//).*", "", line)) for line in head.splitlines()]
    numbers = [len([*takewhile(_NUMBER.fullmatch, fields)]) for fields in lines if fields]
    if not all(numbers) or max(numbers, default=0) < 3:
        return
    # Some traces in din have a third column, with a size or the data.
    is_table = len(numbers) > 1 and max(numbers) == 3 and not re.search(r"\d, \d", head)
    if is_table and (fitting or found.misfits["din"].fitting > 1):
        return
    or_din = " If each line is one access in Dinero's format, add --trace din." if fitting else ""
    listed = "LIST" if name == "standard input" else f'"$(cat {shlex.quote(name)})"'
    raise InputError(
        f"{name} looks like a list of addresses, with several to a line. If they are decimal, as "
        f"in a textbook, use `profile step --addresses {listed}`. If they are hexadecimal, add "
        f"--trace addresses.{or_din}"
    )


def _misfit(name: str, formats: list[str], found: Detection) -> InputError:
    best = max(formats, key=lambda format_: found.misfits[format_].fitting)
    misfit = found.misfits[best]
    if misfit.fitting:
        return InputError(
            f"{name}, line {misfit.line}: `{misfit.text}` is not of the format {best}, as the "
            f"lines before it are. Its lines look like `{FORMATS[best].example}`."
        )
    examples = "; ".join(f"`{format_.example}` ({called})" for called, format_ in FORMATS.items())
    return InputError(
        f"{name} is not a Linux executable, a source file or a trace: line {misfit.line} is "
        f"`{misfit.text}`. A trace's lines look like {examples}; a remark starts with #."
    )
