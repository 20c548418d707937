"""What an experiment of a study shows about several cores: speed-up, sharing and protocols."""

from collections.abc import Iterator
from dataclasses import dataclass

from missrate.analysis import figures, labels, sharing, words
from missrate.analysis.grouping import grouped
from missrate.analysis.speeds import WITHIN_NOISE, significant
from missrate.analysis.study_columns import Column, Experiment
from missrate.analysis.weights import ASKED, Finding, share_saved
from missrate.model.identity import Identity
from missrate.model.result import Measurement
from missrate.model.units import plural

TIMES = ("cycles", "microseconds", *figures.TIMED)
MOST_DESCRIBED = 8
# Sharing is named as a cause from one coherence miss in this many accesses.
ACCESSES_A_MISS = 100
MORE_WORK = 1.25


@dataclass(frozen=True)
class Scaling:
    """Rows that differ only in their cores, or if they were timed, in their threads."""

    axis: str
    counts: list[int]
    """By row; 0 for one that was simulated without cores."""
    curves: dict[str, list[int]]
    """The rows of each, from the fewest cores to the most."""
    speed_up: Column
    """Over the first row of each curve."""

    @property
    def fewest(self) -> int:
        return min(count for count in self.counts if count)

    def phrase(self, count: int) -> str:
        return labels.phrase(self.axis, count)


def scaling(experiment: Experiment) -> Scaling | None:
    """None unless a time is shown for several numbers of cores, or for over two of threads."""
    rows = experiment.rows
    figure = next((name for name in experiment.view.show if name.lower() in TIMES), "")
    if rows[0].timing:
        axis, counts = "threads", [int(row.parameters.get("threads", 1)) for row in rows]
    else:
        axis, counts = "cores", [row.machine.cores if row.machine else 0 for row in rows]
    different = sorted(set(counts) - {0})
    if not figure or len(different) < (3 if axis == "threads" else 2):
        return None

    fewest_first = sorted(range(len(rows)), key=counts.__getitem__)
    alike = grouped((_apart_from(rows[at], axis), at) for at in fewest_first if counts[at])
    groups = [group for group in alike.values() if len(group) > 1]
    groups = [group for group in groups if counts[group[0]] == different[0]]
    if not groups:
        return None

    time = experiment.net(figure)
    column = Column(f"speed-up over {labels.phrase(axis, different[0])}", "", [None] * len(rows))
    for group in groups:
        for at in group:
            before, after = time.values[group[0]], time.values[at]
            if before and after and before > 0 and after > 0:
                column.values[at] = before / after
            if time.too_close(at, group[0]):
                column.instead[at] = WITHIN_NOISE
    names = labels.apart([rows[group[0]] for group in groups])
    return Scaling(axis, counts, dict(zip(names, groups, strict=True)), column)


def _apart_from(row: Measurement, trait: str) -> Identity:
    return Identity.of(labels.traits(row)).ignoring(trait)


def about_scaling(experiment: Experiment, found: Scaling, real_cores: int) -> Iterator[Finding]:
    """Each curve at its most cores, and the further from the ideal the weightier.

    Timed threads count while each had a core.
    """
    gains: dict[int, dict[str, float]] = {}
    for name, curve in found.curves.items():
        if found.axis == "threads":
            curve = [at for at in curve if found.counts[at] <= real_cores]
        if len(curve) < 2 or not (gain := found.speed_up.values[curve[-1]]):
            continue
        first, last = curve[0], curve[-1]
        most, fewest = found.phrase(found.counts[last]), found.phrase(found.fewest)
        if last in found.speed_up.instead:
            text = f"{name}: the difference between {fewest} and {most} is {WITHIN_NOISE}."
            yield Finding(text, 2 * ASKED)
            continue
        gains.setdefault(found.counts[last], {})[name] = gain
        share = gain * found.fewest / found.counts[last]
        if gain < 0.99:
            said = f"{name} takes {significant(1 / gain)} times as long on {most} as on {fewest}."
        elif gain < 1.01:
            said = f"{name} gains nothing from {most}."
        else:
            said = (
                f"{name} is {significant(gain)} times as fast on {most} as on {fewest}, "
                f"{share:.0%} of the ideal."
            )
        causes = _causes(experiment.rows[first], experiment.rows[last])
        yield Finding(" ".join([said, *causes]), 2 * ASKED + max(1 - share, 0))
    for count, by_name in gains.items():
        if len(by_name) > 2:
            ranked = sorted(by_name.items(), key=lambda pair: -pair[1])
            told = words.listed([f"{significant(g)} for {n}" for n, g in ranked], MOST_DESCRIBED)
            yield Finding(
                f"Going from {found.phrase(found.fewest)} to {found.phrase(count)} would ideally "
                f"give a speed-up of {count / found.fewest:g}. It gives {told}.",
                3 * ASKED,
            )


def _causes(first: Measurement, last: Measurement) -> Iterator[str]:
    if not last.multicore:
        return
    counts = last.counts
    false, true = counts.get("false_sharing", 0), counts.get("true_sharing", 0)
    if last.multicore.threads == 1:
        yield "It runs one thread, so the other cores are idle."
    elif is_contended(last):
        if false > true:
            yield (
                f"False sharing causes {false:,} misses: the cores use different bytes of one line."
            )
        else:
            yield (
                f"True sharing causes {true:,} misses: the cores need the same bytes, so padding "
                "cannot cure it."
            )
    if (before := first.counts.get("Ir")) and counts.get("Ir", 0) > MORE_WORK * before:
        yield (
            f"It executes {significant(counts['Ir'] / before)} times the instructions, by spinning "
            "or by doing more work; speed-up assumes the same work."
        )


def is_contended(row: Measurement) -> bool:
    accesses = row.counts.get("Dr", 0) + row.counts.get("Dw", 0)
    return sharing.misses(row.counts) * ACCESSES_A_MISS > accesses


def about_protocols(experiment: Experiment) -> Iterator[Finding]:
    """What MESI's fourth state saves, over the rows that were measured under both."""
    upgrades: dict[Identity, dict[str, int]] = {}
    for row in experiment.rows:
        if row.machine and "upgrades" in row.counts:
            by_protocol = upgrades.setdefault(_apart_from(row, "protocol"), {})
            by_protocol[row.machine.protocol] = row.counts["upgrades"]
    both = [row for row in upgrades.values() if {"msi", "mesi"} <= row.keys()]
    msi, mesi = (sum(row[protocol] for row in both) for protocol in ("msi", "mesi"))
    if msi:
        yield Finding(
            f"Before a write, MSI asks the other cores to drop a line {plural(msi, 'time')} in all "
            f"(an upgrade), and MESI {mesi:,}. MESI need not ask if no other core has the line.",
            share_saved(msi, mesi),
        )
