"""Turns the simulator's `steps` into Steps."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from missrate.model.counts import Counts
from missrate.model.geometry import Geometry, Level
from missrate.model.machine import Machine
from missrate.model.record import Record
from missrate.model.steps import (
    Change,
    Datum,
    Lookup,
    Place,
    PredictorTable,
    Step,
    SteppedCache,
    Steps,
    Visit,
)
from missrate.tools.tracer.findings import Findings, Row


class FollowedCache(Record):
    level: Level
    core: int
    is_victim_buffer: bool
    is_whole: bool


class Reached(NamedTuple):
    """What the recorder's following of calls says of a step. 0 stands for none."""

    local: int
    """The number of its local array, from 1."""
    function: int
    """The number, from 1, of the innermost call that is followed. Only that `parameter` of it has
    a `pointer` into the step's heap block."""
    parameter: int
    pointer: int
    instruction: int
    """As linked."""


class Stepped(Record):
    steps: list[Row]
    """An address, a size, a kind, a core and a tally; a file and a function, as indexes of Costs'
    `names`, and a line; a region, the rest of its Datum, and how it was Reached."""
    tallies: list[str]
    caches: list[FollowedCache] = []
    tables: list[PredictorTable] = []
    at_start: list[Change] = []
    changes: list[Change] = []
    visits: list[Visit] = []
    lookups: list[Lookup] = []


def read_steps(findings: Findings, first: int, of_branches: bool) -> tuple[Steps, list[Reached]]:
    (found,), (costs,) = findings.answers("steps", Stepped), findings.document.costs
    places: dict[tuple[int, ...], int] = {}
    data: dict[tuple[int, ...], int] = {}
    steps, reached = [], []
    for address, size, kind, core, tally, *rest in found.steps:
        place = places.setdefault(tuple(rest[:3]), len(places))
        datum = data.setdefault(tuple(rest[3:8]), len(data))
        reached.append(Reached(*rest[7:]))
        steps.append(Step(address, size, kind, core, tally, place, datum))
    events = findings.events(dict.fromkeys(costs.counters, 1))
    regions = findings.region_names()
    window = Steps(
        first=first,
        of_branches=of_branches,
        steps=steps,
        tallies=[_tally(text, events) for text in found.tallies],
        places=[
            Place(file=costs.names[file], function=costs.names[function], line=line)
            for file, function, line in places
        ],
        data=[
            Datum(name=regions[region], low=low, high=high, block=block)
            for region, low, high, block, _ in data
        ],
        caches=[_cache(followed, findings.plan.machine) for followed in found.caches],
        tables=found.tables,
        changes=found.at_start + found.changes,
        visits=found.visits,
        lookups=found.lookups,
    )
    return window, reached


def _tally(text: str, events: Mapping[str, str]) -> Counts:
    amounts: Counter[str] = Counter()
    for entry in text.split():
        counter, _, amount = entry.partition("=")
        amounts[counter] += int(amount)
    return {event: amounts[counter] for event, counter in events.items() if amounts[counter]}


def _cache(followed: FollowedCache, machine: Machine) -> SteppedCache:
    shape = machine.cache(followed.level)
    if followed.is_victim_buffer:
        shape = Geometry(size=machine.victim * shape.line, ways=machine.victim, line=shape.line)
    core = followed.core if machine.cores and followed.level != "LL" else None
    return SteppedCache(**followed.model_dump(exclude={"core"}), core=core, shape=shape)
