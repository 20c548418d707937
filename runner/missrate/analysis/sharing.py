"""Which lines the cores really contend for, and what kind of sharing that is."""

import re
from collections.abc import Iterable
from typing import Literal

from missrate.model.counts import Counts
from missrate.model.multicore import ContendedLine, User
from missrate.model.result import Measurement
from missrate.model.units import plural

Kind = Literal["false", "true", "false and true"]

# Starting and joining a thread costs a few coherence misses in the C library.
LEAST_FOR_A_THREAD = 10
ONE_IN_ACCESSES = 10_000
# A kind of sharing with less than this share of a line's coherence misses goes unnamed.
MINOR_SHARE = 0.1
# A core that only sets a line up, or reads the result, is not what the line suffers from.
MINOR_USE = 0.01


def misses(counts: Counts) -> int:
    return counts.get("true_sharing", 0) + counts.get("false_sharing", 0)


def least_notable(measurement: Measurement) -> int:
    """The fewest coherence misses that count as contention."""
    threads = measurement.multicore.threads if measurement.multicore else 0
    accesses = measurement.counts["Dr"] + measurement.counts["Dw"]
    return max(LEAST_FOR_A_THREAD * threads, accesses // ONE_IN_ACCESSES, 1)


def contended_data(measurement: Measurement) -> dict[str, Counts]:
    """The worst first."""
    data = measurement.multicore.data if measurement.multicore else {}
    ranked = sorted(data.items(), key=lambda pair: -misses(pair[1]))
    return {name: row for name, row in ranked if misses(row) >= least_notable(measurement)}


def contended_lines(measurement: Measurement) -> list[ContendedLine]:
    """The worst first. An array may spread its contention thinly over many lines."""
    if not measurement.multicore:
        return []
    ranked = sorted(measurement.multicore.lines, key=lambda line: -misses(line.counts))
    least, data = least_notable(measurement), contended_data(measurement)

    def is_contended(line: ContendedLine) -> bool:
        if misses(line.counts) >= least:
            return True
        is_among_worst = misses(line.counts) > MINOR_SHARE * misses(ranked[0].counts)
        return is_among_worst and (line.region or line.data) in data

    return list(filter(is_contended, ranked))


def is_contended(measurement: Measurement) -> bool:
    return bool(contended_data(measurement) or contended_lines(measurement))


def why_not_contended(measurement: Measurement) -> str:
    if not (count := misses(measurement.counts)):
        return "No line is contended: no core misses because of another's write."
    return (
        f"No line is contended: the cores cost each other {plural(count, 'miss', 'misses')} "
        f"in all, and fewer than {least_notable(measurement):,} in any one variable."
    )


def kind_of(counts: Counts) -> Kind:
    if counts["true_sharing"] < MINOR_SHARE * misses(counts):
        return "false"
    return "true" if counts["false_sharing"] < MINOR_SHARE * misses(counts) else "false and true"


def main_users(line: ContendedLine) -> list[User]:
    least = MINOR_USE * max((user.times for user in line.users), default=0)
    return [user for user in line.users if user.times >= least]


def used_variables(line: ContendedLine) -> list[str]:
    """Without the neighbours that only happen to lie in the line."""
    parts = names_at(line, (at for user in main_users(line) for at in user.offsets))
    return list(dict.fromkeys(re.split(r"[.\[]", name)[0] for name in parts)) or [line.data]


def all_use_what_is_written(line: ContendedLine) -> bool:
    users = main_users(line)
    written = {at for user in users if user.writes for at in user.offsets}
    by_core: dict[int, set[int]] = {}
    for user in users:
        by_core.setdefault(user.core, set()).update(user.offsets)
    return len(by_core) > 1 and bool(written) and all(written <= used for used in by_core.values())


def names_at(line: ContendedLine, offsets: Iterable[int]) -> list[str]:
    used = set(offsets)
    return [p.name for p in line.parts if not used.isdisjoint(range(p.offset, p.offset + p.size))]


def runs(numbers: Iterable[int]) -> list[range]:
    found: list[range] = []
    for each in sorted(set(numbers)):
        if found and found[-1].stop == each:
            found[-1] = range(found[-1].start, each + 1)
        else:
            found.append(range(each, each + 1))
    return found
