"""A target's input, and the answer that it must give."""

import hashlib
import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from missrate.model.errors import InputError, TargetError
from missrate.model.program import Symbol
from missrate.model.result import Value

LARGEST_INPUT = 64 << 20
SECRET_OFFSET, SECRET_BYTES = 64, 512
PER_CORE = "per-core"
_HEADER = struct.Struct("<8Q512s512s")


@dataclass(frozen=True)
class Job:
    stdin: bytes
    expected: bytes | None = None
    checked_against: str = ""
    as_file: Callable[[bytes], bytes] = bytes
    """Turns the target's answer into what --output holds."""
    operations: int = 0
    """For a kernel whose work is not measured in bytes."""
    message_parts: tuple[Symbol, ...] = ()
    """Arrays that the kernel keeps in its message, at offsets from the start."""

    @property
    def units(self) -> int:
        return self.operations or len(self.expected or b"")

    def check(self, answer: bytes) -> None:
        if self.expected is None or answer == self.expected:
            return
        pairs = enumerate(zip(answer, self.expected, strict=False))
        first = next((at for at, (got, due) in pairs if got != due), len(answer))
        raise TargetError(
            f"Wrong answer: the output differs from {self.checked_against} at byte {first}. "
            "Counts of a wrong computation are not reported.",
            "wrong-answer",
        )


@dataclass(frozen=True)
class KernelInput:
    """One value of each parameter, and what the user gave in place of seeded data."""

    parameters: dict[str, Value]
    key: str | None = None
    iv: str | None = None
    file: Path | None = None
    content: bytes | None = None
    impl: str = ""

    def number(self, name: str) -> int:
        return int(self.parameters[name])

    def seeded(self, purpose: str, length: int) -> bytes:
        return seeded_bytes(self.number("seed"), purpose, length)

    def message(self) -> bytes:
        if self.content is not None:
            return self.content
        return self.seeded("message", self.number("bytes"))

    def hex_or_seeded(self, option: str, length: int) -> bytes:
        text = self.key if option == "key" else self.iv
        if text is None:
            return self.seeded(option, length)
        return parse_hex(text, f"--{option}", [length])


class Recipe(NamedTuple):
    """What a kernel needs code for. All else about it is in profiles/kernels."""

    make_job: Callable[[KernelInput], Job]
    key_bits: Callable[[str], int] | None = None
    """If --key decides --bits."""
    hot_unit: Callable[[KernelInput], int] = lambda _: 1
    """The bytes in one unit of its `hot_data`."""
    for_threads: Callable[[bytes, int], bytes] | None = None
    """Shares a job's message out."""
    core_job: Callable[[bytes, int], Job] | None = None
    """For --part core, from a job and the implementation's lanes."""


def seeded_bytes(seed: int, purpose: str, length: int) -> bytes:
    """SHAKE is a standard, so this never changes with the version of Python."""
    return hashlib.shake_128(f"missrate {purpose} {seed}".encode()).digest(length)


def shares(length: int, unit: int, threads: int) -> list[range]:
    """Cuts a message into at most that many nearly equal parts, at multiples of the unit."""
    step = max(-(-length // (unit * threads)), 1) * unit
    return [range(at, min(at + step, length)) for at in range(0, max(length, 1), step)]


def parse_hex(text: str, what: str, lengths: Sequence[int]) -> bytes:
    digits = re.sub(r"0[xX]|[\s:]", "", text)
    wanted = " or ".join(str(2 * length) for length in lengths)
    if stray := re.search("[^0-9a-fA-F]", digits):
        raise InputError(f"{what} takes {wanted} hex digits, and {stray[0]!r} is not one.")
    if len(digits) not in [2 * length for length in lengths]:
        raise InputError(f"{what} takes {wanted} hex digits, not {len(digits)}.")
    return bytes.fromhex(digits)


def unpack_job(packed: bytes) -> tuple[list[int], bytes, bytes, bytes]:
    _, *options, secret, public_value = _HEADER.unpack_from(packed)
    return options, secret, public_value, packed[_HEADER.size :]


def with_workers(packed: bytes, workers: Value) -> bytes:
    """For c/harness/workers.c, to which 0 means one for each core."""
    (*options, _), secret, public_value, message = unpack_job(packed)
    count = 0 if workers == PER_CORE else int(workers)
    return pack_job([*options, count], secret, public_value, message)


def pack_job(options: Sequence[int], secret: bytes, public_value: bytes, message: bytes) -> bytes:
    """`struct job` of c/harness/kernel.h, followed by the message."""
    padded = [*options, *[0] * (7 - len(options))]
    return _HEADER.pack(len(message), *padded, secret, public_value) + message
