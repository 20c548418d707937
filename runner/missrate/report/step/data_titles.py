"""Calls a heap block by the pointer that its line of source assigns it to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from missrate.model.steps import Datum
from missrate.model.usage import SITE

LONGEST_LINE = 400
_ALLOCATOR = r"(?:\w*alloc\s*\(|new\b)"
_ASSIGNED = re.compile(rf"(?<![\w.>])(\w+)\s*=\s*(?:\([^()]*\)\s*)?{_ALLOCATOR}")


def titles(data: Sequence[Datum], sources: Mapping[str, str]) -> list[str]:
    most_blocks: dict[str, int] = {}
    for datum in data:
        most_blocks[datum.name] = max(datum.block, most_blocks.get(datum.name, 0))
    pointers = {name: _pointers(name, sources) for name, blocks in most_blocks.items() if blocks}

    def title(datum: Datum) -> str:
        if datum.block and len(pointers[datum.name]) >= most_blocks[datum.name]:
            return pointers[datum.name][datum.block - 1]
        is_one_of_several = datum.block and most_blocks[datum.name] > 1
        return f"{datum.name} #{datum.block}" if is_one_of_several else datum.name

    return [*map(title, data)]


def _pointers(name: str, sources: Mapping[str, str]) -> list[str]:
    """None unless each allocation of the line has its own, and all of them happen."""
    site = SITE.fullmatch(name)
    if not site or " from " in name:
        return []
    texts = [text for file, text in sources.items() if PurePath(file).name == site[1]]
    lines = re.split(r"\r\n?|\n", texts[0]) if len(texts) == 1 else []
    line = "".join(lines[int(site[2]) - 1 : int(site[2])])
    if len(line) > LONGEST_LINE:
        return []
    found = _ASSIGNED.findall(line)
    may_skip_one = len(found) > 1 and re.search(r"\bif\b|\?|&&|\|\|", line)
    return [] if may_skip_one or len(found) != len(re.findall(_ALLOCATOR, line)) else found
