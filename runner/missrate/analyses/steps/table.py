"""The rows of steps.csv."""

from missrate.analysis.steps import Access, Branch, accesses, branches
from missrate.host.csv_file import Field
from missrate.model.result import UNKNOWN, Measurement
from missrate.model.steps import ACCESS_KINDS, Datum, Step, Steps, Visit

# Columns wherever the run counts them.
_EVENTS = (
    *("writebacks", "victim_hits", "prefetch_fills", "TLB_misses"),
    *("invalidations", "upgrades", "transfers", "true_sharing", "false_sharing"),
)


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    if not (steps := measurement.steps):
        return {}
    if steps.of_branches:
        rows = [_branch_row(branch, steps) for branch in branches(steps)]
    else:
        events = [event for event in _EVENTS if event in measurement.counts]
        rows = [_access_row(access, steps, events) for access in accesses(steps)]
    if not measurement.trace:
        views = {at: steps.views[view] for at, view in steps.viewed}
        for at, (row, step) in enumerate(zip(rows, steps.steps, strict=True)):
            row |= _origin(step, steps, views.get(at))
    return {"steps": rows}


def _access_row(access: Access, steps: Steps, events: list[str]) -> dict[str, Field]:
    shape, victim = steps.caches[0].shape, access.victim

    def address_of(visit: Visit) -> int:
        return (visit.evicted_plus_one - 1) * shape.line // steps.word

    row: dict[str, Field] = {
        "step": access.number,
        "address": access.address,
        "tag": access.tag,
        "set": access.set,
        "offset": access.offset,
        "outcome": access.outcome,
        "cause": access.cause,
        "evicted": address_of(victim) if victim else None,
        "evicted_tag": (victim.evicted_plus_one - 1) // shape.sets if victim else None,
        "also_evicted": " ".join(str(address_of(v)) for v in access.evicted if v is not victim),
        "kind": ACCESS_KINDS[access.step.kind],
        "byte_address": access.step.address,
        "size": access.step.size,
        "lines": access.lines,
    }
    if access.states:
        row |= {"core": access.step.core, "states": access.states}
    for level in dict.fromkeys(cache.level for cache in steps.caches if cache.level != "D1"):
        row[f"{level}_outcome"] = access.below.get(level)
    return row | {event: access.counts.get(event, 0) for event in events}


def _branch_row(branch: Branch, steps: Steps) -> dict[str, Field]:
    row: dict[str, Field] = {
        "step": branch.number,
        "address": branch.step.address,
        "taken": branch.step.kind,
        "predicted": int(branch.guess),
        "outcome": "miss" if branch.is_wrong else "hit",
    }
    for lookup, after in branch.lookups:
        table = steps.tables[lookup.part]
        name = table.name.replace(" ", "_")
        if table.name != "global history":
            row[f"{name}_index"] = lookup.entry
        row |= {f"{name}_before": lookup.value, f"{name}_after": after}
    return row


def _origin(step: Step, steps: Steps, view: Datum | None) -> dict[str, Field]:
    place, datum = steps.places[step.place], steps.data[step.datum]
    row: dict[str, Field] = {
        "function": None if place.function == UNKNOWN else place.function,
        "file": None if place.file == UNKNOWN else place.file,
        "line": place.line or None,
    }
    if not steps.of_branches:
        row |= {"data": datum.name, "data_offset": step.address - datum.low if datum.high else None}
        row["element"] = (view or datum).element_at(step.address) or None
    return row
