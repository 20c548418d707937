"""Reading a huge profile, and running every study."""

import random
from collections.abc import Collection, Iterator
from pathlib import Path

from measure import Figure, profile
from missrate.model.counts import EVENTS

PROFILE_BYTES = 100_000_000


def _write_profile(path: Path, events: Collection[str], lines_a_function: int) -> None:
    """As in a real one, most misses are 0, so that the rows are short and many."""
    seeded = random.Random(1)
    rows = [
        [seeded.randrange(999) if name in ("Ir", "Dr", "Dw") else 0 for name in events]
        for _ in range(lines_a_function)
    ]
    rows[0] = [max(count, 1) for count in rows[0]]
    texts = [" ".join(map(str, row)) for row in rows]
    functions = 0
    with path.open("w") as file:
        size = file.write(f"cmd: ./huge\nevents: {' '.join(events)}\n")
        while size < PROFILE_BYTES:
            first = functions % 20 * lines_a_function + 1
            size += file.write(f"fl=src/{functions // 20}.c\nfn=f{functions}\n")
            size += file.write("".join(f"{n} {text}\n" for n, text in enumerate(texts, first)))
            functions += 1
        totals = (str(functions * sum(column)) for column in zip(*rows, strict=True))
        file.write(f"summary: {' '.join(totals)}\n")


def figures() -> Iterator[Figure]:
    # Since Valgrind 3.21, cachegrind counts only instructions unless told otherwise.
    for events, lines in ((EVENTS, 20), (EVENTS, 2), (("Ir",), 20)):
        _write_profile(Path("huge.out"), events, lines)
        spent = profile("report huge.out --out huge")
        page = f"its page has {Path('huge/report.html').stat().st_size / 1e3:.0f} kB"
        name = f"100 MB of {len(events)} counts, {lines} lines a function"
        yield Figure(f"{name}: time", spent.seconds, "s", 20, remark=page)
        yield Figure(f"{name}: memory", spent.megabytes, "MB", 1000)
    yield Figure("every study", profile("study all --jobs 2 --out studies").seconds, "s", 600)
