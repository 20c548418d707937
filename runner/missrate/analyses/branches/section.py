"""The sections of `--explain` about branches."""

from collections.abc import Sequence

from missrate.analyses.branches import findings as said
from missrate.analysis import labels
from missrate.analysis.rates import Rate
from missrate.analysis.speeds import some
from missrate.model.branches import Branch, Branches
from missrate.model.result import UNKNOWN, Measurement
from missrate.model.units import plural
from missrate.report.document import (
    Block,
    Cell,
    Code,
    Details,
    Note,
    Section,
    Sentences,
    Strip,
    Table,
    number,
    share,
)

SHORT_STRIP = 20
MOST_IN_FULL = 4
_COLUMNS = ["Branch", "Executions", "Mispredicts", "Taken", "Outcomes", "Cause"]
_KEY = "t: taken; n: not taken; a, b, c: a jump's targets. Capitals were mispredicted."


def sections(measurement: Measurement, charts: bool = True) -> list[Section]:
    found = measurement.branches
    if not (found and found.costliest):
        return []
    notable = said.notable(measurement)
    summary: list[Block] = []
    if notable:
        sentences = [f"{said.place(b)}: {said.about(b, measurement)}" for b in notable]
        summary = [
            _table(notable, measurement),
            Sentences(sentences + said.advice(notable, measurement)),
        ]
    in_full = [_in_full(branch, measurement) for branch in found.costliest]
    shown = MOST_IN_FULL if notable else 0
    listed = Rate(sum(b.mispredicts for b in found.costliest), said.all_mispredicts(measurement))
    blocks: list[Block] = [
        _table(found.costliest, measurement),
        Note(f"These have {listed} of the mispredicts. {_method(found, measurement)}"),
        *in_full[:shown],
    ]
    if in_full[shown:]:
        blocks.append(Details("The others in full" if shown else "Each in full", in_full[shown:]))
    return [
        Section("Why branches mispredict", summary, "simulated", in_terminal=True),
        Section("The costliest branches", blocks, "simulated"),
    ]


def of_several(measurements: Sequence[Measurement]) -> Section:
    """If any run has a branch that stands out, every run has its row, so that they compare."""
    if not any(map(said.notable, measurements)):
        return Section("", [])
    names, rows, without = labels.varying(measurements), [], []
    for run in measurements:
        if run.branches and run.branches.costliest:
            rows.append([labels.label(run, names), *_row(run.branches.costliest[0], run)])
        else:
            without.append(labels.label(run, names))
    blocks: list[Block] = [Table(["", *_COLUMNS], rows, _KEY, (0, 1, 5, 6))]
    if without:
        blocks.append(Sentences([f"No mispredicted branch is recorded for {some(without)}."]))
    return Section("The costliest branch of each", blocks, "simulated", in_terminal=True)


def _table(branches: Sequence[Branch], measurement: Measurement) -> Table:
    return Table(_COLUMNS, [_row(branch, measurement) for branch in branches], _KEY, (0, 4, 5))


def _row(branch: Branch, measurement: Measurement) -> list[Cell | str]:
    first_wrong = next((at for at, letter in enumerate(branch.strip) if letter.isupper()), 0)
    start = max(0, min(first_wrong - 1, len(branch.strip) - SHORT_STRIP))
    return [
        Cell(said.place(branch), run=labels.in_full(measurement)),
        number(branch.executions),
        share(branch.mispredicts, said.all_mispredicts(measurement)),
        "indirect" if branch.taken is None else str(Rate(branch.taken, branch.executions)),
        Cell(branch.strip[start : start + SHORT_STRIP] or "-", is_strip=True),
        said.NAMES[branch.cause],
    ]


def _in_full(branch: Branch, measurement: Measurement) -> Section:
    title = said.place(branch)
    if branch.line and branch.file != UNKNOWN:
        title += f" in {branch.function}, at {branch.address:#x}"
    blocks: list[Block] = [Code(branch.code)] if branch.code else []
    if branch.sampled:
        scores = {"as it ran": branch.score, **branch.trials}
        row = [share(score.all, branch.sampled) for score in scores.values()]
        blocks += [
            Strip(branch.strip),
            Table(["", *scores], [[f"Mispredicts in {branch.sampled:,}", *row]]),
        ]
    blocks.append(Sentences([said.about(branch, measurement)]))
    return Section(f"{title}: {said.NAMES[branch.cause]}", blocks)


def _method(found: Branches, measurement: Measurement) -> str:
    text = f"The run has {plural(found.different, 'branch', 'branches')}. "
    if found.forgot_some:
        text = "The run has too many branches to follow, so a branch's counts may be too low. "
    if found.sampled < found.seen:
        text += (
            f"Counts are of the whole run. Trials are of a sample: {found.sampled:,} of its "
            f"{found.seen:,} executions of branches, in stretches where these went wrong. "
        )
    else:
        text += "Each trial replays the whole run. "
    if measurement.multicore:
        text += "A branch is tried on the core where it cost most. "
    return text + (
        "Unshared is this predictor with a table for each branch. A second run starts with what "
        "the first learnt. A lone counter has two bits and no history."
    )
