"""The textbook's tables: of the steps, and of a cache's contents."""

from collections.abc import Sequence, Set
from itertools import islice

from missrate.analysis.steps import (
    Access,
    Branch,
    Contents,
    accesses,
    branches,
    known_order,
    knows_dirty,
)
from missrate.model.geometry import LOWER_LEVELS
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

Cells = list[tuple[str, str]]
"""One row: each column's title, and its text."""

# What a worksheet gives. The other columns are to be worked out.
_GIVEN = ("#", "core", "kind", "address", "word address", "bytes", "branch", "goes")
_WORDS_OF_ACCESSES = ("kind", "hit or miss", "cause", "victim", "states after", "also")
_IN_WORDS = (*_WORDS_OF_ACCESSES, *LOWER_LEVELS, "goes", "guess", "right or wrong")
_REMARKS = {
    "victim_hits": "from the victim buffer",
    "prefetch_fills": "prefetches",
    "upgrades": "upgrade",
    "transfers": "from another core",
    "true_sharing": "true sharing",
    "false_sharing": "false sharing",
    "TLB_misses": "TLB miss",
}


def written(number: int, steps: Steps) -> str:
    """An address or a tag, as the user writes them."""
    return str(number) if steps.typed == "decimal" else f"{number:#x}"


def steps_table(steps: Steps, most: int, left_out: Set[str], is_blank: bool = False) -> Table:
    """`left_out` has titles of columns."""
    if steps.of_branches:
        rows = [_branch_cells(branch, steps) for branch in islice(branches(steps), most)]
    else:
        rows = [_access_cells(access, steps) for access in islice(accesses(steps), most)]
        left_out = left_out | _needless_columns(steps)
    rows = [[(title, text) for title, text in row if title not in left_out] for row in rows]
    titles = [title for title, _ in rows[0]]
    return Table(
        titles,
        [[text if title in _GIVEN or not is_blank else "" for title, text in row] for row in rows],
        text_columns=[at for at, title in enumerate(titles) if title in _IN_WORDS],
    )


def _needless_columns(steps: Steps) -> set[str]:
    """Those of a worksheet are the same for any outcomes, so that they give nothing away."""
    line, has_cores = steps.caches[0].shape.line, steps.caches[0].core is not None
    is_needed = {
        "core": has_cores,
        "states after": has_cores,
        "kind": any(step.kind for step in steps.steps),
        "bytes": any(step.address % line + step.size > line for step in steps.steps),
        "also": any(_REMARKS.keys() & tally.keys() for tally in steps.tallies),
    }
    return {title for title in is_needed if not is_needed[title]}


def _access_cells(access: Access, steps: Steps) -> Cells:
    lower = dict.fromkeys(cache.level for cache in steps.caches if cache.level != "D1")
    return [
        ("#", str(access.number)),
        ("core", str(access.step.core)),
        ("kind", ACCESS_KINDS[access.step.kind]),
        ("word address" if steps.word > 1 else "address", written(access.address, steps)),
        ("bytes", str(access.step.size)),
        ("tag", written(access.tag, steps)),
        ("set", str(access.set)),
        ("offset", str(access.offset)),
        ("hit or miss", access.outcome),
        ("cause", access.cause),
        ("victim", _victims(access, steps)),
        ("states after", " ".join(access.states)),
        *((level, access.below.get(level, "")) for level in lower),
        ("also", ", ".join(text for event, text in _REMARKS.items() if event in access.counts)),
    ]


def _victims(access: Access, steps: Steps) -> str:
    sets, texts = steps.caches[0].shape.sets, []
    for visit in access.evicted:
        tag, its_set = divmod(visit.evicted_plus_one - 1, sets)
        where = "" if its_set == access.set else f" of set {its_set}"
        dirty = " (dirty)" if visit.evicted_was_dirty else ""
        texts.append(f"tag {written(tag, steps)}{where}{dirty}")
    return ", ".join(texts)


def _branch_cells(branch: Branch, steps: Steps) -> Cells:
    cells = [("#", str(branch.number)), ("branch", f"{branch.step.address:#x}")]
    cells.append(("goes", "taken" if branch.step.kind else "not taken"))
    for table, (lookup, after) in zip(steps.tables, branch.lookups, strict=False):
        if table.bits:
            digits = f"0{table.bits}b" if table.is_history else "d"
            cells += [("index", str(lookup.entry))] if table.entries > 1 else []
            cells.append((entry_name(table), f"{lookup.value:{digits}} → {after:{digits}}"))
    cells.append(("guess", "taken" if branch.guess else "not taken"))
    return [*cells, ("right or wrong", "wrong" if branch.is_wrong else "right")]


def entry_name(table: PredictorTable) -> str:
    return table.name.replace("histories", "history").removesuffix("s")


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
