"""The section on a machine's levels: their miss rates, and the traffic between them."""

from collections.abc import Iterator

from missrate.analysis import metric, rates
from missrate.model.counts import level_event
from missrate.model.geometry import Level
from missrate.model.machine import Machine
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.report.document import Block, Note, Section, Sentences, Table, number

_RATES = (
    "A local rate is a level's misses over the accesses that reach it. A global rate is its misses "
    "over all the program's {}."
)


def levels_section(measurement: Measurement) -> Section:
    machine = measurement.machine
    if not (machine and (rows := list(_rate_rows(measurement, machine)))):
        return Section("", [])
    blocks: list[Block] = [
        Table(["Level", "Accesses", "Misses", "Local miss rate", "Global miss rate"], rows),
        Note(_RATES.format(rates.global_kind("LL", measurement).whole_noun)),
        *_traffic(measurement, machine),
    ]
    if sentences := list(_about_parts(measurement, machine)):
        blocks.append(Sentences(sentences))
    return Section("Level by level", blocks, "simulated", in_terminal=machine.is_hierarchy)


def _rate_rows(measurement: Measurement, machine: Machine) -> Iterator[list[str]]:
    for level in machine.levels:
        if local := rates.local_kind(level.name, measurement).of(measurement.counts):
            overall = rates.global_kind(level.name, measurement).of(measurement.counts)
            yield [level.name, number(local.whole), number(local.part), str(local), str(overall)]


def _traffic(measurement: Measurement, machine: Machine) -> list[Block]:
    def count(level: Level, event: str) -> int | None:
        return measurement.counts.get(level_event(level, event, machine.policy_level))

    rows = [
        [
            f"{level.name} and {level.next or 'memory'}",
            *(number(count(level.name, each)) for each in ("bytes_in", "bytes_out", "writebacks")),
        ]
        for level in machine.levels
        if count(level.name, "bytes_in") is not None
    ]
    if not rows:
        return []
    blocks: list[Block] = [Table(["Between", "Bytes up", "Bytes down", "Write-backs"], rows)]
    if not machine.pass_writes:
        blocks.append(
            Note("Writes that leave D1 are counted, but go further only with --pass-writes.")
        )
    return blocks


def _about_parts(measurement: Measurement, machine: Machine) -> Iterator[str]:
    counts = measurement.counts
    if (served := counts.get("victim_hits")) is not None:
        share = rates.Rate(served, counts["D1mr"] + counts["D1mw"])
        yield f"The victim buffer serves {served:,} of D1's misses ({share}), which go no further."
    for level in machine.levels:
        if level_event(level.name, "prefetches") in counts:
            yield _about_prefetches(level.name, measurement)
        if taken := counts.get(f"{level.name}_back_invalidations"):
            yield f"To stay inclusive, {level.name} takes {plural(taken, 'line')} from above."
    if flushed := counts.get("flushes"):
        yield f"The program flushes {plural(flushed, 'line')} from the caches."


def _about_prefetches(level: Level, measurement: Measurement) -> str:
    names = ("prefetches", "prefetch_fills", "prefetches_used")
    asked, loaded, used = (measurement.counts[level_event(level, name)] for name in names)
    if not loaded:
        return f"Of {level}'s {plural(asked, 'prefetch', 'prefetches')}, none loads a line."
    prefix = "" if level == "D1" else f"{level}_"
    accuracy, coverage = (
        rates.format_percent(float(metric.evaluate(prefix + name, measurement.counts)))
        for name in ("prefetch_accuracy", "prefetch_coverage")
    )
    return (
        f"Of {level}'s {plural(asked, 'prefetch', 'prefetches')}, {loaded:,} load a line and "
        f"{used:,} of those are used: accuracy {accuracy}, coverage {coverage} of the misses that "
        "there would be. Each arrives at once, so none is ever late."
    )
