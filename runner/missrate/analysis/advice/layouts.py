"""The changes of layout that are worth simulating."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from missrate.analysis import sharing
from missrate.analysis.advice import sharing_cures
from missrate.analysis.rates import Rate
from missrate.model.advice import Advice, Kind, Relayout, round_up
from missrate.model.explanation import Explanation
from missrate.model.geometry import Geometry
from missrate.model.result import Measurement
from missrate.model.units import format_bytes
from missrate.model.usage import SITE, FieldUse, Usage, title_of

MOST_DATA = 3
LEAST_SHARE = 0.1
BUSY_SHARES = (0.1, 0.4)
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
        return title_of(self.name)

    def advice(self, kind: Kind, change: str, evidence: str, by: int | None = None) -> Advice:
        place = {"data": self.name, "file": self.usage.file, "line": self.usage.line}
        words = {"kind": kind, "change": change, "evidence": evidence, "bytes": by}
        return Advice.model_validate(place | words | {"misses_now": self.all_misses})

    def relayout(self, row: int, new_row: int, shift: int = 0) -> Relayout:
        low = self.usage.address + self.usage.first_element
        high = self.usage.address + self.usage.size
        growth = shift + -(-(high - low) // row) * (new_row - row)
        return self.with_room(Relayout(low, high, row, new_row, shift, growth=growth))

    def with_room(self, relayout: Relayout) -> Relayout:
        """What lies after it moves up, by as much as its place's alignment needs."""
        usage, growth = self.usage, relayout.growth
        if SITE.fullmatch(self.name) and usage.size >= MAPPED_APART:
            end = usage.address % PAGE + usage.size + 8
            growth = round_up(end + growth, PAGE) - round_up(end, PAGE)
        limit = max(usage.address + usage.size + usage.room, relayout.high)
        return replace(relayout, limit=limit, growth=round_up(growth, 16))

    def whole_elements(self, size: int) -> int:
        """An array can only be made longer by whole elements."""
        return round_up(size, self.usage.element or 1)


def candidates(measurement: Measurement) -> list[Candidate]:
    explanation, machine = measurement.explanation, measurement.machine
    assert explanation and machine
    misses = sum(symbol.misses for symbol in explanation.symbols.values())
    arrays = {
        n: Array(n, usage, misses) for n, usage in explanation.usage.items() if usage.blocks == 1
    }
    found = list(_parted(measurement, arrays))
    ranked = sorted(explanation.symbols.items(), key=lambda pair: -pair[1].misses)
    for name, outcomes in ranked[:MOST_DATA]:
        if name in arrays and outcomes.misses >= LEAST_SHARE * misses:
            found += _splits(arrays[name])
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
    # A stride alone does not make a matrix. A type does, and so does going column by column.
    has_rows = row == usage.row or usage.changes_column
    own = Rate(conflicts.get(array.name, 0), sum(conflicts.values()))
    evidence = f"{array.title} has {explanation.symbols[array.name].conflict:,} conflict misses"
    if own.part * 2 > own.whole:
        parts = "rows" if has_rows else "accesses"
        evidence += (
            f", and {own} are its own {parts}, {row:,} bytes apart, meeting in the same sets"
        )
    elif has_rows:
        evidence += f", and rows of {row:,} bytes"
    for by in dict.fromkeys(map(array.whole_elements, (cache.line, 2 * cache.line))):
        change = f"Pad each row of {array.title} by {by} bytes"
        if not has_rows:
            change = f"Leave {by} unused bytes after every {row:,} bytes of {array.title}"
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
    for by in dict.fromkeys(map(array.whole_elements, (min(2 * cache.line, span // 2), span // 2))):
        # A variable declared before it would not do: the compiler chooses their order.
        change = f"Make {array.title} {by:,} bytes longer, and leave its first {by:,} bytes unused"
        yield Candidate(array.advice("shift", change, evidence, by), array.relayout(size, size, by))


def _splits(array: Array) -> Iterator[Candidate]:
    """Filling a long field once takes many accesses, so a stricter choice is tried too."""
    fields = array.usage.fields
    busiest = max((field.accesses for field in fields), default=0)
    usual, strict = (
        [field for field in fields if field.accesses > share * busiest] for share in BUSY_SHARES
    )
    yield from _split(array, usual)
    yield from _split(array, strict) if strict != usual else ()


def _split(array: Array, hot: Sequence[FieldUse]) -> Iterator[Candidate]:
    usage = array.usage
    cold = [field for field in usage.fields if field not in hot]
    if not (hot and cold) or usage.size < 2 * usage.element:
        return
    count = (usage.size - usage.first_element) // usage.element
    hot_size, hot_moves = _packed(hot, 0)
    if 3 * hot_size > 2 * usage.element:
        return
    cold_start = round_up(count * hot_size, 32)
    cold_size, cold_moves = _packed(cold, cold_start)
    names = ", ".join(field.name for field in hot)
    change = f"Split {array.title} into one array of {names} and another of its other fields"
    evidence = (
        f"Those take {hot_size} of each element's {usage.element} bytes, and only "
        f"{Rate(usage.used_bytes, usage.loaded_bytes)} of the bytes that are loaded are used."
    )
    growth = max(cold_start + count * cold_size - usage.size, 0)
    # With new rows of no bytes, the old padding between the fields takes no room.
    moved = replace(array.relayout(usage.element, 0), hot=hot_moves, cold=cold_moves, growth=growth)
    yield Candidate(array.advice("split-struct", change, evidence), array.with_room(moved))


def _packed(fields: Sequence[FieldUse], array_start: int) -> tuple[int, str]:
    """The size of a struct of just these fields, and how they move to an array of it."""
    end, starts = 0, []
    for field in fields:
        starts.append(round_up(end, field.alignment))
        end = starts[-1] + field.size
    size = round_up(end, max(field.alignment for field in fields))
    return size, "".join(
        f"{field.offset}.{field.size}.{array_start + start}.{size}/"
        for field, start in zip(fields, starts, strict=True)
    )


def _parted(measurement: Measurement, arrays: dict[str, Array]) -> Iterator[Candidate]:
    """The cures of false sharing."""
    seen, lines = set(), sharing.contended_lines(measurement)
    for line in lines:
        if not (array := arrays.get(line.region or line.data)):
            continue
        cure = sharing_cures.cure(measurement, line)
        if cure and cure.change not in seen:
            seen.add(cure.change)
            alike = [other for other in lines if other.holder == line.holder]
            misses = sum(other.counts["false_sharing"] for other in alike)
            evidence = f"{cure.reason}. That causes {misses:,} misses from false sharing."
            evidence = f"{evidence} {cure.caution}".strip()
            advice = array.advice(cure.kind, cure.change, evidence, cure.bytes)
            yield Candidate(advice, array.with_room(cure.relayout))
