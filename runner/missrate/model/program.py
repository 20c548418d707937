"""A built program and what it is given: all that a tool needs to run it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    executable: Path
    arguments: tuple[str, ...] = ()
    stdin: bytes = b""
    bits: int = 64
    static: bool = True
    output_limit: int = 1 << 16
    any_status: bool = False
    """Whether an exit status other than 0 still counts as success."""
    timeout: float = 600


@dataclass(frozen=True)
class Symbol:
    name: str
    low: int
    high: int
    chosen: bool = False


@dataclass(frozen=True)
class Layout:
    """Where a program's parts are, at the linker's addresses, and which of them count."""

    entry: int = 0
    low: int = 0
    high: int = 0
    data: tuple[Symbol, ...] = ()
    function_entries: tuple[int, ...] = ()
    chosen_areas: tuple[str, ...] = ()
    """Of AREAS. If these or any data are chosen, nothing else reaches the data cache."""


AREAS = ("heap", "stack", "shared libraries", "unnamed data")


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    function: str
    place: str
    """Its file and line, if known."""
