"""Branch predictors side by side, for measurements that differ in nothing else."""

from collections.abc import Sequence

from missrate.analysis import predictors
from missrate.analysis.predictors import Score
from missrate.model.units import format_bytes
from missrate.report.document import Block, Cell, Chart, Note, Series, Table, number
from missrate.report.sections import trends

WHAT_IS_COUNTED = (
    "These are conditional branches (Bc and Bcm). A predictor starts cold and learns each outcome "
    "before the next branch, which a pipeline cannot. Its bits are counted from its tables and "
    "histories."
)


def per_thousand(score: Score) -> str:
    value = score.per_thousand
    return "<0.001" if value and value < 0.001 else number(value, 3)


def heading(score: Score) -> str:
    return "Per 1,000 branches" if score.instructions is None else "Per 1,000 instructions"


def table(found: Sequence[Score]) -> Table:
    most = max(each.mispredicts for each in found) or 1
    rows: list[list[Cell | str]] = [
        [
            *(each.name, number(each.bits), number(each.mispredicts), str(each.rate)),
            Cell(per_thousand(each), each.mispredicts / most),
        ]
        for each in found
    ]
    first = found[0]
    caption = f"Of {first.rate.whole:,} conditional branches"
    if first.instructions is None:
        caption += "; the trace does not count instructions"
    else:
        caption += f" in {first.instructions:,} instructions"
    return Table(["Predictor", "Bits", "Mispredicts", "Rate", heading(first)], rows, caption)


def budgets(found: Sequence[Score]) -> list[Block]:
    winners = predictors.best_by_budget(found)
    if len(winners) < 2 or not found[0].rate.whole:
        return []
    rows = [
        [
            format_bytes(budget // 8),
            each.name,
            number(each.bits),
            str(each.rate),
            per_thousand(each),
        ]
        for budget, each in winners
    ]
    columns = ["At most", "Best", "Bits", "Rate", heading(found[0])]
    return [Table(columns, rows, text_columns=(0, 1))]


def chart(found: Sequence[Score], whose: str = "") -> list[Block]:
    """Against storage if any kind has several sizes, or else as bars."""
    if len(found) < 2 or not found[0].rate.whole:
        return []
    unit = found[0].unit
    suffix = f": {whose}" if whose else ""
    curves = predictors.curves(found)
    heights = [each.per_thousand or 0 for each in found]
    if all(len(curve) < 2 for curve in curves.values()) and len(found) <= trends.MOST_BARS:
        bars = Series("", range(len(found)), heights)
        names = [each.name for each in found]
        return [Chart(unit.capitalize() + suffix, "bars", "", unit, [bars], names)]
    if not curves:
        return []
    series = [
        Series(name, [each.bits or 0 for each in curve], [each.per_thousand or 0 for each in curve])
        for name, curve in curves.items()
    ]
    series += [
        Series(f"{each.name} (0 bits)", series[0].x[:1], [each.per_thousand or 0], is_level=True)
        for each in found
        if each.bits == 0
    ]
    title = f"{unit.capitalize()} against storage{suffix}"
    is_wide = trends.is_wide([y for each in series for y in each.y])
    blocks: list[Block] = [
        Chart(title, "lines", "storage in bits", unit, series, log_x=True, log_y=is_wide)
    ]
    if any(name.endswith("at its best") for name in curves):
        blocks.append(
            Note(
                "A kind at its best had several numbers swept. Its curve joins those that nothing "
                "of that kind and their size or less beats; the table has them all."
            )
        )
    return blocks
