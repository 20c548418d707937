"""What the runner needs to know about an executable."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from missrate.model.errors import InputError

_OTHER_LANGUAGES = (".h", ".cpp", ".cc", ".s", ".py", ".sh", ".rs", ".go", ".java")


@dataclass(frozen=True)
class Executable:
    bits: int
    static: bool
    entry: int


@contextlib.contextmanager
def open_elf(path: Path) -> Iterator[ELFFile]:
    try:
        with path.open("rb") as file:
            yield ELFFile(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ELFError as error:
        raise InputError(
            f"{path} is not a Linux executable, a .c file or a .asm file. "
            "For a script, profile the compiled program that it starts."
        ) from error


def inspect(path: Path) -> Executable:
    with open_elf(path) as elf:
        if elf["e_machine"] not in ("EM_X86_64", "EM_386"):
            raise InputError(f"{path} is built for {elf.get_machine_arch()}, not for x86.")
        if elf["e_type"] not in ("ET_EXEC", "ET_DYN") or not elf["e_entry"]:
            raise InputError(f"{path} is an object file or a library. Link it into a program.")
        static = not any(elf.iter_segments("PT_INTERP"))
        return Executable(elf.elfclass, static, elf["e_entry"])


def looks_like_program(path: Path, is_said_to_be_trace: bool) -> bool:
    """Or like a script or a source in another language, which are no traces either."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    is_code = start.startswith(b"#!") or path.suffix.lower() in _OTHER_LANGUAGES
    return start == b"\x7fELF" or (is_code and not is_said_to_be_trace)
