"""Plain sentences about a run. Each is computed from the counts and claims no more than they do."""

from collections.abc import Iterator, Sequence

from missrate.analysis import labels, rates
from missrate.model.counts import D1_MISSES, MISPREDICTS, total
from missrate.model.names import shortened
from missrate.model.result import UNKNOWN, Measurement
from missrate.model.units import format_bytes, plural

# Below this, misses or mispredicts are too few to be worth a reader's attention.
NOTABLE_PERCENT = 1.0


def about_one(measurement: Measurement) -> list[str]:
    return [
        *about_focus(measurement),
        *_capacity(measurement),
        *_misses(measurement),
        *_reads_and_writes(measurement),
        *_traffic(measurement),
        *_branches(measurement),
        *_start_up(measurement),
    ]


def about_several(measurements: Sequence[Measurement]) -> list[str]:
    names = labels.varying(measurements)
    sentences = list(about_shared_focus(measurements))
    if doubt := why_not_ranked(measurements):
        return [*sentences, doubt]
    for noun, events in (
        ("instructions", ("Ir",)),
        ("D1 misses", D1_MISSES),
        ("mispredicts", rates.mispredict_kind(measurements[0].counts).part),
    ):
        known = [(n, m) for m in measurements if (n := total(m.counts, events)) is not None]
        if len(known) < 2:
            continue
        (low, best), (high, worst) = (pick(known, key=lambda pair: pair[0]) for pick in (min, max))
        if low == high:
            sentences.append(f"All have the same number of {noun}: {low:,}.")
        else:
            times = f", {high / low:,.2f} times as many" if low else ""
            sentences.append(
                f"Fewest {noun}: {labels.label(best, names)} ({low:,}). "
                f"Most: {labels.label(worst, names)} ({high:,}{times})."
            )
    return sentences


def why_not_ranked(measurements: Sequence[Measurement]) -> str:
    # The same `rep` strings add the same to every row, which leaves their order alone.
    kinds = {caveat.kind for each in measurements for caveat in each.caveats}
    if kinds <= {"rep"} and all(each.caveats == measurements[0].caveats for each in measurements):
        return ""
    return (
        "These are not ranked: the runs did something that the simulation does not model, and "
        "that could turn the order round. The notes say what."
    )


def about_shared_focus(measurements: Sequence[Measurement]) -> Iterator[str]:
    first = measurements[0]
    if any(each.function != first.function for each in measurements):
        yield f"Each function is counted with its callees, from {_cold(first)} at its first entry."
        first = first.model_copy(update={"function": ""})
    yield from about_focus(first)


def about_focus(measurement: Measurement) -> Iterator[str]:
    if measurement.function:
        yield (
            f"Only {measurement.function} and its callees are counted, from {_cold(measurement)} "
            "at its first entry."
        )
    if measurement.only:
        yield f"Only accesses to {' and '.join(measurement.only)} reach the data cache."


def _cold(measurement: Measurement) -> str:
    return "a cold predictor" if labels.has_only_branches(measurement) else "cold caches"


def about_costliest(measurement: Measurement) -> list[str]:
    kinds = {"D1 misses": D1_MISSES, "instructions": ("Ir",)}
    return list(filter(None, (_costliest(measurement, kinds[noun], noun) for noun in kinds)))


def _traffic(measurement: Measurement) -> Iterator[str]:
    counts = measurement.counts
    # With cores, the bus's counts tell the traffic.
    if "evictions" in counts and not measurement.multicore:
        passed = counts["writethroughs"]
        yield (
            f"D1 evicts {plural(counts['evictions'], 'line')} and writes back "
            f"{counts['writebacks']:,}"
            + (f"; {plural(passed, 'write')} pass straight through it." if passed else ".")
        )


