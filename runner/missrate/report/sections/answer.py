"""The section that every report opens with, and the tidying of the tables below it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from missrate.analysis.weights import Finding, ranked
from missrate.report.document import Basis, Block, Findings, Note, Section, Sentences, Table

TITLE = "In short"
ALL_IN_CSV = "result.csv has them all."


def section(
    figures: Sequence[Block], findings: Iterable[Finding], limits: Iterable[str], basis: Basis
) -> Section:
    """`limits` are doubts that could reverse the answer, so they are never folded away."""
    blocks = [*figures, *told(findings, limits)]
    return Section(TITLE, blocks, basis, in_terminal=True, instead="Nothing stands out.")


def told(findings: Iterable[Finding], limits: Iterable[str]) -> list[Block]:
    blocks: list[Block] = []
    if sentences := ranked(findings):
        blocks.append(Findings(sentences))
    if sentences := list(dict.fromkeys(filter(None, limits))):
        blocks.append(Sentences(sentences))
    return blocks


def left_out(shown: int, whole: int, things: str, rest: str = "") -> list[Block]:
    """The note under a list that was cut, if it was. `rest` says where the others are."""
    text = f"Only the first {shown:,} of {whole:,} {things} are shown. {rest}"
    return [Note(text.strip())] if shown < whole else []


def without_empty_columns(table: Table) -> Table:
    texts = [[cell if isinstance(cell, str) else cell.text for cell in row] for row in table.rows]
    kept = [at for at in range(len(table.columns)) if any(r[at] not in ("", "-") for r in texts)]
    return replace(
        table,
        columns=[table.columns[at] for at in kept],
        rows=[[row[at] for at in kept] for row in table.rows],
        text_columns=[new for new, at in enumerate(kept) if at in table.text_columns],
    )
