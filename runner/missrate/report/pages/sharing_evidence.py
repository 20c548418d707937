"""What a student is shown of the cores: how long they took, and which lines they fought over."""

from collections import Counter
from collections.abc import Mapping

from missrate.analysis import sharing
from missrate.analysis.advice import sharing_cures
from missrate.model.multicore import ContendedLine, Multicore, User
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.report.document import Block, Card, Cards, Sentences, Table
from missrate.report.sections.answer import left_out

MOST_LINES = 3
MOST_USERS = 8
MOST_RANGES = 4
# Starting and joining a thread takes a few misses, which are no fault of the code.
FEWEST_MISSES = 20


def sharing_evidence(measurement: Measurement, sources: Mapping[str, str]) -> list[Block]:
    if not (multicore := measurement.multicore):
        return []
    counts = measurement.counts
    cards = [
        Card("Cycles", f"{round(multicore.cycles):,}", "modelled, from start to end"),
        Card("False sharing", f"{counts['false_sharing']:,}", "misses"),
        Card("True sharing", f"{counts['true_sharing']:,}", "misses"),
        Card(
            "Invalidations",
            f"{counts['invalidations']:,}",
            f"{plural(counts['upgrades'], 'upgrade')}, {plural(counts['transfers'], 'transfer')}",
        ),
    ]
    blocks: list[Block] = [Cards(cards), Sentences([_about_work(multicore)])]
    lines = [line for line in multicore.lines if sharing.misses(line.counts) >= FEWEST_MISSES]
    for line in lines[:MOST_LINES]:
        blocks += [Sentences(_verdict(measurement, line)), *_users(line, sources)]
    return blocks + left_out(MOST_LINES, len(lines), "worst lines")


def _about_work(multicore: Multicore) -> str:
    work = sum(core.ends - core.waits for core in multicore.cores)
    return (
        f"The program ran {plural(multicore.threads, 'thread')} on "
        f"{plural(len(multicore.cores), 'core')}. On average, "
        f"{work / max(multicore.cycles, 1):.1f} worked at a time."
    )


def _verdict(measurement: Measurement, line: ContendedLine) -> list[str]:
    false, true = line.counts["false_sharing"], line.counts["true_sharing"]
    found = f"The cache line at {line.address:#x}, in {line.data},"
    if false > true:
        found += (
            f" is shared falsely: {false:,} of its {false + true:,} coherence misses were on "
            "bytes that no other core wrote."
        )
    else:
        found += (
            f" is truly shared: {true:,} of its {false + true:,} coherence misses were on bytes "
            "that another core wrote."
        )
    return [found, sharing_cures.in_words(measurement, line)]


def _users(line: ContendedLine, sources: Mapping[str, str]) -> list[Block]:
    users: dict[tuple[int, str], list[User]] = {}
    for user in line.users:
        place = f"{user.file}:{user.line}" if user.file in sources else user.function
        users.setdefault((user.core, place), []).append(user)
    times = Counter({key: sum(user.times for user in same) for key, same in users.items()})
    rows = []
    for (core, place), count in sorted(times.most_common(MOST_USERS)):
        same = users[core, place]
        verb = "writes" if any(user.writes for user in same) else "reads"
        offsets = {offset for user in same for offset in user.offsets}
        rows.append([f"core {core}", place, f"{verb} {_ranges(offsets)}", f"{count:,}"])
    table = Table(["Who", "Where", "Bytes", "Accesses"], rows, text_columns=range(3))
    return [table, *left_out(len(rows), len(times), "uses")]


def _ranges(offsets: set[int]) -> str:
    runs = sharing.runs(offsets)
    parts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
    return ", ".join(parts if len(parts) <= MOST_RANGES else [*parts[:MOST_RANGES], "..."])
