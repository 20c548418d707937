"""Reads a recorded window as the textbook's table does. Nothing here simulates."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from missrate.model.counts import Counts, level_event
from missrate.model.explanation import CAUSES, OTHER_CAUSES
from missrate.model.geometry import Level
from missrate.model.machine import Machine
from missrate.model.own_part import is_own
from missrate.model.steps import (
    ANSWERS,
    ORIGINS,
    STATE_SHIFT,
    STATES,
    Change,
    Lookup,
    Step,
    SteppedCache,
    Steps,
    Visit,
)

Row = TypeVar("Row", Change, Visit, Lookup)
Contents = dict[tuple[int, int], Change]
_DEMANDS = (ORIGINS.index("read"), ORIGINS.index("write"))
_MISSES = (ANSWERS.index("miss"), ANSWERS.index("victim buffer"))


@dataclass(frozen=True)
class Access:
    """Addresses and the offset are in words, if the list of addresses was."""

    number: int
    step: Step
    address: int
    tag: int
    set: int
    offset: int
    cause: str
    """Empty for a hit."""
    lines: int
    evicted: list[Visit]
    """From D1: for the access itself, and then for its prefetches."""
    below: dict[Level, str]
    """A hit or a miss in each lower level that it reached."""
    states: str
    """Of its line afterwards, a letter for each core."""
    counts: Counts

    @property
    def outcome(self) -> str:
        return "miss" if self.cause else "hit"

    @property
    def victim(self) -> Visit | None:
        return next((visit for visit in self.evicted if visit.origin in _DEMANDS), None)


@dataclass(frozen=True)
class Branch:
    number: int
    step: Step
    is_wrong: bool
    lookups: list[tuple[Lookup, int]]
    """Each with the entry's value afterwards."""

    @property
    def guess(self) -> bool:
        return bool(self.step.kind) != self.is_wrong


def by_step(rows: Iterable[Row], steps: Steps) -> list[list[Row]]:
    """Index 0 is the start."""
    found: list[list[Row]] = [[] for _ in range(len(steps.steps) + 1)]
    for row in rows:
        found[row.step].append(row)
    return found


def cause_in(counts: Counts, level: Level = "D1") -> str:
    return next((c for c in (*CAUSES, *OTHER_CAUSES) if level_event(level, c) in counts), "")


def window_counts(steps: Steps) -> Counter[str]:
    total: Counter[str] = Counter()
    for tally, times in Counter(step.tally for step in steps.steps).items():
        total.update({event: times * count for event, count in steps.tallies[tally].items()})
    return total


def accesses(steps: Steps) -> Iterator[Access]:
    shape, word = steps.caches[0].shape, steps.word
    causes = [cause_in(counts) for counts in steps.tallies]
    visits, states = by_step(steps.visits, steps), _states(steps)
    for at, step in enumerate(steps.steps, 1):
        line, offset = divmod(step.address, shape.line)
        own = [visit for visit in visits[at] if steps.caches[visit.part].level == "D1"]
        below: dict[Level, str] = {}
        for visit in visits[at]:
            level = steps.caches[visit.part].level
            if level != "D1" and visit.origin in _DEMANDS and below.get(level) != "miss":
                below[level] = "miss" if visit.answer in _MISSES else "hit"
        yield Access(
            number=steps.first + at - 1,
            step=step,
            address=step.address // word,
            tag=line // shape.sets,
            set=line % shape.sets,
            offset=offset // word,
            cause=causes[step.tally],
            lines=sum(visit.origin in _DEMANDS for visit in own),
            evicted=[visit for visit in own if visit.evicted_plus_one],
            below=below,
            states=next(states),
            counts=steps.tallies[step.tally],
        )


def _states(steps: Steps) -> Iterator[str]:
    cores = sorted({cache.core for cache in steps.caches if cache.core is not None})
    if not cores:
        yield from ("" for _ in steps.steps)
        return
    held: dict[tuple[int, int], int] = {}
    copies: dict[int, dict[tuple[int, int], int]] = {}
    for at, changes in enumerate(by_step(steps.changes, steps)):
        for change in changes:
            way = change.part, change.slot
            if steps.caches[change.part].core is not None:
                copies.get(held.get(way, 0), {}).pop(way, None)
                held[way] = change.value
                copies.setdefault(change.value, {})[way] = change.flags >> STATE_SHIFT
        if at:
            line = steps.steps[at - 1].address // steps.caches[0].shape.line
            known = {steps.caches[p].core: s for (p, _), s in copies.get(line + 1, {}).items()}
            yield "".join(STATES[known.get(core, 0)] for core in cores)


def branches(steps: Steps) -> Iterator[Branch]:
    lookups, changes = by_step(steps.lookups, steps), by_step(steps.changes, steps)
    for at, step in enumerate(steps.steps, 1):
        after = {
            (change.part, change.slot): change.value for change in changes[at] if change.by_step
        }
        yield Branch(
            number=steps.first + at - 1,
            step=step,
            is_wrong="Bcm" in steps.tallies[step.tally],
            lookups=[
                (lookup, after.get((lookup.part, lookup.entry), lookup.value))
                for lookup in lookups[at]
            ],
        )


def contents_after(steps: Steps, step: int) -> Contents:
    """By part and slot."""
    return {(change.part, change.slot): change for change in steps.changes if change.step <= step}


def known_order(cache: SteppedCache, machine: Machine) -> str:
    """When the turns say which line leaves next: `always`, `never`, or in a `full` set."""
    replacement = "fifo" if cache.is_victim_buffer else machine.policy_of(cache.level).replacement
    if replacement == "random" or is_own(replacement) or cache.shape.ways == 1:
        return "never"
    # Filling an empty way turns the tree.
    return "full" if replacement == "plru" else "always"


def knows_dirty(cache: SteppedCache, machine: Machine) -> bool:
    """A lower level that is never told of writes cannot know which of its lines are dirty."""
    return cache.level == "D1" or machine.pass_writes
