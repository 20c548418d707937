"""The page of `profile leaks`."""

from collections.abc import Iterator, Mapping, Sequence

from missrate.analysis import labels, words
from missrate.analysis.weights import Finding
from missrate.model.result import UNKNOWN, Leak, Measurement, Result
from missrate.model.units import plural
from missrate.report.document import Block, Cell, Listing, Note, Page, Section, Sentences, Table
from missrate.report.sections import answer
from missrate.report.sections.method import method_section

KINDS = ("branch", "address")
_COLUMNS = ["Secret branch", "Secret address"]
_DECIDES = {"branch": "which way a branch goes", "address": "which address is used"}
_MEANINGS = {
    "branch": "That shows in the running time, in the branch predictor and in the cache for code.",
    "address": "Another program that shares the cache can find out which lines were loaded.",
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
    named = list(zip(labels.apart(checked), checked, strict=True))
    verdicts = [[name, "LEAKS" if run.leaks else "clean", *_tally(run)] for name, run in named]
    limits = [f"The secret: {' and '.join(checked[0].secret)}."]
    if checked[0].function:
        limits.append(f"Only what happens under {checked[0].function} is listed.")
    limits += [f"{name}: {run.missing}" for name, run in named if run.missing]
    table = Table(["", "Verdict", "Secret branches", "Secret addresses"], verdicts, "", (0, 1))
    sections = [
        answer.section([table], _findings(named), limits, "simulated"),
        *(
            Section(f"Where {name} leaks", _places(run, result.sources), in_terminal=True)
            for name, run in named
            if run.leaks
        ),
        Section("What this check cannot see", [Sentences(BLIND_SPOTS)]),
        method_section(result),
    ]
    return Page(result.title, words.in_common(checked), sections, result.notes)


def _findings(named: Sequence[tuple[str, Measurement]]) -> Iterator[Finding]:
    """A kind of leak weighs its share of all the times that the secret was used so."""
    whole = sum(leak.times for _, run in named for leak in run.leaks) or 1
    for kind in KINDS:
        found = [(name, leak) for name, run in named for leak in run.leaks if leak.kind == kind]
        if found:
            whose = list(dict.fromkeys(name for name, _ in found))
            _, worst = max(found, key=lambda pair: pair[1].times)
            where = worst.function if worst.file == UNKNOWN else _place(worst)
            yield Finding(
                f"In {words.listed(whose)}, the secret decides {_DECIDES[kind]}, most often at "
                f"{where}. {_MEANINGS[kind]}",
                sum(leak.times for _, leak in found) / whole,
            )
    if clean := [name for name, run in named if not run.leaks]:
        yield Finding(
            f"In this run of {words.listed(clean)}, no branch and no address depended on the "
            "secret. That is no proof of safety."
        )


def _tally(measurement: Measurement) -> list[str]:
    return [plural(sum(leak.kind == kind for leak in measurement.leaks), "line") for kind in KINDS]


def _places(measurement: Measurement, sources: Mapping[str, str]) -> list[Block]:
    rows = [
        [leak.kind, _place(leak), leak.function, f"{leak.times:,}"] for leak in measurement.leaks
    ]
    blocks: list[Block] = [Table(["Depends", "At", "In", "Times"], rows, "", (0, 1, 2))]
    listed: dict[str, dict[int, list[Cell]]] = {}
    for leak in measurement.leaks:
        row = listed.setdefault(leak.file, {}).setdefault(leak.line, [Cell(""), Cell("")])
        row[KINDS.index(leak.kind)] = Cell(f"{leak.times:,}", heat=0.8)
    for file, cells in listed.items():
        if file in sources:
            blocks.append(Listing(file, sources[file], _COLUMNS, dict(cells)))
    return [*blocks, Note("Found by memcheck, with the secret marked as undefined.")]


def _place(leak: Leak) -> str:
    return "(no line: build with -g)" if leak.file == UNKNOWN else f"{leak.file}:{leak.line}"
