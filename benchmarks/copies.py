"""What comparing 1,000 transpositions adds to their grading, the class page's section included."""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

from grading import SOURCE
from measure import Figure, cost
from missrate.grading.assignment import load_assignment
from missrate.grading.copies.finder import Comparison
from missrate.model.grades import Grade, Grading
from missrate.report.document import Page
from missrate.report.formats import html
from missrate.report.sections import copies

STUDENTS = 1000
CLASSES = {"tiles": "that differ in their tiles", "ring": "all copied from the reference"}


def _compare(kind: str) -> None:
    assignment = load_assignment("transpose")
    reference = assignment.reference["transpose.c"].decode()
    comparison = Comparison(assignment.starter, assignment.reference, {"transpose"})
    tiles = itertools.islice(itertools.product(range(2, 34), repeat=2), STUDENTS)
    for number, tile in enumerate(tiles):
        copy = reference.replace("TILE = 17", f"TILE = {number}")
        comparison.take(number, {"transpose.c": copy if kind == "ring" else SOURCE.format(*tile)})
    grades = [Grade(student=f"student-{number}", status="ok") for number in range(STUDENTS)]
    grading = Grading(max_score=1, items=[], grades=grades, likeness=comparison.flag(grades))
    if sum(bool(grade.flags) for grade in grades) != (STUDENTS if kind == "ring" else 0):
        raise SystemExit("the wrong submissions were flagged")
    Path("page.html").write_text(html.render(Page("Copies", "", [copies.section(grading)])))


def figures() -> Iterator[Figure]:
    for kind, words in CLASSES.items():
        spent = cost(sys.executable, __file__, kind)
        kilobytes = Path("page.html").stat().st_size // 1000
        remark = f"{spent.megabytes:.0f} MB, a page of {kilobytes:,} kB"
        yield Figure(f"comparing 1,000 {words}", spent.seconds, "s", 30, remark=remark)


if __name__ == "__main__":
    _compare(sys.argv[1])
