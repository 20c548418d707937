"""Gives each local array a name that nothing else in the report has."""

import re
from collections import Counter
from collections.abc import Sequence

from missrate.model.program import AREAS, Layout
from missrate.targets.stack_frames import Local


def local_names(arrays: Sequence[Local], layout: Layout) -> list[str]:
    """`a`, or else `main::a`, or with its line `main:12::a`. Inlined copies share a name."""
    declared = {_names(array) for array in arrays}
    users = Counter(name for names in declared for name in names)
    users.update([*AREAS, "instructions", *(symbol.name for symbol in layout.data)])
    return [next((n for n in names if users[n] == 1), names[-1]) for names in map(_names, arrays)]


def _names(array: Local) -> tuple[str, str, str]:
    # The simulator's arguments can hold no comma or equals sign, as templates and operators have.
    name, function = (re.sub(r"[<,=].*", "", text) for text in (array.name, array.function))
    return name, f"{function}::{name}", f"{function}:{array.line}::{name}"
