"""Which source files a program was built from, by its debugging information."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from missrate.targets.data_types import UNREADABLE
from missrate.targets.dwarf import value_of
from missrate.targets.elf import open_elf


def files_named(executable: Path, names: Collection[str]) -> list[str]:
    """The whole paths of those that have one of these names, such as util.c."""
    with contextlib.suppress(*UNREADABLE), open_elf(executable) as elf:
        if names and elf.has_dwarf_info():
            dwarf = elf.get_dwarf_info()
            paths = (path for unit in dwarf.iter_CUs() for path in _files_of(dwarf, unit))
            return sorted({str(path) for path in paths if path.name in names})
    return []


def _files_of(dwarf: Any, unit: Any) -> Iterator[Path]:
    if not (lines := dwarf.line_program_for_CU(unit)):
        return
    built_in = value_of(unit.get_top_DIE(), "comp_dir") or b""
    # Before DWARF 5, folders are numbered from 1.
    folders = [*([b""] if lines.header.version < 5 else []), *lines.header.include_directory]
    for file in lines.header.file_entry:
        yield Path(*map(os.fsdecode, (built_in, folders[file.dir_index], file.name)))
