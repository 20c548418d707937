"""Fills in a copy of a Canvas gradebook or of Moodle's offline grading worksheet."""

import html
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from missrate.analysis.marks import marks_in_words
from missrate.analysis.metric import exact
from missrate.grading.returning.people import (
    NO_ROW,
    Author,
    Match,
    Person,
    folded,
    match_all,
    printable,
    team_key,
)
from missrate.host.csv_file import Sheet
from missrate.model.errors import InputError
from missrate.model.grades import Grade, Grading
from missrate.model.units import plural

LONGEST_REASON = 600
EXCUSED = "EX"
NUMBER = re.compile(r"\d+([.,]\d+)?")
NO_MARK = ("", "-", "N/A")
# Brackets may stand inside, as in A[i][at[j]].
_IN_BRACKETS = r"\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*\]"


@dataclass(frozen=True)
class Gradebook:
    sheet: Sheet
    platform: str
    people: list[Person]
    score_column: int
    possible: str
    """The most points, as the sheet writes it."""
    comment_column: int | None = None

    @property
    def column(self) -> str:
        """The heading of the column that gets the scores."""
        return printable(self.sheet.headings()[self.score_column])

    def matches(self, authors: Sequence[Author]) -> list[Match]:
        return match_all(authors, self._with_teams(authors), self.platform)

    def check_scalable(self) -> None:
        if not _number(self.possible):
            raise InputError(
                f'--scale needs the maximum of the column "{self.column}", which the gradebook '
                "does not give as a number above 0. Export it again, with its points possible."
            )

    def filled(
        self, grading: Grading, matches: Sequence[Match] = (), scale: bool = False
    ) -> tuple[bytes, list[str]]:
        """The copy, and notes on all who did not match and on each mark that was replaced."""
        body = self.sheet.body()
        authors = [Author(grade.student, grade.id, grade.platform) for grade in grading.grades]
        matches = matches or self.matches(authors)
        cells: dict[tuple[int, int], str] = {}
        unscored, replaced, renamed, capped, unlisted = [], [], [], [], []
        waiting, late, zeros = 0, [], []
        for grade, match in zip(grading.grades, matches, strict=True):
            for person in match.people:
                if person.row == NO_ROW:
                    unlisted.append(f"{person.name} ({grade.student})")
                    continue
                earlier = body[person.row][self.score_column]
                who = person.name if match.is_team else grade.student
                if grade.awaits_marks:
                    waiting += 1
                    continue
                if grade.score is None or earlier.upper() == EXCUSED:
                    unscored.append(f"{who} ({grade.status if grade.score is None else 'excused'})")
                    continue
                score, is_capped = self._cell(grade.score, grading.max_score, scale)
                cells[person.row, self.score_column] = score
                if (at := self.comment_column) is not None:
                    cells[person.row, at] = _comment(grade, grading.items, body[person.row][at])
                if grade.late_penalty:
                    late.append(who)
                if _number(score) == 0:
                    zeros.append(person.name)
                if is_capped:
                    capped.append(who)
                if earlier not in NO_MARK and _number(earlier) != _number(score):
                    replaced.append(f"{person.name} ({earlier}, now {score})")
                is_own_name = folded(match.author.name) in person.aliases
                if grade.platform == "Canvas" and not (match.is_team or is_own_name):
                    renamed.append(f"{grade.student} ({person.name})")
        matched = {person.row for match in matches for person in match.people}
        lists = {
            "Handed in, but matching no one row or team of the gradebook": [
                match.author.label for match in matches if not match.people
            ],
            "In a team, but matching no one row of the gradebook": unlisted,
            "In the gradebook, but with no submission": [
                person.name for person in self.people if person.row not in matched
            ],
            "Left as they were in the gradebook, for you to decide": unscored,
            "Earlier marks that were replaced": replaced,
            "Given the maximum in the gradebook, since Moodle takes no more": capped,
            "Matched by id under another name. Canvas names one member of a team, so if these "
            "are teams, export its groups and give them with --teams FILE. Until then, only that "
            "member has the mark": renamed,
        }
        notes = [f"{title}: {'; '.join(names)}." for title, names in lists.items() if names]
        if waiting:
            notes.append(f"Not yet marked, so left as they were: {plural(waiting, 'student')}.")
        if self.possible and _number(self.possible) != grading.max_score:
            notes.append(
                f"The gradebook's column is out of {self.possible}, and the scores are out of "
                f"{grading.max_score:g}. "
                + ("They were scaled to it." if scale else "They were not scaled: --scale does so.")
            )
        if self.platform == "Moodle":
            notes += _for_moodle(grading, zeros)
        elif late:
            # Canvas's export does not show if it has a late policy.
            notes.append(
                f"The scores of {plural(len(late), 'student')} have our late penalty in them. If "
                "the course has a late policy in Canvas too, Canvas will deduct AGAIN. Turn that "
                "policy off, or remove the assignment's [late] table and grade again."
            )
        return self.sheet.with_cells(cells), [*map(printable, notes)]

    def _cell(self, score: float, max_score: float, scale: bool) -> tuple[str, bool]:
        """The score as the sheet writes numbers, and whether a bonus had to be cut off."""
        possible, points = _number(self.possible), exact(score)
        is_capped = False
        if possible and (scale or possible == max_score):
            points *= exact(possible) / exact(max_score)
            if is_capped := self.platform == "Moodle" and score > max_score:
                points = exact(possible)
        text = f"{math.floor(100 * points + Fraction(1, 2)) / 100:.2f}"
        return text.replace(".", "," if "," in self.possible else "."), is_capped

    def _with_teams(self, authors: Sequence[Author]) -> list[Person]:
        """In a translated worksheet, the teams' column is the one that has the download's names."""
        if self.platform != "Moodle" or any(person.team for person in self.people):
            return self.people
        body = self.sheet.body()
        by_id = {person.id: person for person in self.people}
        teams = {
            team_key(author.name)
            for author in authors
            if author.platform == "Moodle"
            and not (author.id in by_id and folded(author.name) in by_id[author.id].aliases)
        }

        def teams_in(column: int) -> int:
            return len(teams & {team_key(body[person.row][column]) for person in self.people})

        column = max(range(2, self.score_column), key=teams_in, default=0)
        if not (column and teams_in(column)):
            return self.people
        return [replace(person, team=body[person.row][column]) for person in self.people]


