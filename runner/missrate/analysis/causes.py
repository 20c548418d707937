"""Says in words why the misses happened."""

from collections.abc import Iterator

from missrate.analysis.rates import Rate
from missrate.model.counts import level_event
from missrate.model.explanation import CAUSES, OTHER_CAUSES, Explanation
from missrate.model.geometry import Geometry
from missrate.model.result import Measurement
from missrate.model.units import format_bytes

_MEANINGS = {
    "cold": "each is the first use of its line, so only longer lines or less data would avoid them",
    "capacity": "the data is used again, but only after more lines than the cache holds. Work on "
    "smaller pieces at a time, or use a larger cache",
    "conflict": "a fully associative LRU cache of the same size would have kept those lines",
    "invalidated": "the line was taken away, by a flush or by an inclusive level below",
    "coherence": "another core wrote to the line, which took it away",
}
NOTABLE_SHARE = 0.1


def misses_by_cause(measurement: Measurement, level: str = "D1") -> dict[str, int]:
    """Of the causes that this machine can have."""
    events = {cause: level_event(level, cause) for cause in (*CAUSES, *OTHER_CAUSES)}
    return {cause: measurement.counts[e] for cause, e in events.items() if e in measurement.counts}


def about_misses(measurement: Measurement) -> list[str]:
    if not (measurement.explanation and measurement.machine):
        return []
    by_cause = misses_by_cause(measurement)
    misses = sum(by_cause.values())
    if not misses:
        return []
    main = max(by_cause, key=lambda cause: by_cause[cause])
    sentences = [
        f"{by_cause[main]:,} of the {misses:,} misses ({Rate(by_cause[main], misses)}) are {main} "
        f"misses: {_MEANINGS[main]}."
    ]
    if measurement.advice:
        # The advice is better than a general cure.
        sentences = [sentences[0].partition(". ")[0].removesuffix(".") + "."]
    if by_cause.get("coherence", 0) >= NOTABLE_SHARE * misses:
        counts = measurement.counts
        sentences.append(
            f"Of the coherence misses, {counts['false_sharing']:,} are false sharing and "
            f"{counts['true_sharing']:,} are true sharing."
        )
    if by_cause["conflict"] >= NOTABLE_SHARE * misses:
        sentences += _conflicts(measurement.explanation, measurement.machine.D1)
    return sentences


def _conflicts(explanation: Explanation, cache: Geometry) -> Iterator[str]:
    whole = sum(pair.conflict_misses for pair in explanation.evictions)
    notable = [
        p for p in explanation.evictions[:3] if p.conflict_misses >= NOTABLE_SHARE / 5 * whole
    ]
    if notable:
        pairs = [
            f"{pair.evictor} evicting "
            + ("its own lines" if pair.victim == pair.evictor else pair.victim)
            + f" ({pair.conflict_misses:,})"
            for pair in notable
        ]
        yield f"The conflicts come from {', '.join(pairs)}."
    if cache.sets == 1:
        yield "This cache has one set, so those misses are its replacement policy's."
        return
    span = cache.sets * cache.line
    sentence = f"Addresses a multiple of {format_bytes(span)} apart compete for the same set."
    for pair in (each for each in explanation.evictions[:4] if each.conflict_misses >= whole / 4):
        starts = [explanation.addresses.get(name) for name in (pair.evictor, pair.victim)]
        if starts[0] and starts[1] and (gap := abs(starts[0] - starts[1])) and gap % span == 0:
            sentence += (
                f" {pair.evictor} and {pair.victim} start {format_bytes(gap)} apart, so equal "
                "offsets in them collide."
            )
            break
    yield sentence