def _capacity(measurement: Measurement) -> Iterator[str]:
    rate = rates.D1.of(measurement.counts)
    if not measurement.machine or not rate or rate.percent is None:
        return
    cache = measurement.machine.D1
    whose = "Each core's" if measurement.machine.cores > 1 else "This"
    holds = f"{whose} D1 holds {plural(cache.lines, 'line')} of {cache.line} bytes"
    hot_data = {} if measurement.function or measurement.only else measurement.hot_data
    if not hot_data:
        yield f"{holds}, in {plural(cache.sets, 'set')} of {plural(cache.ways, 'way')}."
    for what, size in hot_data.items():
        needed = -(-size // cache.line)
        need = f"{holds}, and the {what} need {needed:,} ({format_bytes(size)})"
        if needed > cache.lines:
            yield f"{need}, so they cannot all stay in it."
        else:
            yield f"{need}, so there is room for them."


def _misses(measurement: Measurement) -> Iterator[str]:
    rate = rates.D1.of(measurement.counts)
    if not rate or rate.percent is None:
        return
    if rate.part == 0:
        yield "No data access misses D1."
        return
    often = f"{rate.percent:.0f} of every 100 data accesses miss D1"
    if rate.percent < 10:
        often = f"One data access in {rate.whole / rate.part:,.0f} misses D1"
    to_memory = total(measurement.counts, ("DLmr", "DLmw"))
    if measurement.machine and not measurement.machine.has_LL:
        to_memory = measurement.counts.get("memory_accesses")
    if to_memory is None:
        yield f"{often}."
    elif transfers := measurement.counts.get("transfers"):
        yield f"{often}. Another core's cache serves {transfers:,}; {to_memory:,} go to memory."
    elif measurement.machine and measurement.machine.is_hierarchy:
        yield f"{often}, and {to_memory:,} of those go all the way to memory."
    elif to_memory == rate.part:
        yield f"{often}, and each of those misses the last level too."
    else:
        caught = rates.Rate(rate.part - to_memory, rate.part)
        yield f"{often}. The last level serves {caught} of those; {to_memory:,} go to memory."
    if place := _costliest(measurement, D1_MISSES, "D1 misses"):
        yield place


def _reads_and_writes(measurement: Measurement) -> Iterator[str]:
    reads, writes = rates.READS.of(measurement.counts), rates.WRITES.of(measurement.counts)
    if not reads or not writes or reads.percent is None or writes.percent is None:
        return
    low, high = sorted([reads.percent, writes.percent])
    if high >= NOTABLE_PERCENT and high > 2 * low:
        if reads.percent > writes.percent:
            yield f"Reads miss more often than writes: {reads} against {writes}."
        else:
            yield f"Writes miss more often than reads: {writes} against {reads}."


def _branches(measurement: Measurement) -> Iterator[str]:
    rate = rates.mispredict_kind(measurement.counts).of(measurement.counts)
    if not rate or rate.percent is None:
        return
    if rate.percent < NOTABLE_PERCENT:
        yield f"Branches are easy to predict here: {rate.part:,} of {rate.whole:,} go wrong."
        return
    place = _costliest(measurement, MISPREDICTS, "mispredicts")
    often = f"One branch in {rate.whole / rate.part:,.0f} is mispredicted."
    # A predictor like not-taken may get most of them wrong, which is not "one in 1".
    if "predictor_bits" in measurement.counts and rate.percent > 25:
        often = f"{rate.percent:.0f} of every 100 branches are mispredicted."
    yield f"{often} {place}".strip()


def _start_up(measurement: Measurement) -> Iterator[str]:
    unlisted = [cost for cost in measurement.functions if cost.file == UNKNOWN]
    share = rates.Rate(
        sum(cost.counts.get("Ir", 0) for cost in unlisted), measurement.counts.get("Ir", 0)
    )
    if share.percent and share.percent > 20:
        yield (
            f"{share} of the instructions are in code without line numbers: the C library and "
            "its start-up, or code built without -g."
        )


def _costliest(measurement: Measurement, events: tuple[str, ...], noun: str) -> str:
    whole = total(measurement.counts, events)
    by_name: dict[str, int] = {}
    for cost in measurement.functions:
        by_name[cost.name] = by_name.get(cost.name, 0) + (total(cost.counts, events) or 0)
    name = max(by_name, key=lambda each: by_name[each], default=UNKNOWN)
    if not whole or name == UNKNOWN:
        return ""
    sentence = f"{rates.Rate(by_name[name], whole)} of the {noun} are in {shortened(name)}"
    listed = {cost.file for cost in measurement.lines}
    hot = [
        (line.count, f"{cost.file}:{line.line}")
        for cost in measurement.functions
        for line in cost.hot_lines
        if cost.name == name and cost.file in listed and tuple(line.events) == events
    ]
    if hot:
        most, place = max(hot)
        sentence += f"; the costliest line is {place}, with {rates.Rate(most, whole)}"
    return f"{sentence}."