def _for_moodle(grading: Grading, zeros: Sequence[str]) -> list[str]:
    """Moodle skips a row that changed since the download, and uploading feedback changes it."""
    has_zip = any(grade.returned_as for grade in grading.grades)
    notes = [
        f"In Moodle, upload gradebook.csv{' first, and feedback.zip after it' if has_zip else ''}. "
        'If grades or feedback went in since this worksheet was downloaded, tick "Allow updating '
        'records that have been modified more recently in Moodle than in the spreadsheet", or '
        "those rows are skipped. That also replaces marks that were typed into Moodle meanwhile."
    ]
    if zeros:
        notes.append(
            "Some versions of Moodle skip a grade of 0. After the upload, check these, and enter "
            f"it by hand where it is missing: {'; '.join(zeros)}."
        )
    return notes


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def _bracketed(title: str, text: str) -> str:
    """The closing bracket shows a regrade where our text ends."""
    if not re.fullmatch(_IN_BRACKETS, f"[{text}]"):
        text = text.replace("[", "(").replace("]", ")")
    return f"{title}: [{text}]"


def _comment(grade: Grade, items: Sequence[str], earlier: str) -> str:
    """Takes the place of our earlier comment, and keeps the instructor's. Moodle shows HTML."""
    scored = [item for item in grade.items if not item.is_unmarked]
    parts = [f"{item.name}: {item.points:g} of {item.max_points:g}." for item in scored]
    if grade.late_penalty:
        parts.append(f"Late penalty: {grade.late_penalty:g}.")
    if grade.reason:
        parts.append(_bracketed("Reason", " ".join(grade.reason.split())[:LONGEST_REASON]))
    if told := marks_in_words(grade):
        parts.append(_bracketed("From your instructor", "\n".join(told)))
    names = {form for name in items for form in (name, html.escape(name, False))}
    ours = (
        rf"'?(({'|'.join(map(re.escape, sorted(names)))}): [\d.]+ of [\d.]+\.\s*)+"
        rf"(Late penalty: [\d.]+\.\s*)?|(Reason|From your instructor): {_IN_BRACKETS}\s*"
    )
    kept = re.sub(ours, "", earlier).strip()
    shown = html.escape(" ".join(parts), quote=False).replace("\n", " <br>")
    return f"{shown} {kept}".strip()
