"""`missrate.compare` and `profile compare`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from missrate.analysis import changes
from missrate.analysis.gates import parse_gate
from missrate.experiment import saved
from missrate.library.call import Call, from_python
from missrate.library.keywords import CompareKeywords
from missrate.library.report import Report
from missrate.library.values import Name
from missrate.model.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Unpack


def compare(
    before: Name | Report, after: Name | Report, **options: Unpack[CompareKeywords]
) -> Report:
    """Shows what changed between two reports, or two files that `load` reads.

    >>> missrate.compare(before, after, fail_above="D1mr=5%").result.comparison.verdicts
    >>> missrate.compare(before, after, fail_above="blur:misses=5%").markdown()
    """
    sides = before, after
    names = [(s.result.command or s.result.title) if isinstance(s, Report) else s for s in sides]
    with from_python("compare", CompareKeywords, names, options) as call:
        return carry_out(call, sides)


def carry_out(call: Call, sides: Sequence[object] = (None, None)) -> Report:
    """A side that is not a report is read from the file that the call names."""
    gates = [parse_gate(gate) for gate in call.options.get("fail_above", [])]
    named = [
        side if isinstance(side, Report) else Path(word)
        for side, word in zip(sides, call.words, strict=True)
    ]
    out = call.folder(inputs := [saved.file_of(side) for side in named if isinstance(side, Path)])
    before, after = (saved.load(side) if isinstance(side, Path) else side.result for side in named)
    for word, side in zip(call.words, (before, after), strict=True):
        if side.kind == "step":
            raise InputError(
                f"{word} is the result of `step`, whose windows do not compare. Measure both "
                "with `profile run`, or compare the two steps.csv."
            )
    result = changes.compare(before, after, (call.words[0], call.words[1]), gates)
    return call.finish(result, out, inputs)
