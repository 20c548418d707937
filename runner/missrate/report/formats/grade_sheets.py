"""grades.csv, and the blank for --adjust."""

from missrate.analysis.marks import bonus_of, marks_in_words, total_of
from missrate.host.csv_file import Field, to_csv
from missrate.model.grades import FIRST_COLUMNS, LAST_COLUMNS, Grade, Grading
from missrate.report.formats.spreadsheet import whole

ADJUST_COLUMNS = ("student", "item", "points", "comment")


def grades_csv(grading: Grading) -> str:
    return to_csv(grades_table(grading))


def grades_table(grading: Grading) -> list[list[Field]]:
    """A row for each student, so a team has one for each member."""
    header = [*FIRST_COLUMNS, *grading.items, *LAST_COLUMNS]
    further = [_further(grade) for grade in grading.grades]
    used = [name for name in next(iter(further), ()) if any(f[name] is not None for f in further)]
    for name in used:
        # A rubric item keeps its column.
        while name in header:
            name += "_"
        header.append(name)
    rows: list[list[Field]] = [[*header]]
    for grade, more in zip(grading.grades, further, strict=True):
        rows += [[*_row(member, grading), *map(more.get, used)] for member in grade.by_member()]
    return rows


def _row(grade: Grade, grading: Grading) -> list[Field]:
    points = {item.name: whole(item.points) for item in grade.items if not item.is_unmarked}
    return [
        *(grade.student, grade.status, whole(grade.score), whole(grading.max_score)),
        *map(points.get, grading.items),
        whole(grade.late_penalty or None),
        *(grade.id, " ".join(grade.reason.split())[:300]),
    ]


def _further(grade: Grade) -> dict[str, Field]:
    """Columns that are there only if someone needs them."""
    by_hand = [item.name for item in grade.items if item.marked and not item.manual]
    if total_of(grade) is not None:
        by_hand.append("total")
    return {
        "team": grade.student if grade.team_ids else None,
        "not_yet_marked": "; ".join(grade.unmarked) if grade.awaits_marks else None,
        "score_so_far": whole(grade.score_so_far),
        "bonus": whole(float(bonus_of(grade)) or None),
        "overridden": "; ".join(by_hand) or None,
        "comment": " ".join(" ".join(marks_in_words(grade)).split()) or None,
    }


def blank_adjustments(grading: Grading) -> str:
    items = grading.manual_items or [""]
    rows = [[grade.student, item, "", ""] for grade in grading.grades for item in items]
    # The mark makes Excel read the names, and save the comments, as UTF-8.
    is_ascii = all(cell.isascii() for row in rows for cell in row)
    return ("" if is_ascii else "\ufeff") + to_csv([ADJUST_COLUMNS, *rows])
