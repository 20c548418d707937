"""The page of `profile leaks`."""

from collections.abc import Mapping

from missrate.analysis import labels
from missrate.model.result import UNKNOWN, Leak, Measurement, Result
from missrate.model.units import plural
from missrate.report.document import (
    Block,
    Cell,
    Listing,
    Note,
    Page,
    Section,
    Sentences,
    Table,
    number,
)
from missrate.report.sections.method import method_section

KINDS = ("branch", "address")
_MEANINGS = {
    "branch": "A branch on the secret shows in the running time, the branch predictor and I1.",
    "address": "An address from the secret decides which cache lines are loaded, and a program "
    "that shares the cache can find out which.",
}
BLIND_SPOTS = (
    "Code that this one run did not reach, and builds with another compiler or other flags.",
    "Instructions whose time depends on their operands, such as division.",
    "Further leaks through values that depend on the secret only by way of a listed branch.",
    "Speculative execution, power, and anything else that is not a branch or an address.",
    "Copies of the secret made before it reached the marked memory, or kept in a register.",
    "Whether a dependence can be exploited: it also counts values that are meant to be public, "
    "such as a ciphertext, and addresses that stay within one cache line.",
)


def leaks_page(result: Result) -> Page:
    checked = result.measurements
    names = labels.varying(checked)
    verdicts = [
        [labels.label(each, names), "LEAKS" if each.leaks else "clean", *_tally(each)]
        for each in checked
    ]
    kinds = {leak.kind for each in checked for leak in each.leaks}
    sentences = [f"The secret: {' and '.join(checked[0].secret)}."]
    if checked[0].function:
        sentences.append(f"Only what happens under {checked[0].function} is listed.")
    sentences += [_MEANINGS[kind] for kind in KINDS if kind in kinds]
    sentences += [
        f"{labels.label(each, names)}: {each.missing}" for each in checked if each.missing
    ]
    if not kinds:
        sentences.append(
            "In this run, no branch and no address depended on it. That is no proof of safety."
        )
    table = Table(["", "Verdict", "Secret branches", "Secret addresses"], verdicts, "", (0, 1))
    sections = [
        Section("Does it leak?", [table, Sentences(sentences)], "simulated", in_terminal=True),
        *(
            Section(
                f"Where {labels.label(each, names)} leaks", _places(each, result.sources), "", True
            )
            for each in checked
            if each.leaks
        ),
        Section("What this check cannot see", [Sentences(BLIND_SPOTS)]),
        method_section(result),
    ]
    return Page(result.title, labels.in_common(checked), sections, result.notes)


def _tally(measurement: Measurement) -> list[str]:
    return [plural(sum(leak.kind == kind for leak in measurement.leaks), "line") for kind in KINDS]


def _places(measurement: Measurement, sources: Mapping[str, str]) -> list[Block]:
    rows = [
        [leak.kind, _place(leak), leak.function, number(leak.times)] for leak in measurement.leaks
    ]
    blocks: list[Block] = [Table(["Depends", "At", "In", "Times"], rows, "", (0, 1, 2))]
    for file in dict.fromkeys(leak.file for leak in measurement.leaks if leak.file in sources):
        cells: dict[int, list[Cell]] = {}
        for leak in measurement.leaks:
            if leak.file == file:
                row = cells.setdefault(leak.line, [Cell(""), Cell("")])
                row[KINDS.index(leak.kind)] = Cell(number(leak.times), heat=0.8)
        blocks.append(
            Listing(file, sources[file], ["Secret branch", "Secret address"], dict(cells))
        )
    return [*blocks, Note("Found by memcheck, with the secret marked as undefined.")]


def _place(leak: Leak) -> str:
    return "(no line: build with -g)" if leak.file == UNKNOWN else f"{leak.file}:{leak.line}"
