"""The section on the lines that cores take from each other."""

from collections.abc import Iterable, Iterator, Sequence

from missrate.analysis import sharing
from missrate.analysis.advice import sharing_cures
from missrate.analysis.grouping import grouped, stretches
from missrate.analysis.rates import Rate
from missrate.model.multicore import MOST_USERS, ContendedLine, User
from missrate.model.result import UNKNOWN, Measurement
from missrate.model.units import plural
from missrate.report.document import (
    Band,
    Block,
    ByteMap,
    Details,
    Note,
    Section,
    Sentences,
    Table,
    number,
)
from missrate.report.sections.answer import left_out

MOST_IN_TERMINAL, MOST_OPEN, MOST_LINES = 2, 3, 8
MOST_USERS_SHOWN, MOST_NAMES, BAND_BYTES = 6, 4, 64


def section(measurement: Measurement, most: int = MOST_LINES, title: str = "") -> Section:
    """Empty unless there is real contention."""
    lines, data = sharing.contended_lines(measurement), sharing.contended_data(measurement)
    if not ((lines or data) and measurement.machine and measurement.multicore):
        return Section("", [])
    whole, shown = sharing.misses(measurement.counts), lines[:most]
    sentences = [
        f"{name}: {plural(sharing.misses(row), 'coherence miss', 'coherence misses')} "
        f"({Rate(sharing.misses(row), whole)} of all), from {sharing.kind_of(row)} sharing."
        for name, row in list(data.items())[:MOST_NAMES]
    ]
    in_shown = sum(sharing.misses(line.counts) for line in shown[:MOST_IN_TERMINAL])
    blocks: list[Block] = []
    if in_shown < (1 - sharing.MINOR_SHARE) * whole:
        rest = "The contention is spread over several lines." + (
            " The worst follow." if shown else ""
        )
        blocks.append(Sentences([*sentences, rest]))
        blocks += left_out(MOST_NAMES, len(data), "contended variables")
    for rank, line in enumerate(shown):
        kind = sharing.kind_of(line.counts).capitalize()
        heading = f"{kind} sharing in {_some(sharing.used_variables(line))}, at {line.address:#x}"
        about = _about(measurement, line, measurement.machine.D1.line)
        if rank < MOST_OPEN:
            blocks.append(Section(heading, about, in_terminal=rank < MOST_IN_TERMINAL))
        else:
            blocks.append(Details(heading, about))
    blocks += left_out(len(shown), len(lines), "worst lines")
    note = (
        "A coherence miss is true sharing if it touches a byte that another core has written "
        "since the line was lost, and false sharing otherwise. A line's uses are counted from its "
        "first invalidation on, and bytes that a core both reads and writes are drawn as written."
    )
    if measurement.multicore.dropped_lines:
        note += " There were too many lines to follow, so a line's own counts may be too low."
    return Section(title or "Contended lines", [*blocks, Note(note)], "simulated", in_terminal=True)


def _about(measurement: Measurement, line: ContendedLine, size: int) -> list[Block]:
    whole = sharing.misses(measurement.counts)
    counts, misses = line.counts, sharing.misses(line.counts)
    sentences = [
        f"Other cores' writes cause {plural(misses, 'miss', 'misses')} here "
        f"({Rate(misses, whole)} of all such coherence misses): "
        f"{counts['false_sharing']:,} false sharing and {counts['true_sharing']:,} true, after "
        f"{plural(counts['invalidations'], 'invalidation')}.",
        sharing_cures.in_words(measurement, line),
    ]
    main = sharing.main_users(line)
    title = f"Who uses which of the {size} bytes at {line.address:#x}"
    shown, everything = _users(line, main, MOST_USERS_SHOWN), _users(line, line.users, MOST_USERS)
    blocks: list[Block] = [Sentences(sentences), ByteMap(title, list(_bands(line, main, size)))]
    if len(shown.rows) == len(everything.rows):
        blocks.append(everything)
    else:
        caption = f"The main {len(shown.rows)} of {len(everything.rows)} uses"
        blocks.append(Table(shown.columns, shown.rows, caption, shown.text_columns))
        blocks.append(Details("All uses", [everything]))
    if len(line.users) >= MOST_USERS:
        blocks.append(Note(f"Only the first {MOST_USERS} uses of a line are recorded."))
    return blocks


def _bands(line: ContendedLine, users: Sequence[User], size: int) -> Iterator[Band]:
    """A long line is folded. Cores that use a band alike share a row."""
    uses: dict[int, list[str]] = {}
    for user in sorted(users, key=lambda user: (user.core, user.writes)):
        row = uses.setdefault(user.core, ["."] * size)
        for offset in user.offsets:
            row[offset] = "W" if user.writes else "R"
    for start in range(0, size, BAND_BYTES):
        stop = min(start + BAND_BYTES, size)
        alike = grouped(("".join(row[start:stop]), core) for core, row in uses.items())
        spans = [
            (range(max(part.offset, start), min(part.offset + part.size, stop)), part.name)
            for part in line.parts
        ]
        rows = [
            (f"{'core' if len(cores) == 1 else 'cores'} {_ranges(cores)}", text)
            for text, cores in alike.items()
            if text.strip(".")
        ]
        if rows:
            yield Band(range(start, stop), [span for span in spans if span[0]], rows)


def _users(line: ContendedLine, users: Sequence[User], most: int) -> Table:
    """A row has all the cores whose source line does the same with the same bytes."""
    alike = grouped(((_place(user), tuple(user.offsets)), user) for user in users)
    ranked = sorted(alike.items(), key=lambda pair: -sum(user.times for user in pair[1]))
    rows = [
        {
            "Cores": _ranges(user.core for user in group),
            "Bytes": _ranges(offsets),
            "Data": _some(sharing.names_at(line, offsets)),
            "Source": place,
            "Reads": number(sum(user.times for user in group if not user.writes)),
            "Writes": number(sum(user.times for user in group if user.writes)),
        }
        for (place, offsets), group in sorted(ranked[:most], key=lambda pair: pair[0][1])
    ]
    columns = [name for row in rows[:1] for name in row if any(other[name] for other in rows)]
    cells = [[row[name] for name in columns] for row in rows]
    return Table(columns, cells, text_columns=range(len(columns) - 2))


def _place(user: User) -> str:
    function = "" if user.function == UNKNOWN else user.function[:60]
    if not user.line:
        return function
    return f"{user.file}:{user.line}" + (f" in {function}" if function else "")


def _ranges(numbers: Iterable[int]) -> str:
    runs = stretches(numbers, 1)
    return _some([f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])


def _some(names: Sequence[str]) -> str:
    if len(names) <= MOST_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[: MOST_NAMES - 1])} and {len(names) - MOST_NAMES + 1} more"
