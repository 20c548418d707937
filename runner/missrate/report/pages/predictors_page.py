"""The page of `profile sweep --predictor`, and of its sweeps of --btb and --return-stack."""

from collections.abc import Sequence

from missrate.analysis import findings, labels, predictors
from missrate.model.result import Measurement, Result
from missrate.model.units import plural
from missrate.report.document import Block, Details, Note, Page, Section, Sentences, Table, number
from missrate.report.sections import branch_targets
from missrate.report.sections import predictors as compared
from missrate.report.sections.method import method_section

MOST_IN_DETAIL = 24
MOST_CHARTED = 12


def predictors_page(result: Result) -> Page:
    groups = predictors.alike_but_for(result.measurements)
    machines = [each.machine for each in groups[0] if each.machine]
    parts = {
        "predictor": {str(each.predictor) for each in machines},
        "target buffer": {str(each.btb) for each in machines if each.btb},
        "return stack": {str(each.return_stack) for each in machines if each.return_stack},
    }
    subtitle = ", ".join(plural(len(found), noun) for noun, found in parts.items() if found)
    if len(groups) == 1:
        title, sections = labels.describe(groups[0][0]), _one(groups[0], with_chart=True)
    else:
        title, sections = result.title, _several(groups)
        programs = [each.model_copy(update={"machine": None}) for each in result.measurements]
        subtitle = "; ".join(filter(None, [subtitle, labels.in_common(programs)]))
    return Page(title, subtitle, [*sections, method_section(result)], result.notes)


def _one(alike: Sequence[Measurement], with_chart: bool) -> list[Section]:
    if not (found := predictors.scores(alike)):
        return [Section("What the sweep shows", [Sentences([alike[0].missing])], in_terminal=True)]
    sentences = [
        *findings.about_focus(alike[0]),
        *predictors.about_ranking(found),
        *predictors.about_growth(found),
    ]
    table: list[Block] = [compared.table(found), Note(compared.WHAT_IS_COUNTED)]
    return [
        Section("What the sweep shows", [Sentences(sentences)] if sentences else [], "", True),
        Section("Chart", compared.chart(found) if with_chart else [], "simulated"),
        Section("The best for each budget", compared.budgets(found), "simulated", True),
        Section("Predictors", table, "simulated", in_terminal=True),
        *branch_targets.sections(alike),
    ]


def _several(groups: Sequence[Sequence[Measurement]]) -> list[Section]:
    names = labels.varying([group[0] for group in groups])
    titles = [labels.label(group[0], names) for group in groups]
    scored = [
        (t, found) for t, g in zip(titles, groups, strict=True) if (found := predictors.scores(g))
    ]
    sentences = list(findings.about_shared_focus([group[0] for group in groups]))
    sentences += [
        f"{title}: {sentence}"
        for title, found in scored[:MOST_IN_DETAIL]
        for sentence in predictors.about_ranking(found)
    ]
    charts = [
        block for title, found in scored[:MOST_CHARTED] for block in compared.chart(found, title)
    ]
    each: list[Block] = [
        Details(title, _one(group, with_chart=False))
        for title, group in zip(titles[:MOST_IN_DETAIL], groups, strict=False)
    ]
    if len(groups) > MOST_CHARTED:
        note = f"The first {MOST_CHARTED} are charted, and up to {MOST_IN_DETAIL} are in detail"
        charts.append(Note(f"{note}; result.csv has them all."))
    side_by_side: list[Block] = [*_side_by_side(scored), Sentences(sentences)]
    return [
        Section("Side by side", side_by_side, "simulated", in_terminal=True),
        *branch_targets.side_by_side(dict(zip(titles, groups, strict=True))),
        Section("Charts", charts, "simulated"),
        Section("Each in detail", each),
    ]


def _side_by_side(scored: Sequence[tuple[str, list[predictors.Score]]]) -> list[Block]:
    if not scored:
        return []
    rows: dict[tuple[str, int | None], dict[str, str]] = {}
    for title, found in scored:
        for each in found:
            rows.setdefault((each.name, each.bits), {})[title] = compared.per_thousand(each)
    titles = [title for title, _ in scored]
    units = {title: found[0].unit for title, found in scored}
    caption = "; ".join(f"{title}: {unit}" for title, unit in units.items())
    if len(set(units.values())) == 1:
        caption = units[titles[0]].capitalize()
    cells = [
        [name, number(bits), *(row.get(title, "-") for title in titles)]
        for (name, bits), row in rows.items()
    ]
    return [Table(["Predictor", "Bits", *titles], cells, caption)]
