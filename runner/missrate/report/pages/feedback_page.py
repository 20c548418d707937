"""The page that one student gets."""

import re
from collections.abc import Iterator

from missrate.analysis import causes, findings, grade_findings
from missrate.analysis.weights import Finding
from missrate.model.feedback import Feedback
from missrate.model.grades import Failure, Grade
from missrate.model.result import Measurement
from missrate.model.units import format_figure, plural
from missrate.report.document import (
    Block,
    Card,
    Cards,
    Code,
    Details,
    Note,
    Page,
    Section,
    Sentences,
    Table,
)
from missrate.report.pages.predictor_evidence import predictor_evidence
from missrate.report.pages.sharing_evidence import sharing_evidence
from missrate.report.sections import advice, answer, costs, explain, one_run
from missrate.report.sections.method import describe_caches

MOST_CASES = 6
_OF_MISSES = re.compile(
    r"\b(misses|miss_rate|hit_rate|D1m[rw]|cycles|\w+_sharing)\b", re.IGNORECASE
)
_OF_INSTRUCTIONS = re.compile(r"\b(Ir|instructions|cycles)\b", re.IGNORECASE)


def score_text(grade: Grade, max_score: float) -> str:
    if grade.score is None:
        return "no score"
    return f"{format_figure(grade.score)} / {format_figure(max_score)}"


def lateness_text(grade: Grade) -> list[str]:
    unit = "point" if grade.late_penalty == 1 else "points"
    cost = f"which costs {format_figure(grade.late_penalty)} {unit}"
    return [f"Handed in {plural(grade.late_days, 'day')} late, {cost}."] if grade.late_days else []


def failure_text(failure: Failure) -> str:
    parts = [failure.reason, failure.given]
    if failure.expected or failure.printed:
        parts.append(f"expected: {failure.expected}\nprinted:  {failure.printed}")
    return "\n".join(filter(None, parts))


def feedback_page(feedback: Feedback, notes: list[str]) -> Page:
    grade = feedback.grade
    rows = [
        [item.name, f"{format_figure(item.points)} / {format_figure(item.max_points)}", item.why]
        for item in grade.items
    ]
    summary: list[Block] = [
        Cards([Card("Score", score_text(grade, feedback.max_score), f"status: {grade.status}")]),
        *([Table(["Item", "Points", "Why"], rows, text_columns=range(3))] if rows else []),
    ]
    found = list(grade_findings.about_student(grade, feedback.max_score))
    is_predictor = bool(feedback.budget_bits)
    costliest = [] if is_predictor else _costliest_first(feedback)[:1]
    for each in costliest:
        case = each.parameters["case"]
        found += [Finding(f"In case {case}: {text}") for text in _about_losses(feedback, each)]
    wrong = [Code(failure_text(feedback.failure))] if feedback.failure else []
    cases = predictor_evidence(feedback) if is_predictor else _cases(feedback)
    sections = [
        answer.section(summary, found, [*lateness_text(grade), *grade.remarks], "simulated"),
        Section("What went wrong", wrong, in_terminal=True),
        *map(advice.section, costliest),
        Section("Where the cost is", cases, "simulated", in_terminal=is_predictor),
        Section("How this was counted", _method(feedback), folded=True),
    ]
    return Page(feedback.title, grade.student, sections, notes)


def _cases(feedback: Feedback) -> list[Block]:
    cases: list[Block] = []
    for at, measurement in enumerate(_costliest_first(feedback)[:MOST_CASES]):
        title, blocks = f"Case {measurement.parameters['case']}", _case(feedback, measurement, at)
        cases.append(Details(title, blocks) if at else Section(title, blocks))
    return cases


def _costliest_first(feedback: Feedback) -> list[Measurement]:
    """The case on which the most points were lost comes first."""

    def lost(measurement: Measurement) -> float:
        case, items = measurement.parameters["case"], feedback.grade.items
        return sum(item.max_points - item.points for item in items if case in item.cases)

    return sorted(feedback.measurements, key=lambda measurement: -lost(measurement))


def _in_own_code(feedback: Feedback, measurement: Measurement) -> Measurement:
    own = [line for line in measurement.lines if line.file in feedback.sources]
    return measurement.model_copy(update={"lines": own})


def _about_misses(measurement: Measurement) -> list[str]:
    return [*causes.about_misses(measurement), *findings.about_costliest(measurement, "D1 misses")]


def _about_losses(feedback: Feedback, measurement: Measurement) -> Iterator[str]:
    """Only of the counts that cost points in this case, and only of the student's own functions."""
    case, items = measurement.parameters["case"], feedback.grade.items
    metrics = [
        each.metric for each in items if case in each.cases and each.points < each.max_points
    ]
    functions = [each for each in measurement.functions if each.file in feedback.sources]
    own = _in_own_code(feedback, measurement).model_copy(update={"functions": functions})
    if any(map(_OF_MISSES.search, metrics)):
        yield from _about_misses(own)
    if any(map(_OF_INSTRUCTIONS.search, metrics)):
        yield from findings.about_costliest(own, "instructions")


def _case(feedback: Feedback, measurement: Measurement, rank: int) -> list[Block]:
    """The advice for the first case stands higher on the page."""
    own = _in_own_code(feedback, measurement)
    return [
        *([advice.section(measurement)] if rank else []),
        *sharing_evidence(measurement, feedback.sources),
        *one_run.rate_cards(measurement),
        Sentences([*_about_misses(own), *findings.about_costliest(own, "instructions")]),
        costs.source_section(own, feedback.sources),
        *explain.sections(measurement, charts=rank == 0),
    ]


def _method(feedback: Feedback) -> list[Block]:
    tools = ", ".join(f"{name} {version}" for name, version in feedback.tools.items())
    basis = "Points rest on simulated counts alone, never on time."
    if any(each.multicore for each in feedback.measurements):
        basis += " Cycles are modelled from those counts, for in-order cores."
    blocks: list[Block] = [Note(f"{basis} Tools: {tools}.")]
    for first in feedback.measurements[:1]:
        caches = [describe_caches(first.machine)] if first.machine else []
        blocks.append(Sentences([*caches, *findings.about_focus(first)]))
        blocks.append(Details("Exact commands", [Code("\n".join(first.commands))]))
    return blocks
