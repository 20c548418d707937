"""Fills in a copy of a Canvas gradebook or of Moodle's offline grading worksheet."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from missrate.grading.returning.gradebook_file import NO_MARK, NUMBER, Layout, read_layout
from missrate.grading.returning.people import Author, Match, Person, folded, match_all, team_key
from missrate.model.grades import Grade, Grading

LONGEST_REASON = 600
EXCUSED = "EX"


@dataclass(frozen=True)
class Gradebook:
    layout: Layout

    @property
    def people(self) -> list[Person]:
        return self.layout.people

    @property
    def column(self) -> str:
        """The heading of the column that gets the scores."""
        return _printable(self.layout.sheet.headings()[self.layout.score_column])

    def matches(self, authors: Sequence[Author]) -> list[Match]:
        return match_all(authors, self._with_teams(authors), self.layout.platform)

    def filled(self, grading: Grading) -> tuple[bytes, list[str]]:
        """The copy, and notes on all who did not match and on each mark that was replaced."""
        layout, body = self.layout, self.layout.sheet.body()
        matches = self.matches([Author(g.student, g.id, g.platform) for g in grading.grades])
        cells: dict[tuple[int, int], str] = {}
        unscored, replaced, renamed = [], [], []
        for grade, match in zip(grading.grades, matches, strict=True):
            for person in match.people:
                earlier = body[person.row][layout.score_column]
                if grade.score is None or earlier.upper() == EXCUSED:
                    why = grade.status if grade.score is None else "excused"
                    unscored.append(f"{person.name if match.is_team else grade.student} ({why})")
                    continue
                score = f"{grade.score:.2f}".replace(".", "," if "," in layout.possible else ".")
                cells[person.row, layout.score_column] = score
                if (at := layout.comment_column) is not None:
                    cells[person.row, at] = _comment(grade, body[person.row][at])
                if earlier not in NO_MARK and _number(earlier) != _number(score):
                    replaced.append(f"{person.name} ({earlier}, now {score})")
                if grade.platform == "Canvas" and folded(match.author.name) not in person.aliases:
                    renamed.append(f"{grade.student} ({person.name})")
        matched = {person.row for match in matches for person in match.people}
        lists = {
            "Handed in, but matching no one row or team of the gradebook": [
                match.author.label for match in matches if not match.people
            ],
            "In the gradebook, but with no submission": [
                person.name for person in self.people if person.row not in matched
            ],
            "Left as they were in the gradebook, for you to decide": unscored,
            "Earlier marks that were replaced": replaced,
            "Matched by id under another name. If these are teams, only that member has the mark": (
                renamed
            ),
        }
        notes = [f"{title}: {'; '.join(names)}." for title, names in lists.items() if names]
        if layout.possible and _number(layout.possible) != grading.max_score:
            notes.append(
                f"The gradebook's column is out of {layout.possible}, and the scores are out of "
                f"{grading.max_score:g}. They were not scaled."
            )
        return layout.sheet.with_cells(cells), [*map(_printable, notes)]

    def _with_teams(self, authors: Sequence[Author]) -> list[Person]:
        """In a translated worksheet, the teams' column is the one that has the download's names."""
        if self.layout.platform != "Moodle" or any(person.team for person in self.people):
            return self.people
        body = self.layout.sheet.body()
        by_id = {person.id: person for person in self.people}
        teams = {
            team_key(each.name)
            for each in authors
            if each.platform == "Moodle"
            and not (each.id in by_id and folded(each.name) in by_id[each.id].aliases)
        }

        def teams_in(column: int) -> int:
            return len(teams & {team_key(body[person.row][column]) for person in self.people})

        column = max(range(2, self.layout.score_column), key=teams_in, default=0)
        if not (column and teams_in(column)):
            return self.people
        return [replace(person, team=body[person.row][column]) for person in self.people]


def read_gradebook(path: Path, column: str | None, titles: Sequence[str]) -> Gradebook:
    return Gradebook(read_layout(path, column, titles))


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _comment(grade: Grade, earlier: str) -> str:
    """Takes the place of our earlier comment, and keeps the instructor's. Moodle shows HTML."""
    parts = [f"{item.name}: {item.points:g} of {item.max_points:g}." for item in grade.items]
    if grade.late_penalty:
        parts.append(f"Late penalty: {grade.late_penalty:g}.")
    if reason := " ".join(grade.reason.split())[:LONGEST_REASON]:
        parts.append("Reason: [" + reason.replace("[", "(").replace("]", ")") + "]")
    names = {form for item in grade.items for form in (item.name, html.escape(item.name, False))}
    ours = (
        rf"'?(({'|'.join(map(re.escape, sorted(names)))}): [\d.]+ of [\d.]+\.\s*)+"
        r"(Late penalty: [\d.]+\.\s*)?(Reason: \[[^\]]*\])?"
    )
    kept = re.sub(ours, "", earlier).strip()
    return f"{html.escape(' '.join(parts), quote=False)} {kept}".strip()
