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
