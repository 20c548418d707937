"""The changes of layout that are worth simulating."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from missrate.analysis import sharing
from missrate.analysis.rates import Rate
from missrate.model.advice import Advice, Kind, Relayout
from missrate.model.explanation import Explanation
from missrate.model.geometry import Geometry
from missrate.model.result import Measurement
from missrate.model.units import format_bytes
from missrate.model.usage import SITE, FieldUse, Usage

MOST_DATA = 3
LEAST_SHARE = 0.1
PAGE = 4096
# From this size, malloc maps a block apart from the others.
MAPPED_APART = 128 << 10


@dataclass(frozen=True)
class Candidate:
    advice: Advice
    relayout: Relayout


@dataclass(frozen=True)
class Array:
    """A variable, or a line's only heap block."""

    name: str
    usage: Usage
    all_misses: int

    @property
    def title(self) -> str:
        return f"the block from {self.name}" if SITE.fullmatch(self.name) else self.name

    def advice(self, kind: Kind, change: str, evidence: str, by: int | None = None) -> Advice:
        place = {"data": self.name, "file": self.usage.file, "line": self.usage.line}
        words = {"kind": kind, "change": change, "evidence": evidence, "bytes": by}
        return Advice.model_validate(place | words | {"misses_now": self.all_misses})

    def relayout(self, row: int, new_row: int, shift: int = 0) -> Relayout:
        """What lies after it moves up, by as much as its place's alignment needs."""
        usage = self.usage
        growth = shift + -(-usage.size // row) * (new_row - row)
        is_mapped = SITE.fullmatch(self.name) and usage.size >= MAPPED_APART
        if is_mapped:
            pages = [
                -(-(usage.address % PAGE + usage.size + more + 8) // PAGE) for more in (0, growth)
            ]
            growth = PAGE * (pages[1] - pages[0])
        high = usage.address + usage.size
        return Relayout(
            usage.address, high, row, new_row, shift, high + usage.room, _up(growth, 16)
        )


def candidates(measurement: Measurement) -> list[Candidate]:
    explanation, machine = measurement.explanation, measurement.machine
    assert explanation and machine
    misses = sum(each.misses for each in explanation.symbols.values())
    arrays = {
        n: Array(n, usage, misses) for n, usage in explanation.usage.items() if usage.blocks == 1
    }
    found = list(_padded_slots(measurement, arrays, machine.D1.line))
    ranked = sorted(explanation.symbols.items(), key=lambda pair: -pair[1].misses)
    for name, outcomes in ranked[:MOST_DATA]:
        if name in arrays and outcomes.misses >= LEAST_SHARE * misses:
            found += _split(arrays[name])
        if name in arrays and outcomes.conflict >= LEAST_SHARE * misses and machine.D1.sets > 1:
            found += _padded_rows(arrays[name], explanation, machine.D1)
            found += _shifted(arrays[name], explanation, machine.D1)
    return found


def _conflicts(explanation: Explanation, victim: str) -> dict[str, int]:
    """By evictor, the worst first."""
    return {e.evictor: e.conflict_misses for e in explanation.evictions if e.victim == victim}


def _padded_rows(array: Array, explanation: Explanation, cache: Geometry) -> Iterator[Candidate]:
    usage, conflicts = array.usage, _conflicts(explanation, array.name)
    row = 0 if usage.fields else abs(usage.stride or 0)
    # A function may take an array for one with other rows than it was declared with.
    if usage.row and (row < 2 * cache.line or row % usage.row == 0):
        row = usage.row
    if row < 2 * cache.line or usage.size < 2 * row:
        return
    own = Rate(conflicts.get(array.name, 0), sum(conflicts.values()))
    evidence = f"{array.title} has {explanation.symbols[array.name].conflict:,} conflict misses"
    if own.part * 2 > own.whole:
        evidence += f", and {own} are its own rows, {row:,} bytes apart, meeting in the same sets"
    for by in (cache.line, 2 * cache.line):
        change = f"Pad each row of {array.title} by {by} bytes"
        yield Candidate(
            array.advice("pad-rows", change, f"{evidence}.", by), array.relayout(row, row + by)
        )


def _shifted(array: Array, explanation: Explanation, cache: Geometry) -> Iterator[Candidate]:
    conflicts = _conflicts(explanation, array.name)
    others = [name for name in conflicts if name != array.name]
    if 2 * conflicts.get(array.name, 0) >= sum(conflicts.values()):
        return
    span, size = cache.sets * cache.line, array.usage.size
    evidence = (
        f"{array.title} loses lines to {others[0]} in {conflicts[others[0]]:,} conflict misses: "
        f"addresses a multiple of {format_bytes(span)} apart compete for one set."
    )
    for by in dict.fromkeys((min(2 * cache.line, span // 2), span // 2)):
        change = f"Start {array.title} {by:,} bytes later, with that much padding before it"
        yield Candidate(array.advice("shift", change, evidence, by), array.relayout(size, size, by))


def _split(array: Array) -> Iterator[Candidate]:
    usage = array.usage
    busiest = max((field.accesses for field in usage.fields), default=0)
    hot = [field for field in usage.fields if field.accesses > LEAST_SHARE * busiest]
    if not hot or usage.size < 2 * usage.element:
        return
    end, places = 0, ""
    for field in hot:
        start = _up(end, _alignment(field))
        end, places = start + field.size, f"{places}{field.offset}.{field.size}.{start}/"
    new_size = _up(end, max(map(_alignment, hot)))
    if 3 * new_size > 2 * usage.element:
        return
    names = ", ".join(field.name for field in hot)
    change = f"Split {array.title} into one array of {names} and another of its other fields"
    evidence = (
        f"Those are {new_size} of each element's {usage.element} bytes, and only "
        f"{Rate(usage.used_bytes, usage.loaded_bytes)} of the bytes that are loaded are used."
    )
    grown = array.relayout(usage.element, usage.element + new_size)
    yield Candidate(
        array.advice("split-struct", change, evidence), replace(grown, new_row=new_size, hot=places)
    )


def _padded_slots(
    measurement: Measurement, arrays: dict[str, Array], size: int
) -> Iterator[Candidate]:
    seen = set()
    for line in sharing.contended_lines(measurement):
        writers = [user for user in sharing.main_users(line) if user.writes]
        firsts = {min(min(u.offsets) for u in writers if u.core == user.core) for user in writers}
        array = arrays.get(line.region or line.data)
        if not array or array.name in seen or len(firsts) < 2:
            continue
        seen.add(array.name)
        slot = min(after - before for before, after in pairwise(sorted(firsts)))
        by = size - slot
        change = f"Pad each thread's slot of {array.title} by {by} bytes, to a whole line"
        evidence = (
            f"Cores write slots {slot} bytes apart in one line, which has "
            f"{line.counts['false_sharing']:,} misses from false sharing."
        )
        yield Candidate(
            array.advice("pad-sharing", change, evidence, by), array.relayout(slot, size)
        )


def _alignment(field: FieldUse) -> int:
    """As far as its size and its present place tell."""
    return min(8, field.size & -field.size, field.offset & -field.offset or 8)


def _up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
