"""The page of `profile study`, and the index of several."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from missrate.analysis import figures, labels, registry, speeds
from missrate.analysis.study_columns import Column, Experiment
from missrate.analysis.study_findings import findings, why_empty
from missrate.model.result import Result
from missrate.report.document import Block, Cell, Note, Page, Section, Sentences, Table
from missrate.report.pages import bench_page
from missrate.report.sections import modelled, trends
from missrate.report.sections.method import method_section

MOST_CHARTED = 2
MOST_PIPELINES = 4


def _experiments(result: Result) -> dict[str, Experiment]:
    assert result.study
    return {
        view.title: Experiment(
            view, [row for row in result.measurements if row.group == view.title]
        )
        for view in result.study.views
    }


def study_page(result: Result) -> Page:
    study = _experiments(result)
    sections = [_section(experiment, study) for experiment in study.values()]
    if timed := [row for row in result.measurements if row.timing]:
        how: list[Block] = [Sentences(bench_page.cautions(timed)), bench_page.how_timed(timed)]
        sections.append(Section("How it was timed", how))
    about = " ".join(result.study.about.split()) if result.study else ""
    return Page(result.title, about, [*sections, method_section(result)], result.notes)


def _section(experiment: Experiment, study: Mapping[str, Experiment]) -> Section:
    view, rows, names = experiment.view, experiment.rows, experiment.labels()
    bases = list(dict.fromkeys(map(figures.basis, view.show)))
    columns = _columns(experiment, study)
    headings = [
        f"{each.name} ({figures.basis(each.figure)})"
        if len(bases) > 1 and each.figure in view.show
        else each.name
        for each in columns
    ]
    marks = [" *" if row.timing and speeds.speed(row.timing).unstable else "" for row in rows]
    cells = [
        [name + marks[at], *(column.cell(at) for column in columns)]
        for at, name in enumerate(names)
    ]
    sentences = [*findings(experiment, study), *why_empty(columns, names)]
    if "modelled" in bases and any(row.machine and not row.machine.timing for row in rows):
        sentences.append("A machine without a [timing] table has no modelled figures.")
    if view.published:
        sentences.append(f"Published elsewhere, for other code and hardware: {view.published}")
    blocks: list[Block] = [Note(view.about)] if view.about else []
    blocks += [Sentences(sentences), Table(["", *headings], cells, labels.in_common(rows))]
    for figure in view.show[:MOST_CHARTED]:
        blocks += _chart(experiment, figure)
    if "modelled" in bases:
        blocks += modelled.unpriced(rows)
        blocks += modelled.where_cycles_go(rows, f"{view.title}: where the cycles go")
    blocks += [
        modelled.pipeline_section(row, f"Pipeline of {name}")
        for row, name in list(zip(rows, names, strict=True))[:MOST_PIPELINES]
    ]
    return Section(view.title, blocks, bases[0] if len(bases) == 1 else "", in_terminal=True)


def _chart(experiment: Experiment, figure: str) -> list[Block]:
    net, names = experiment.net(figure), experiment.labels()
    percent = " in %" if registry.figure(figure).unit == "%" else ""
    unit = f"{net.name}{percent} ({figures.basis(figure)})"
    title = f"{experiment.view.title}: {net.name}"
    if not (blocks := trends.chart(title, unit, experiment.rows, net.values)):
        return []
    if left_out := [f"{names[at]} ({words})" for at, words in net.instead.items()]:
        blocks.append(Note(f"Not drawn: {speeds.some(left_out)}."))
    pairs = combinations(net.ranges, 2)
    if ties := [f"{names[a]} and {names[b]}" for a, b in pairs if net.too_close(a, b)]:
        blocks.append(Note(f"These differ only {speeds.WITHIN_NOISE}: {speeds.some(ties)}."))
    return blocks


def _columns(experiment: Experiment, study: Mapping[str, Experiment]) -> list[Column]:
    view, columns = experiment.view, []
    for at, figure in enumerate(view.show):
        columns.append(experiment.raw(figure))
        if view.subtract:
            columns.append(experiment.net(figure))
            columns += [] if at or view.per_unit else [experiment.share(figure)]
        if at == 0 and (predicted := experiment.predicted(study)):
            columns.append(predicted)
        ratios = [experiment.ratio(figure, baseline) for baseline in view.baselines]
        columns += [each for each in ratios if each.reasons or set(each.values) != {None}]
    return columns


def index_page(results: Sequence[tuple[str, Result]]) -> Page:
    """Each result is in the folder of its name."""
    rows: list[list[Cell | str]] = [
        [
            Cell(result.title, link=f"{name}/report.html"),
            " ".join(result.study.about.split()) if result.study else "",
            f"profile study {name}",
        ]
        for name, result in results
    ]
    table = Table(["Study", "About", "Command"], rows, text_columns=range(3))
    return Page("Studies", "", [Section("Reports", [table], in_terminal=True)])
