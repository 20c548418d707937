"""The changes of layout that are worth simulating."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from missrate.analysis import sharing
from missrate.analysis.advice import placing, sharing_cures, spreading
from missrate.analysis.advice.arrays import (
    LEAST_SHARE,
    Array,
    Candidate,
    array_named,
    candidate,
    conflicts_of,
)
from missrate.analysis.rates import Rate
from missrate.model.advice import Relayout, round_up
from missrate.model.explanation import Explanation
from missrate.model.geometry import Geometry
from missrate.model.result import Measurement
from missrate.model.usage import SITE, FieldUse

__all__ = ["LEAST_SHARE", "Array", "Candidate", "candidates"]

MOST_DATA = 3
MOST_SIDE_BY_SIDE = 64
# Of the conflict misses of the array that has most.
LEAST_SHARE_SIDE_BY_SIDE = 0.2
BUSY_SHARES = (0.1, 0.4)


def candidates(measurement: Measurement) -> list[Candidate]:
    explanation, machine = measurement.explanation, measurement.machine
    assert explanation and machine
    cache, misses = machine.D1, sum(symbol.misses for symbol in explanation.symbols.values())
    found, shifts = list(_parted(measurement, misses)), list[Candidate]()
    ranked = sorted(explanation.symbols.items(), key=lambda pair: -pair[1].misses)
    for name, outcomes in ranked[:MOST_DATA]:
        if outcomes.misses < LEAST_SHARE * misses:
            break
        if not (array := array_named(name, explanation, misses)):
            continue
        found += _splits(array, explanation)
        if outcomes.conflict >= LEAST_SHARE * misses and cache.sets > 1:
            found += _padded(array, explanation, cache)
            found += spreading.spread_blocks(array, explanation, cache)
            shifts += _shifted(array, explanation, cache)
    rivals = _side_by_side(explanation, misses) if cache.sets > 1 else []
    # If they were declared aligned, one that grows does not push the others as a shift supposes.
    if len(rivals) > 2 and all(_may_be_aligned(array, cache) for array in rivals):
        shifts = []
    count = sum(len(array.extents) for array in rivals)
    if rivals and (count > cache.ways + 1 or not shifts):
        found += spreading.staggered(rivals, explanation, cache)
    return found + shifts


def _side_by_side(explanation: Explanation, misses: int) -> list[Array]:
    """The arrays whose conflicts are mostly with one another, the worst first."""
    conflicts = {name: outcomes.conflict for name, outcomes in explanation.symbols.items()}
    least = max(LEAST_SHARE_SIDE_BY_SIDE * max(conflicts.values(), default=0), 1)
    ranked = sorted(conflicts, key=lambda name: -conflicts[name])[:MOST_SIDE_BY_SIDE]
    arrays = [
        array
        for name in ranked
        if conflicts[name] >= least
        and (array := array_named(name, explanation, misses))
        and array.size >= 2 * max(array.usage.element, 64)
    ]
    names = {array.name for array in arrays}
    mutual = sum(
        eviction.conflict_misses
        for eviction in explanation.evictions
        if eviction.evictor != eviction.victim and {eviction.evictor, eviction.victim} <= names
    )
    matters = mutual >= LEAST_SHARE * misses and 2 * mutual >= sum(
        map(conflicts.__getitem__, names)
    )
    return arrays if matters else []


def _may_be_aligned(array: Array, cache: Geometry) -> bool:
    return not SITE.fullmatch(array.name) and array.usage.address % (4 * cache.line) == 0


def _padded(array: Array, explanation: Explanation, cache: Geometry) -> Iterator[Candidate]:
    """Within a block: after each row if it has rows, or else between its parts."""
    usage = array.usage
    if any(size != array.size for _, size in array.extents):
        return  # their rows may differ too
    row = 0 if usage.fields else abs(usage.stride or 0)
    if 0 < row < 2 * cache.line and not usage.row and row * usage.pass_length < usage.pass_step:
        row = usage.pass_step
    # A function may take an array for one with other rows than it was declared with.
    if usage.row and (row < 2 * cache.line or row % usage.row == 0):
        row = usage.row
    if 2 * cache.line <= row <= array.size // 2 and (row == usage.row or _fits_parts(array, row)):
        yield from _padded_rows(array, row, explanation, cache)
    elif not usage.row:
        yield from spreading.spread_parts(array, explanation, cache)


def _fits_parts(array: Array, row: int) -> bool:
    """Arrays of different lengths may have a usual distance, but padding there would cut some."""
    parts = array.usage.parts
    is_cut = any(start // row != (end - 1) // row for start, end in parts)
    return not is_cut or spreading.is_even([start for start, _ in parts])


def _padded_rows(
    array: Array, row: int, explanation: Explanation, cache: Geometry
) -> Iterator[Candidate]:
    usage, conflicts = array.usage, conflicts_of(array.name, explanation)
    # A stride alone does not make a matrix. A type does, and so does going column by column.
    has_rows = row == usage.row or usage.changes_column
    own = Rate(conflicts.get(array.name, 0), sum(conflicts.values()))
    has, its = ("have", "their") if len(array.extents) > 1 else ("has", "its")
    evidence = f"{array.title} {has} {explanation.symbols[array.name].conflict:,} conflict misses"
    if own.part * 2 > own.whole:
        parts = "rows" if has_rows else "accesses"
        evidence += (
            f", and {own} are {its} own {parts}, {row:,} bytes apart, meeting in the same sets"
        )
    elif has_rows:
        evidence += f", and rows of {row:,} bytes"
    for by in dict.fromkeys(map(array.whole_elements, (cache.line, 2 * cache.line))):
        change = f"Pad each row of {array.title} by {by} bytes"
        # Only one instruction's stride is known, and the other blocks may have other shapes.
        if not has_rows or (len(array.extents) > 1 and row != usage.row):
            change = f"Leave {by} unused bytes after every {row:,} bytes of {array.each}"
        edits = []
        for address, size in array.extents:
            move = Relayout(address + usage.first_element, address + size, row, row + by)
            edits.append(array.edit(address, size, -(-(move.high - move.low) // row) * by, move))
        yield from candidate(
            array.advice("pad-rows", change, f"{evidence}.", by), edits, explanation
        )


def _shifted(array: Array, explanation: Explanation, cache: Geometry) -> Iterator[Candidate]:
    conflicts = conflicts_of(array.name, explanation)
    others = [name for name in conflicts if name != array.name]
    if 2 * conflicts.get(array.name, 0) >= sum(conflicts.values()) or len(array.extents) > 1:
        return
    span, ((address, size),) = cache.sets * cache.line, array.extents
    evidence = (
        f"{array.title} loses lines to {others[0]} in {conflicts[others[0]]:,} conflict misses: "
        f"{spreading.same_sets(cache)}."
    )
    for by in dict.fromkeys(map(array.whole_elements, (min(2 * cache.line, span // 2), span // 2))):
        # A variable declared before it would not do: the compiler chooses their order.
        change = f"Make {array.title} {by:,} bytes longer, and leave its first {by:,} bytes unused"
        edits = [array.shifted(address, size, by, by)]
        yield from candidate(array.advice("shift", change, evidence, by), edits, explanation)


def _splits(array: Array, explanation: Explanation) -> Iterator[Candidate]:
    """Filling a long field once takes many accesses, so a stricter choice is tried too."""
    fields = array.usage.fields
    busiest = max((field.accesses for field in fields), default=0)
    usual, strict = (
        [field for field in fields if field.accesses > share * busiest] for share in BUSY_SHARES
    )
    yield from _split(array, usual, explanation)
    yield from _split(array, strict, explanation) if strict != usual else ()


def _split(array: Array, hot: Sequence[FieldUse], explanation: Explanation) -> Iterator[Candidate]:
    usage = array.usage
    cold = [field for field in usage.fields if field not in hot]
    if not (hot and cold) or array.size < 2 * usage.element:
        return
    (hot_size, _), (cold_size, _) = _packed(hot, 0), _packed(cold, 0)
    if 3 * hot_size > 2 * usage.element:
        return
    names = ", ".join(field.name for field in hot)
    change = f"Split {array.each} into one array of {names} and another of its other fields"
    evidence = (
        f"Those take {hot_size} of each element's {usage.element} bytes, and only "
        f"{Rate(usage.used_bytes, usage.loaded_bytes)} of the bytes that are loaded are used."
    )
    if len(array.extents) > 1:
        evidence += " The prediction is for allocating each block's two arrays one after the other."

    def edit(address: int, size: int) -> placing.Edit:
        def inside(starts: Sequence[int]) -> list[Relayout]:
            # With new rows of no bytes, the old padding between the fields takes no room.
            move = Relayout(address + usage.first_element, address + size, usage.element, 0)
            return [replace(move, hot=_packed(hot, starts[0])[1], cold=_packed(cold, starts[1])[1])]

        count = (size - usage.first_element) // usage.element
        new_sizes = usage.first_element + count * hot_size, count * cold_size
        return placing.Edit(array.name, address, size, new_sizes, inside)

    edits = (edit(*extent) for extent in array.extents)
    yield from candidate(array.advice("split-struct", change, evidence), edits, explanation)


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


def _parted(measurement: Measurement, all_misses: int) -> Iterator[Candidate]:
    """The cures of false sharing."""
    assert measurement.explanation
    seen, lines = set(), sharing.contended_lines(measurement)
    for line in lines:
        name = line.region or line.data
        if not (usage := measurement.explanation.usage.get(name)) or usage.blocks != 1:
            continue
        array = Array(name, usage, all_misses)
        cure = sharing_cures.cure(measurement, line)
        if cure and cure.change not in seen:
            seen.add(cure.change)
            alike = [other for other in lines if other.holder == line.holder]
            misses = sum(other.counts["false_sharing"] for other in alike)
            evidence = f"{cure.reason}. That causes {misses:,} misses from false sharing."
            evidence = f"{evidence} {cure.caution}".strip()
            advice = array.advice(cure.kind, cure.change, evidence, cure.bytes)
            yield Candidate(advice, placing.with_room(cure.relayout, name, usage))
