"""Submissions that are much alike, side by side."""

from collections.abc import Mapping

from missrate.model.grades import Grading
from missrate.model.likeness import MOST_SHOWN, Likeness, Pair, Side
from missrate.model.units import plural
from missrate.report.document import Block, Cell, Details, Listing, Note, Section, Table, Widget
from missrate.report.sections.answer import without_empty_columns

TITLE = "Much alike"
ROWS_AT_FIRST = 15
_METHOD = (
    "Statements are compared by their form and by where their values come from. Names, order, "
    "comments, layout, unused code and the starter's code do not count. Being alike is a reason "
    "to read the code, and proves nothing: two students may have followed one lecture or book."
)

Sources = Mapping[int | None, dict[str, str]]


def section(grading: Grading) -> Section:
    likeness = grading.likeness
    if not likeness or not likeness.compared:
        return Section(TITLE, [])
    if not likeness.pairs:
        none = f"none flagged among {plural(likeness.compared, 'submission')}."
        return Section(TITLE, [], instead=" ".join([none, *_about_usual(likeness)]))
    sources = {shown.place: shown.files for shown in likeness.sources}
    shown = [
        pair
        for at, pair in enumerate(likeness.pairs)
        if pair.left.lines or pair.right.lines or (pair.is_identical and at < MOST_SHOWN)
    ]
    notes = [_METHOD, *_about_usual(likeness)]
    if len(shown) < len(likeness.pairs):
        notes.append(
            f"{len(shown):,} of the {len(likeness.pairs):,} pairs are shown side by side. To see "
            "another, grade a folder that holds those two alone."
        )
    views = [_side_by_side(pair, sources) for pair in shown]
    return Section(TITLE, [_table(likeness), *map(Note, notes), *views])


def _about_usual(likeness: Likeness) -> list[str]:
    notes = []
    if likeness.usual:
        notes.append(
            f"{likeness.usual:,} short submissions are like others, but so many wrote the same "
            "that it says nothing about copying."
        )
    if likeness.as_starter > 1:
        notes.append(
            f"{likeness.as_starter:,} have the starter's machine code, which is no sign of "
            "copying. See Flags."
        )
    return notes


def _table(likeness: Likeness) -> Table:
    rows = [
        [
            pair.left.student,
            pair.right.student,
            "identical" if pair.is_identical else "",
            *(f"{side.percent}%" if pair.shared else "-" for side in (pair.left, pair.right)),
            f"{pair.shared:,}",
        ]
        for pair in likeness.pairs
    ]
    columns = ["First", "Second", "Machine code", "Of the first", "Of the second", "Traits shared"]
    caption = "Each with the one most like it, and how much of their code is shared"
    at_first = ROWS_AT_FIRST if len(rows) > ROWS_AT_FIRST else 0
    table = Table(columns, rows, caption, text_columns=(0, 1, 2), rows_at_first=at_first)
    return without_empty_columns(table)


def _side_by_side(pair: Pair, sources: Sources) -> Details:
    sides = [
        Section(side.student, _listings(side, other, sources))
        for side, other in ((pair.left, pair.right), (pair.right, pair.left))
    ]
    summary = f"{sides[0].title} and {sides[1].title}"
    if pair.is_identical:
        summary += " (identical machine code)"
    elif pair.is_short:
        summary += " (short, so it may be chance)"
    key = Note("A line with ≈ matches the line of that number in the other submission.")
    return Details(summary, [key, Widget("copies", None, sides)])


def _listings(side: Side, other: Side, sources: Sources) -> list[Block]:
    theirs = sources.get(other.place, {})
    their_starts = _starts(theirs)
    files = sources.get(side.place, {})
    starts = _starts(files)
    cells: dict[str, dict[int, list[Cell]]] = {}
    for line, match in side.lines.items():
        name, number = _located(line, starts)
        their_name, their_number = _located(match, their_starts)
        where = "" if their_name == name or len(theirs) == 1 else f"{their_name} "
        cells.setdefault(name, {})[number] = [Cell(f"≈ {where}{their_number}", heat=0.3)]
    return [
        Listing(name, text, ["Like"], dict(cells.get(name, {})), is_linked=False)
        for name, text in files.items()
        if (name in cells or not cells) and text.strip()
    ]


def _starts(files: dict[str, str]) -> dict[int, str]:
    starts, first = {}, 0
    for name, text in files.items():
        starts[first] = name
        first += text.count("\n") + 1
    return starts


def _located(line: int, starts: dict[int, str]) -> tuple[str, int]:
    """The file, and the line within it as people count."""
    first = max((start for start in starts if start <= line), default=0)
    return starts.get(first, ""), line - first + 1
