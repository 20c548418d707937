"""What would stop the cores from taking a line from each other.

A cure names a type or a field only if the debugging information gave it, and a distance only if the
cores were seen to keep it. Otherwise it is the rule that holds for any false sharing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from missrate.analysis import sharing, words
from missrate.analysis.grouping import grouped
from missrate.analysis.sharing import Cores
from missrate.model.advice import Kind, Relayout, round_up
from missrate.model.multicore import ContendedLine, Holder, Part
from missrate.model.result import Measurement
from missrate.model.usage import title_of

# Further than any program's data reaches.
FAR_AWAY = 1 << 44
_ALIGNING_ALLOCATORS = ("aligned_alloc", "memalign", "posix_memalign", "valloc", "mmap", "mmap64")


@dataclass(frozen=True)
class Cure:
    kind: Kind
    change: str
    reason: str
    bytes: int
    relayout: Relayout
    """Its growth is the holder's own, and it has no limit yet."""
    caution: str = ""


# By the offset from the holder's start.
Uses = dict[int, Cores]


def in_words(measurement: Measurement, line: ContendedLine) -> str:
    assert measurement.machine
    less_often = "let each thread work on a copy of its own, and combine them less often"
    kind = sharing.kind_of(line.counts)
    if kind == "true":
        return f"The cores use the same bytes, so padding cannot help: {less_often}."
    # As with a lock beside what it guards: parting them would only make two lines travel.
    if sharing.all_use_what_is_written(line):
        return f"Each core uses all the written bytes, so padding may not help: {less_often}."
    if found := cure(measurement, line):
        apart = f"{found.reason}. {found.change}. {found.caution}".strip()
    else:
        apart = "The cores use different bytes of one line. " if kind == "false" else ""
        apart += (
            f"Give each core's data a line of its own: leave {measurement.machine.D1.line} unused "
            "bytes between what one core writes and what another uses."
        )
    return apart if kind == "false" else f"{apart} For the bytes that they do share, {less_often}."


