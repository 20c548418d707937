"""Where points were lost. A finding weighs its share of all the points that could be had."""

from collections import Counter
from collections.abc import Iterator

from missrate.analysis import words
from missrate.analysis.weights import Finding
from missrate.model.grades import OK, UNSCORED, Grade, Grading, ItemScore
from missrate.model.units import format_figure, plural

IN_DOUBT = 0.25


def about_class(grading: Grading) -> Iterator[Finding]:
    grades = grading.grades
    whole = len(grades) * grading.max_score or 1
    if unscored := [grade for grade in grades if grade.status in UNSCORED and grade.score is None]:
        text = f"No score yet for {_among(unscored, grading)}: {_statuses(unscored)}."
        yield Finding(text, len(unscored) / len(grades))
    if waiting := [grade for grade in grades if grade.awaits_marks]:
        text = f"Not yet marked by hand, and so without a score: {_among(waiting, grading)}."
        yield Finding(text, len(waiting) / len(grades))
    if failed := [grade for grade in grades if grade.status not in (OK, *UNSCORED)]:
        lost = sum(map(_lost, (item for grade in failed for item in grade.items)))
        yield Finding(f"{_among(failed, grading)} failed: {_statuses(failed)}.", lost / whole)
    correct = [grade for grade in grades if grade.status == OK]
    for name in grading.items:
        items = [item for grade in correct for item in grade.items if item.name == name]
        if losses := list(filter(None, map(_lost, items))):
            yield Finding(
                f'On "{name}", {len(losses):,} of the {plural(len(correct), "correct submission")} '
                f"lost points: {sum(losses) / len(losses):.1f} of "
                f"{format_figure(items[0].max_points)} on average.",
                sum(losses) / whole,
            )
    if late := [grade for grade in grades if grade.late_penalty]:
        lost = sum(grade.late_penalty for grade in late)
        yield Finding(f"{_among(late, grading)} lost points for being late.", lost / whole)
    if flagged := [grade for grade in grades if grade.flags]:
        text = f"{_among(flagged, grading)} should be read before the scores go out: see Flags."
        # A flag puts points in doubt, but takes none.
        yield Finding(text, IN_DOUBT * len(flagged) / len(grades))


def _lost(item: ItemScore) -> float:
    return 0 if item.is_unmarked else item.max_points - item.points


def _among(some: list[Grade], grading: Grading) -> str:
    return f"{len(some):,} of {plural(len(grading.grades), 'submission')}"


def _statuses(grades: list[Grade]) -> str:
    counts = Counter(grade.status for grade in grades).most_common()
    return words.listed([f"{count:,} {status}" for status, count in counts], len(counts))


def about_student(grade: Grade, max_score: float) -> Iterator[Finding]:
    """If the answers were wrong, the items lost their points for that and no other reason."""
    losses = [(_lost(item), item.name) for item in grade.items]
    lost, name = max(losses, default=(0, ""))
    if grade.status == OK and lost > 0 and len(losses) > 1:
        yield Finding(
            f'There is most to gain on "{name}": {format_figure(lost)} of the '
            f"{format_figure(max_score)} points.",
            lost / max_score,
        )
