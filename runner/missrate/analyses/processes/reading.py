"""Adds up what the simulators of all processes found, as if one had found it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from missrate.model.record import Record
from missrate.tools.tracer.findings import Costs, Document


class ProcessTotals(Record):
    """The sum's document has a list of these, under "processes"."""

    process: int
    parent: int | None
    command: str
    totals: dict[str, int]
    """By the simulator's names for its counters. Empty if some of its work was lost."""
    before_exec: int
    """Instructions that it ran before it became this command."""


def totals_of(documents: Sequence[Document]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for costs in (costs for document in documents for costs in document.costs):
        counts = np.array(costs.counts, np.int64).reshape(-1, len(costs.counters))
        totals.update(dict(zip(costs.counters, counts.sum(axis=0).tolist(), strict=True)))
    return dict(totals)


def added_up(documents: Sequence[Document], processes: Sequence[ProcessTotals]) -> Document:
    """The documents are of one plan."""
    points = [
        {counter: sum(point[counter] for point in same) for counter in same[0]}
        for same in zip(*(document.points for document in documents), strict=True)
    ]
    costs = [costs for document in documents for costs in document.costs]
    return documents[0].model_copy(
        update={
            "instructions": sum(document.instructions for document in documents),
            "longest_access": max(document.longest_access for document in documents),
            "points": points,
            "costs": [_by_place(costs)] if costs else [],
            "processes": processes,
        }
    )


def _by_place(parts: Sequence[Costs]) -> Costs:
    """Each simulator has numbered the names in its own way."""
    numbers: dict[str, int] = {}
    rows: dict[tuple[int, int, int], list[int]] = {}
    for costs in parts:
        renumbered = [numbers.setdefault(name, len(numbers)) for name in costs.names]
        for (file, function, line), counts in zip(costs.places, costs.counts, strict=True):
            place = renumbered[file], renumbered[function], line
            earlier = rows.get(place)
            rows[place] = [*map(sum, zip(earlier, counts, strict=True))] if earlier else counts
    return Costs(
        counters=parts[0].counters, names=[*numbers], places=[*rows], counts=[*rows.values()]
    )
