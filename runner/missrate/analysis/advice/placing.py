"""Works out where all the data would lie, if some variables or heap blocks had other sizes.

For the heap, this follows glibc's malloc. A small block takes its size and one word, rounded up to
16 bytes, and the next block follows it: rows of 4,080 bytes lie 4,096 bytes apart. A large block
gets pages of its own, so a little padding does not move the next one at all.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from missrate.model.advice import Relayout, round_up
from missrate.model.explanation import Explanation
from missrate.model.heap import Heap, Series
from missrate.model.usage import SITE, Usage

PAGE = 4096
GRAIN = 16
# From this size, malloc maps a block apart from the others.
MAPPED_APART = 128 << 10
# Valgrind gives malloc's small blocks this much of their own.
SMALL_BLOCKS = 8 << 20
# A move by a multiple of this leaves every address in its set.
KEEPS_SETS = 1 << 20
BEYOND_THE_HEAP = 1 << 30
UNUSED_ADDRESSES = 1 << 44
MOST_MOVES = 256
MOST_SHARE_IN_HOLES = 0.1


@dataclass(frozen=True)
class Edit:
    """A variable or a heap block becomes one of another size, or two if it is split."""

    name: str
    address: int
    size: int
    new_sizes: tuple[int, ...]
    inside: Callable[[Sequence[int]], list[Relayout]]
    """Given how far from its start each new one lies, the moves within it."""


def relayout_for(edits: Sequence[Edit], explanation: Explanation) -> Relayout | None:
    """None if we cannot tell where malloc would put the blocks, or they lie too irregularly."""
    edits = sorted(edits, key=lambda edit: edit.address)
    blocks = [edit for edit in edits if SITE.fullmatch(edit.name)]
    variables = [edit for edit in edits if not SITE.fullmatch(edit.name)]
    if not _is_predictable(blocks, explanation.heap):
        return None
    moves = [*_in_image(variables, explanation), *_on_heap(blocks, explanation.heap)]
    first, *later = _with_repeats(moves)
    return replace(first, later=tuple(later)) if len(later) < MOST_MOVES else None


def with_room(move: Relayout, name: str, usage: Usage) -> Relayout:
    """For a move that has its growth already. What lies after its data moves up."""
    growth = move.growth
    if SITE.fullmatch(name) and usage.size >= MAPPED_APART:
        end = usage.address % PAGE + usage.size + 8
        growth = round_up(end + growth, PAGE) - round_up(end, PAGE)
    limit = max(usage.address + usage.size + usage.room, move.high)
    return replace(move, limit=limit, growth=round_up(growth, GRAIN))


def is_mapped(address: int, series: Series) -> bool:
    """malloc may also take a large block from among the small ones. Its address tells which."""
    starts_a_page = address % PAGE == max(series.alignment, GRAIN) % PAGE
    return series.is_from_mmap or (_is_large(series.size, series) and starts_a_page)


def _is_large(size: int, series: Series) -> bool:
    return size + GRAIN + series.alignment >= MAPPED_APART


def _chunk(size: int, word: int) -> int:
    return max(round_up(size + word, GRAIN), 4 * word)


def _pages(size: int, series: Series, word: int) -> int:
    if series.is_from_mmap:
        return round_up(size, PAGE)
    for_alignment = series.alignment + 4 * word if series.alignment > GRAIN else 0
    return round_up(_chunk(size, word) + for_alignment + word, PAGE)


def _series_of(edits: Sequence[Edit], heap: Heap) -> dict[int, Series]:
    """By address. Graded code is measured without a record of its heap."""
    known = {
        (name, address): series
        for name in {edit.name for edit in edits}
        for address, series in heap.blocks_of(name)
    }
    return {
        edit.address: known.get((edit.name, edit.address))
        or Series(name=edit.name, first=edit.address, size=edit.size)
        for edit in edits
    }


def _is_predictable(edits: Sequence[Edit], heap: Heap) -> bool:
    """A block that was put into a freed one's hole would go elsewhere if it grew. So might one
    that becomes large, and two that had the same place at different times."""
    series_at, end, in_holes = _series_of(edits, heap), 0, 0
    fills_hole = {
        series.first: _fills_hole(series, heap)
        for series in {series.first: series for series in series_at.values()}.values()
    }
    for edit in edits:
        series = series_at[edit.address]
        stays_small = not _is_large(max(edit.new_sizes), series) or _is_large(edit.size, series)
        if edit.address < end or not (stays_small or series.is_from_mmap):
            return False
        end = edit.address + edit.size
        in_holes += fills_hole[series.first]
    return len(edits) == 1 or in_holes <= MOST_SHARE_IN_HOLES * len(edits)


def _fills_hole(series: Series, heap: Heap) -> bool:
    """It does if an older block lies above it, whose place no later block has had."""
    if series not in heap.series or is_mapped(series.first, series):
        return False
    age, last = heap.series.index(series), series.addresses[-1]
    return any(
        last < older < round_up(last, SMALL_BLOCKS)
        and not any(
            later.first <= older < later.addresses[-1] + _chunk(later.size, heap.word)
            for later in heap.series[age:]
        )
        for older in (some.addresses[-1] for some in heap.series[:age])
    )


def _lifted(edit: Edit, starts: Sequence[int], lift: int, growth: int) -> list[Relayout]:
    """Its moves. The last also moves what follows it, as far as a `limit` that is set later."""
    *moves, last = (replace(move, lift=lift) for move in edit.inside(starts))
    header = [Relayout(edit.address, lift=lift)] if (moves or [last])[0].low > edit.address else []
    return [*header, *moves, replace(last, growth=growth)]


def _joined(moves: Sequence[Relayout], limit: int) -> Iterator[Relayout]:
    """Each reaches to the next."""
    limits = [*(move.low for move in moves[1:]), limit]
    for move, own_limit in zip(moves, limits, strict=True):
        if own_limit > move.low:
            yield replace(move, limit=own_limit)


def _in_image(edits: Sequence[Edit], explanation: Explanation) -> Iterator[Relayout]:
    moves, lift, limit = list[Relayout](), 0, 0
    for edit in edits:
        starts = [0, round_up(edit.new_sizes[0], 2 * GRAIN)][: len(edit.new_sizes)]
        growth = round_up(max(starts[-1] + edit.new_sizes[-1] - edit.size, 0), GRAIN)
        moves += _lifted(edit, starts, lift, growth)
        lift += growth
        limit = edit.address + edit.size + explanation.usage[edit.name].room
    yield from _joined(moves, limit) if moves else ()


def _on_heap(edits: Sequence[Edit], heap: Heap) -> Iterator[Relayout]:
    if not edits:
        return
    # Of the other blocks, only the aligned ones and those just before them matter.
    blocks = {
        address: series
        for series in heap.series
        for address in (series.addresses if series.count <= MOST_MOVES else series.addresses[-1:])
        if address > edits[0].address
    } | _series_of(edits, heap)
    edit_at, placer = {edit.address: edit for edit in edits}, _Placer(heap.word)
    for address in sorted(blocks):
        placer.place(address, blocks[address], edit_at.get(address))
    yield from _joined(placer.moves, placer.end_of_small_blocks or placer.end + BEYOND_THE_HEAP)


class _Placer:
    """Goes up through the heap, and keeps how far the blocks so far have pushed the rest."""

    def __init__(self, word: int) -> None:
        self.word = word
        self.moves: list[Relayout] = []
        self.lift = self.lift_of_pages = 0
        self.end = self.edited_end = 0
        self.end_of_small_blocks = 0
        self.spare = UNUSED_ADDRESSES + GRAIN

    def place(self, address: int, series: Series, edit: Edit | None) -> None:
        if address < self.edited_end:
            return  # it had a part of that block's place at another time
        mapped = is_mapped(address, series)
        if self.end_of_small_blocks and (mapped or address >= self.end_of_small_blocks):
            self._leave_small_blocks(address, mapped)
        if series.alignment > GRAIN and self.lift % series.alignment:
            self._lift_from(address, self._aligned(address, series.alignment, mapped) - address)
        if edit:
            self._edit(edit, series, mapped)
        self.end = max(self.end, address + series.size)
        if mapped:
            self.lift_of_pages, self.end_of_small_blocks = self.lift, 0
        else:
            self.end_of_small_blocks = round_up(self.end, SMALL_BLOCKS)

    def _lift_from(self, address: int, lift: int) -> None:
        if lift != self.lift:
            self.moves.append(Relayout(address, lift=lift))
            self.lift = lift

    def _leave_small_blocks(self, address: int, mapped: bool) -> None:
        """Their growth pushes no mapped block, but the two must not come to overlap."""
        if not mapped and address - self.end < PAGE:
            return
        clear = round_up(self.lift - self.lift_of_pages, KEEPS_SETS)
        self._lift_from(min(address, self.end_of_small_blocks), self.lift_of_pages + clear)

    def _aligned(self, address: int, alignment: int, mapped: bool) -> int:
        """The gap before an aligned block takes up what the one before it has grown."""
        earliest = address if mapped else min(round_up(self.end + self.word, GRAIN), address)
        return round_up(earliest + self.lift, alignment)

    def _edit(self, edit: Edit, series: Series, mapped: bool) -> None:
        def room_for(size: int) -> int:
            return _pages(size, series, self.word) if mapped else _chunk(size, self.word)

        starts, taken = [], 0
        for size in edit.new_sizes:
            if mapped and not (series.is_from_mmap or _is_large(size, series)):
                # It would now be among the small blocks, after the last one that became small.
                self.spare = round_up(self.spare, series.alignment or GRAIN)
                starts.append(self.spare - edit.address - self.lift)
                self.spare += _chunk(size, self.word)
            else:
                starts.append(round_up(taken, series.alignment or GRAIN))
                taken = starts[-1] + room_for(size)
        growth = taken - room_for(edit.size)
        self.moves += _lifted(edit, starts, self.lift, growth)
        self.lift += growth
        self.edited_end = edit.address + edit.size


def _with_repeats(moves: Sequence[Relayout]) -> list[Relayout]:
    """A thousand evenly spaced rows that change alike are one move."""
    kept: list[Relayout] = []
    for move in sorted(moves, key=lambda move: move.low):
        if kept and _shape(move) == _shape(last := kept[-1]):
            times = last.repeats + 1
            step = last.lift_step if last.repeats else move.lift - last.lift
            follows = move.low == last.low + times * (last.limit - last.low)
            if follows and move.lift == last.lift + times * step:
                kept[-1] = replace(last, repeats=times, lift_step=step)
                continue
        kept.append(move)
    return kept


def _shape(move: Relayout) -> tuple[int | str, ...]:
    lengths = max(move.high - move.low, 0), move.limit - move.low
    return *lengths, move.row, move.new_row, move.shift, move.growth, move.hot, move.cold