def cure(measurement: Measurement, line: ContendedLine) -> Cure | None:
    """For this line, and for all the others of its holder."""
    assert measurement.machine and measurement.multicore
    holder, size = line.holder, measurement.machine.D1.line
    if not holder or sharing.kind_of(line.counts) == "true":
        return None
    lines = [other for other in sharing.contended_lines(measurement) if other.holder == holder]
    uses = sharing.uses([line, *lines], holder.address)
    inside = {offset: cores for offset, cores in uses.items() if 0 <= offset < holder.size}
    has_neighbours = len(inside) < len(uses)
    if holder.kind == "variables":
        return _variables_apart(holder, inside, size)
    if holder.kind == "struct":
        return None if has_neighbours else _fields_apart(holder, inside, size)
    threads = measurement.multicore.threads
    threads_a_core = -(-threads // len(measurement.multicore.cores))
    for slot, noun in _slot_sizes(holder, inside, size, threads):
        if _has_a_slot_a_thread(inside, slot, threads_a_core):
            return _slots_apart(holder, inside, slot, noun, size, has_neighbours)
    return None


def _together(some: Sequence[Cores]) -> Cores | None:
    """None if different cores write different bytes, so that a cure must part these too."""
    if len({frozenset(cores.writing) for cores in some if cores.writing}) > 1:
        return None
    return Cores(
        {core for cores in some for core in cores.using},
        {core for cores in some for core in cores.writing},
    )


def _by_part(parts: Sequence[Part], uses: Uses) -> list[Cores] | None:
    found = [
        _together([uses[at] for at in uses if part.offset <= at < part.offset + part.size])
        for part in parts
    ]
    return None if None in found else [cores for cores in found if cores]


def _variables_apart(holder: Holder, uses: Uses, size: int) -> Cure | None:
    cores = _by_part(holder.parts, uses) or []
    if not any(one.clash_with(other) for one in cores for other in cores):
        return None
    names = words.listed([part.name for part in holder.parts], len(holder.parts))
    moves = "".join(
        f"{part.offset}.{part.size}.{FAR_AWAY + number * size}.0/"
        for number, part in enumerate(holder.parts)
    )
    return Cure(
        "align",
        f"Declare each of {names} with {_aligned(size)}",
        f"The variables {names} lie in one line",
        size,
        _relayout(holder, holder.size, holder.size, hot=moves),
    )


def _fields_apart(holder: Holder, uses: Uses, size: int) -> Cure | None:
    """A whole line of padding parts two fields wherever the struct starts."""
    if not (holder.is_own and (cores := _by_part(holder.parts, uses))):
        return None
    gaps: list[tuple[Part, Part]] = []
    moves, group_start = "", 0
    for number, part in enumerate(holder.parts):
        if any(cores[number].clash_with(earlier) for earlier in cores[group_start:number]):
            gaps.append((holder.parts[number - 1], part))
            group_start = number
        moves += f"{part.offset}.{part.size}.{part.offset + size * len(gaps)}.0/"
    if not gaps or not all(before.name and after.name for before, after in gaps):
        return None
    additions = [
        f"`char before_{after.name}[{size}];` between {before.name} and {after.name}"
        for before, after in gaps
    ]
    return Cure(
        "pad-sharing",
        f"In {_struct_of(holder)}, put {words.listed(additions, len(additions))}",
        f"Different cores use neighbouring fields of {title_of(holder.name)}",
        size,
        _relayout(holder, holder.size, holder.size + size * len(gaps), hot=moves),
        "An initialiser that lists the fields in order must then allow for the padding.",
    )


def _slot_sizes(holder: Holder, uses: Uses, size: int, threads: int) -> Iterator[tuple[int, str]]:
    """What a thread may have to itself, with the word for it. The type's own sizes come first."""
    *rows, element = holder.steps or [0]
    yield from ((row, "row") for row in rows[:1])
    if holder.is_own:
        yield element, "record"
    distance = _distance_between_parts(holder, uses, size, threads)
    if distance and distance != element and distance % (element or 1) == 0:
        yield distance, "part"
    if element:
        yield element, "element"


def _distance_between_parts(holder: Holder, uses: Uses, size: int, threads: int) -> int:
    """From the first byte that one core writes to the next one's, or 0 if they keep none."""
    starts: dict[frozenset[int], int] = {}
    for offset in sorted(at for at in uses if uses[at].writing):
        starts.setdefault(frozenset(uses[offset].writing), offset)
    distances = [after - before for before, after in pairwise(starts.values())]
    if not distances:
        return 0
    # The first part may begin in an earlier line, for which nobody contends.
    is_first_seen_whole = min(starts.values()) < size - holder.address % size
    if not is_first_seen_whole and distances[0] * threads < holder.size:
        distances = distances[1:] if len(distances) > 2 else []
    return distances[0] if len(set(distances)) == 1 else 0


def _has_a_slot_a_thread(uses: Uses, slot: int, threads_a_core: int) -> bool:
    by_slot = grouped((offset // slot, cores) for offset, cores in uses.items())
    slots = list(filter(None, map(_together, by_slot.values())))
    written = Counter(core for cores in slots for core in cores.writing)
    if len(slots) < len(by_slot) or max(written.values(), default=0) > threads_a_core:
        return False
    return any(one.clash_with(other) for one in slots for other in slots)


def _slots_apart(
    holder: Holder, uses: Uses, slot: int, noun: str, size: int, has_neighbours: bool
) -> Cure | None:
    title, new_slot = title_of(holder.name), round_up(slot, size)
    # Padding is enough if no line can reach from one slot's used bytes to the next one's.
    grain = holder.alignment
    first, end = min(at % slot for at in uses), max(at % slot for at in uses) + 1
    unused = new_slot + first // grain * grain - round_up(end, grain)
    is_aligned = holder.allocator in _ALIGNING_ALLOCATORS and holder.address % size == 0
    aligning = ""
    if (has_neighbours or unused < size - grain) and not is_aligned:
        aligning = _how_to_align(holder, size)
        if not aligning and has_neighbours:
            return None
        new_slot += 0 if aligning else size
    by, shift = new_slot - slot, -holder.address % size if aligning else 0
    relayout = _relayout(holder, slot, new_slot, shift)
    plural = "threads' parts" if noun == "part" else f"{noun}s"
    reason = f"The {plural} of {title} are {slot:,} bytes " + (
        "apart" if noun == "part" else "each"
    )
    if not by:
        reason += f", but misaligned: they start {holder.address % size} bytes into a line"
        change = f"To align the {plural} of {title}, {aligning}"
        return Cure("align", change, reason, size, relayout) if shift else None
    change = f"Pad each {noun} of {title} by {by} bytes"
    if noun == "part":
        change = f"Put the {plural} of {title} {new_slot:,} bytes apart"
    elif noun == "record":
        change = f"Add `char line_padding[{by}];` at the end of {_struct_of(holder)}"
    change += f", and {aligning}" if aligning else ""
    return Cure("pad-sharing", change, f"{reason}, so neighbours share a line", by, relayout)


def _how_to_align(holder: Holder, size: int) -> str:
    """Empty if we know of no way."""
    if not holder.allocator:
        return f"declare {holder.name} with {_aligned(size)}"
    if holder.is_field:
        return ""
    if holder.allocator == "new":
        how = f"write `alignas({size})` before the name of {holder.struct} (in C++17 or later)"
        return how if holder.is_own and holder.struct and len(holder.steps) == 1 else ""
    how = f"allocate the block with `aligned_alloc({size}, bytes)`"
    how += " and zero it with `memset`" if holder.allocator == "calloc" else ""
    if not holder.offset:
        return how
    move = f"move the first to the block's start, or to a multiple of {size} bytes after that"
    if holder.allocator in _ALIGNING_ALLOCATORS and (holder.address - holder.offset) % size == 0:
        return move
    return f"{how}, and {move}"


def _aligned(size: int) -> str:
    """Unlike alignas, this needs no header in C."""
    return f"`__attribute__((aligned({size})))`"


def _struct_of(holder: Holder) -> str:
    return holder.struct or f"the struct of {title_of(holder.name)}"


def _relayout(holder: Holder, row: int, new_row: int, shift: int = 0, hot: str = "") -> Relayout:
    low = holder.address + holder.load_offset
    growth = shift + -(-holder.size // row) * (new_row - row)
    return Relayout(low, low + holder.size, row, new_row, shift, growth=growth, hot=hot)
