"""The page of `profile sweep --predictor`, and of its sweeps of --btb and --return-stack."""

from collections.abc import Sequence

from missrate.analysis import findings, labels, predictors, words
from missrate.model.result import Measurement, Result
from missrate.model.units import plural
from missrate.report.document import Block, Card, Cards, Details, Note, Page, Section
from missrate.report.explorer.widget import with_explorer
from missrate.report.sections import answer, branch_targets
from missrate.report.sections import predictors as compared
from missrate.report.sections.method import method_section

MOST_IN_DETAIL = 24


def predictors_page(result: Result) -> Page:
    groups = predictors.alike_groups(result.measurements)
    machines = [run.machine for run in groups[0] if run.machine]
    parts = {
        "predictor": {str(machine.predictor) for machine in machines},
        "target buffer": {str(machine.btb) for machine in machines if machine.btb},
        "return stack": {str(machine.return_stack) for machine in machines if machine.return_stack},
    }
    subtitle = ", ".join(plural(len(found), noun) for noun, found in parts.items() if found)
    if len(groups) == 1:
        title, sections = labels.describe(groups[0][0]), _one(groups[0], with_chart=True)
    else:
        title, sections = result.title, _several(groups)
        programs = [run.model_copy(update={"machine": None}) for run in result.measurements]
        subtitle = "; ".join(filter(None, [subtitle, words.in_common(programs)]))
    sections = with_explorer(result, sections)
    return Page(title, subtitle, [*sections, method_section(result)], result.notes)


def _one(alike: Sequence[Measurement], with_chart: bool) -> list[Section]:
    if not (found := predictors.scores(alike)):
        return [answer.section([], [], [alike[0].missing], "simulated")]
    winner = predictors.best(found)
    detail = f"{winner.name}: {winner.mispredicts:,} of {winner.rate.whole:,} conditional branches"
    title = "Lowest mispredict rate" if len(found) > 1 else "Mispredict rate"
    cards = Cards([Card(title, str(winner.rate), detail)])
    focus = findings.about_focus(alike[0])
    table: list[Block] = [compared.table(found), Note(compared.WHAT_IS_COUNTED)]
    return [
        answer.section([cards], predictors.findings(alike), focus, "simulated"),
        Section("Chart", compared.chart(found) if with_chart else [], "simulated"),
        Section("The best for each budget", compared.budgets(found), "simulated", True),
        Section("Predictors", table, "simulated", in_terminal=True),
        *branch_targets.sections(alike),
    ]


def _several(groups: Sequence[Sequence[Measurement]]) -> list[Section]:
    titled = compared.titled(groups)
    focus = list(findings.about_shared_focus([group[0] for group in groups]))
    details: list[Block] = [
        Details(title, _one(group, with_chart=False))
        for title, group in list(titled.items())[:MOST_IN_DETAIL]
    ]
    details += answer.left_out(MOST_IN_DETAIL, len(groups), "programs", answer.ALL_IN_CSV)
    return [
        answer.section([], predictors.findings_of_groups(groups), focus, "simulated"),
        Section("Side by side", compared.side_by_side(titled), "simulated", in_terminal=True),
        *branch_targets.side_by_side(titled),
        Section("Charts", compared.charts(titled), "simulated"),
        Section("Each in detail", details),
    ]
