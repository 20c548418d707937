"""The textbook's tables: of the steps, and of a cache's contents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from missrate.analysis.steps import (
    Access,
    Branch,
    Contents,
    accesses,
    branches,
    known_order,
    knows_dirty,
)
from missrate.model.machine import Machine
from missrate.model.steps import (
    ACCESS_KINDS,
    DIRTY,
    STATE_SHIFT,
    STATES,
    Change,
    PredictorTable,
    SteppedCache,
    Steps,
)
from missrate.report.document import Table

Row = TypeVar("Row", Access, Branch)
_REMARKS = {
    "victim_hits": "from the victim buffer",
    "prefetch_fills": "prefetches",
    "upgrades": "upgrade",
    "transfers": "from another core",
    "true_sharing": "true sharing",
    "false_sharing": "false sharing",
    "TLB_misses": "TLB miss",
}


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    text_of: Callable[[Row], str]
    is_number: bool = True
    is_given: bool = False
    """On a worksheet. The others are to be worked out."""


def written(number: int, steps: Steps) -> str:
    """An address or a tag, as the user writes them."""
    return str(number) if steps.typed == "decimal" else f"{number:#x}"


def access_columns(steps: Steps) -> list[Column[Access]]:
    """The same for any outcomes, so that a worksheet's columns give nothing away."""
    columns: list[Column[Access]] = [Column("#", lambda a: str(a.number), is_given=True)]
    if steps.caches[0].core is not None:
        columns.append(Column("core", lambda a: str(a.step.core), is_given=True))
    if any(step.kind for step in steps.steps):
        columns.append(Column("kind", lambda a: ACCESS_KINDS[a.step.kind], False, True))
    title = "word address" if steps.word > 1 else "address"
    columns.append(Column(title, lambda a: written(a.address, steps), is_given=True))
    line = steps.caches[0].shape.line
    if any(step.address % line + step.size > line for step in steps.steps):
        columns.append(Column("bytes", lambda a: str(a.step.size), is_given=True))
    columns += [
        Column("tag", lambda a: written(a.tag, steps)),
        Column("set", lambda a: str(a.set)),
        Column("offset", lambda a: str(a.offset)),
        Column("hit or miss", lambda a: a.outcome, False),
        Column("cause", lambda a: a.cause, False),
        Column("victim", lambda a: _victims(a, steps), False),
    ]
    if steps.caches[0].core is not None:
        columns.append(Column("states after", lambda a: " ".join(a.states), False))
    return columns


def further_columns(steps: Steps, machine: Machine) -> list[Column[Access]]:
    def outcome_in(level: str) -> Column[Access]:
        return Column(
            level, lambda a: {str(k): v for k, v in a.below.items()}.get(level, ""), False
        )

    lower = dict.fromkeys(cache.level for cache in steps.caches if cache.level != "D1")
    columns = [outcome_in(level) for level in lower]
    if machine.is_hierarchy and any(_REMARKS.keys() & tally.keys() for tally in steps.tallies):
        columns.append(Column("also", _remarks, False))
    return columns


def _remarks(access: Access) -> str:
    return ", ".join(text for event, text in _REMARKS.items() if event in access.counts)


def _victims(access: Access, steps: Steps) -> str:
    sets, texts = steps.caches[0].shape.sets, []
    for visit in access.evicted:
        tag, its_set = divmod(visit.evicted_plus_one - 1, sets)
        where = "" if its_set == access.set else f" of set {its_set}"
        dirty = " (dirty)" if visit.evicted_was_dirty else ""
        texts.append(f"tag {written(tag, steps)}{where}{dirty}")
    return ", ".join(texts)


def branch_columns(steps: Steps) -> list[Column[Branch]]:
    def way(is_taken: int) -> str:
        return "taken" if is_taken else "not taken"

    columns: list[Column[Branch]] = [
        Column("#", lambda b: str(b.number), is_given=True),
        Column("branch", lambda b: f"{b.step.address:#x}", is_given=True),
        Column("goes", lambda b: way(b.step.kind), False, True),
    ]
    for at, table in enumerate(steps.tables):
        columns += _table_columns(at, table) if table.bits else []
    return [
        *columns,
        Column("guess", lambda b: way(b.guess), False),
        Column("right or wrong", lambda b: "wrong" if b.is_wrong else "right", False),
    ]


def entry_name(table: PredictorTable) -> str:
    return table.name.replace("histories", "history").removesuffix("s")


def _table_columns(at: int, table: PredictorTable) -> list[Column[Branch]]:
    def value(number: int) -> str:
        return f"{number:0{table.bits}b}" if table.is_history else str(number)

    def change(branch: Branch) -> str:
        lookup, after = branch.lookups[at]
        return f"{value(lookup.value)} → {value(after)}"

    entry: Column[Branch] = Column("index", lambda b: str(b.lookups[at][0].entry))
    return [*([entry] if table.entries > 1 else []), Column(entry_name(table), change)]


def table_of(columns: Sequence[Column[Row]], rows: Sequence[Row], is_blank: bool = False) -> Table:
    return Table(
        [column.title for column in columns],
        [[c.text_of(row) if c.is_given or not is_blank else "" for c in columns] for row in rows],
        text_columns=[at for at, column in enumerate(columns) if not column.is_number],
    )


def steps_table(steps: Steps, machine: Machine, most: int) -> Table:
    if steps.of_branches:
        return table_of(branch_columns(steps), [*islice(branches(steps), most)])
    columns = access_columns(steps) + further_columns(steps, machine)
    return table_of(columns, [*islice(accesses(steps), most)])


def cache_name(cache: SteppedCache) -> str:
    name = "victim buffer" if cache.is_victim_buffer else cache.level
    return name if cache.core is None else f"core {cache.core}'s {name}"


def contents_table(
    steps: Steps, machine: Machine, part: int, contents: Contents | None, caption: str
) -> Table:
    """Without contents it is blank."""
    cache = steps.caches[part]
    ways, rows = range(cache.shape.ways), []
    for at in range(cache.shape.sets):
        held = [(contents or {}).get((part, at * len(ways) + way)) for way in ways]
        lines = [way if way and way.value else None for way in held]
        texts = [_way_text(way, lines, steps, machine) if way else "empty" for way in lines]
        rows.append([str(at), *("" if contents is None else text for text in texts)])
    columns = ["set", *(f"way {way}" for way in ways)]
    return Table(columns, rows, caption, text_columns=range(1, len(columns)))


def _way_text(line: Change, ways: Sequence[Change | None], steps: Steps, machine: Machine) -> str:
    cache = steps.caches[line.part]
    words = [f"tag {written((line.value - 1) // cache.shape.sets, steps)}"]
    if cache.core is not None:
        words.append(STATES[line.flags >> STATE_SHIFT])
    elif line.flags & DIRTY and knows_dirty(cache, machine):
        words.append("dirty")
    order = known_order(cache, machine)
    if order == "always" or (order == "full" and all(ways)):
        words.append(f"out #{sum(1 for way in ways if way and way.turn <= line.turn)}")
    return ", ".join(words)
