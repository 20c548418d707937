"""Compares branch predictors that ran the same program: their scores, curves and findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from missrate.analysis import labels, rates, target_curves, words
from missrate.analysis.rates import Rate
from missrate.analysis.weights import ASKED, Finding, share_saved
from missrate.machine import table
from missrate.model.counts import BRANCH_UNIT_EVENTS, total
from missrate.model.identity import Identity
from missrate.model.predictor import Predictor
from missrate.model.result import Measurement
from missrate.model.units import plural

# A size has gained all there is once it has no more than this many times the fewest mistakes.
NEARLY_BEST = 1.05
# In bits: 128 bytes, 1 KiB, 8 KiB and 64 KiB.
BUDGETS = (1 << 10, 1 << 13, 1 << 16, 1 << 19)


@dataclass(frozen=True)
class Score:
    predictor: Predictor
    bits: int | None
    rate: Rate
    """Of conditional branches: a predictor has no say in the others."""
    instructions: int | None

    @property
    def name(self) -> str:
        return str(self.predictor)

    @property
    def mispredicts(self) -> int:
        return self.rate.part

    @property
    def per_thousand(self) -> float | None:
        """Instructions, or branches where there is no count of instructions."""
        whole = self.rate.whole if self.instructions is None else self.instructions
        return rates.MPKI.per * self.mispredicts / whole if whole else None

    @property
    def unit(self) -> str:
        whole = "branches" if self.instructions is None else "instructions"
        return f"mispredicts per thousand {whole}"


def score(measurement: Measurement) -> Score | None:
    counts, machine = measurement.counts, measurement.machine
    if not (machine and (rate := rates.CONDITIONAL.of(counts))):
        return None
    predictor = machine.predictor or Predictor()
    return Score(predictor, counts.get("predictor_bits"), rate, total(counts, rates.MPKI.whole))


def scores(measurements: Sequence[Measurement]) -> list[Score]:
    """One for each predictor: a target buffer or a return stack does not change it."""
    return list({scored.name: scored for scored in map(score, measurements) if scored}.values())


def is_chosen(measurement: Measurement) -> bool:
    """Whether the user named a predictor, a target buffer, a return stack or a trace for them."""
    machine = measurement.machine
    return bool(machine and table.has_branch_unit(machine)) or labels.has_only_branches(measurement)


def shared_part(measurement: Measurement) -> Measurement:
    """What stays the same whatever guesses the branches."""
    left_out = ("Bcm", *BRANCH_UNIT_EVENTS)
    counts = {event: n for event, n in measurement.counts.items() if event not in left_out}
    return _without_the_unit(measurement).model_copy(update={"counts": counts})


def _without_the_unit(measurement: Measurement) -> Measurement:
    machine = measurement.machine and table.without_branch_unit(measurement.machine)
    return measurement.model_copy(update={"machine": machine})


def alike_groups(measurements: Sequence[Measurement]) -> list[list[Measurement]]:
    """A group's members differ only in their predictor, target buffer and return stack."""
    groups: dict[Identity, list[Measurement]] = {}
    for measurement in measurements:
        groups.setdefault(labels.identity(_without_the_unit(measurement)), []).append(measurement)
    return list(groups.values())


def storage(bits: int) -> str:
    if bits < 8192:
        return plural(bits, "bit") if bits else "no storage"
    return f"{bits:,} bits, {round(bits / 8192, 1):,g} KiB"


def _by_kind(found: Iterable[Score]) -> dict[str, list[Score]]:
    kinds: dict[str, list[Score]] = {}
    for scored in found:
        kind = scored.predictor.kind if scored.predictor.numbers else scored.name
        kinds.setdefault(kind, []).append(scored)
    return kinds


def curves(found: Sequence[Score]) -> dict[str, list[Score]]:
    """A curve for each kind that has storage, smallest first. Where a kind's numbers vary apart
    from each other, its curve joins those that nothing of their size or less beats."""
    smallest_first = sorted(found, key=lambda scored: (scored.bits or 0, scored.mispredicts))
    drawn = {}
    for kind, some in _by_kind(scored for scored in smallest_first if scored.bits).items():
        columns = list(zip(*(scored.predictor.numbers for scored in some), strict=True))
        swept = {column for column in columns if len(set(column)) > 1}
        if len(some) == 1:
            drawn[some[0].name] = some
        elif len(swept) == 1:
            numbers = [str(column[0]) if column not in swept else "N" for column in columns]
            drawn[kind if set(numbers) == {"N"} else ":".join([kind, *numbers])] = some
        else:
            drawn[f"{kind} at its best"] = _unbeaten(some)
    return drawn


def _unbeaten(smallest_first: Sequence[Score]) -> list[Score]:
    kept: list[Score] = []
    for scored in smallest_first:
        if not kept or scored.mispredicts < kept[-1].mispredicts:
            kept.append(scored)
    return kept


def best(found: Sequence[Score]) -> Score:
    """Of equals, the smallest."""
    return min(found, key=lambda scored: (scored.mispredicts, scored.bits or 0))


def best_by_budget(found: Sequence[Score]) -> list[tuple[int, Score]]:
    """Up to the first budget that holds them all, and only those that hold any."""
    sized = [(scored.bits, scored) for scored in found if scored.bits is not None]
    winners = []
    for budget in BUDGETS:
        if fitting := [scored for bits, scored in sized if bits <= budget]:
            winners.append((budget, best(fitting)))
        if len(fitting) == len(sized):
            break
    return winners


def enough(mistakes: Sequence[int]) -> int:
    """Where, in a row of growing sizes, the mistakes first come near their fewest."""
    return next(at for at, count in enumerate(mistakes) if count <= NEARLY_BEST * min(mistakes))


def findings(alike: Sequence[Measurement]) -> list[Finding]:
    found = scores(alike)
    return [
        *about_ranking(found),
        *about_growth(found),
        *_about_entries("target buffer", rates.BTB, target_curves.of_buffers(alike)),
        *_about_entries("return stack", rates.RETURNS, {"": target_curves.stacks(alike)}),
        *_about_indirect(alike[0]),
    ]


def _about_entries(
    part: str, kind: rates.RateKind, found: target_curves.Curves
) -> Iterator[Finding]:
    for name, curve in found.items():
        if len(sizes := target_curves.sizes(curve)) < 2:
            continue
        knee = sizes[enough([curve[size].part for size in sizes])]
        rate = curve[knee]
        is_falling = knee == sizes[-1] and rate.part > 0
        gain = "still gains at" if is_falling else "gains next to nothing beyond"
        yield Finding(
            f"The {part}{f' ({name})' if name else ''} {gain} {plural(knee, 'entry', 'entries')}: "
            f"{plural(rate.part, *kind.part_noun)} in {rate.whole:,} {kind.whole_noun}.",
            share_saved(curve[sizes[0]].part, rate.part),
        )


def about_ranking(found: Sequence[Score]) -> Iterator[Finding]:
    """Kind against kind, each at its best: that a tiny table does badly is no news."""
    if len(found) < 2:
        return
    if not found[0].rate.whole:
        yield Finding("No conditional branch was counted, so there is nothing to predict.", ASKED)
        return
    winner = best(found)
    if all(scored.mispredicts == winner.mispredicts for scored in found):
        text = f"Every predictor gets the same number of branches wrong: {winner.mispredicts:,}."
        yield Finding(text, ASKED)
        return
    kinds = _by_kind(found)
    rivals = [best(some) for some in kinds.values() if winner not in some]
    if not rivals:
        rivals = [scored for scored in found if scored is not winner and len(found) == 2]
    equals = [scored.name for scored in rivals if scored.mispredicts == winner.mispredicts]
    text = f"{winner.name} predicts best: it gets {winner.rate} of the conditional branches wrong"
    if equals:
        text += f", as {'does' if len(equals) == 1 else 'do'} {words.listed(equals)}"
    if worse := [scored for scored in rivals if scored.mispredicts > winner.mispredicts]:
        rival = best(worse)
        text += (
            f". The next best{' kind' if len(kinds) > 1 else ''}, {rival.name}, gets {rival.rate}"
        )
    yield Finding(f"{text}.", ASKED)
    if fixed := [scored for scored in found if scored.bits == 0]:
        rule = best(fixed)
        learners = [scored for scored in found if scored.bits]
        if beaten := [scored for scored in learners if scored.mispredicts > rule.mispredicts]:
            whom = f"{len(beaten)} of the {len(learners)} predictors that learn"
            yield Finding(
                f"{rule.name} stores nothing, yet does better than "
                f"{beaten[0].name if len(beaten) == 1 else whom}.",
                share_saved(rule.mispredicts, max(scored.mispredicts for scored in beaten)),
            )


def _about_indirect(measurement: Measurement) -> Iterator[Finding]:
    counts = measurement.counts
    if (jumps := counts.get("Bi")) and (wrong := counts["Bim"]):
        yield Finding(
            f"Whatever the predictor, {wrong:,} of "
            f"{plural(jumps, 'indirect jump or call', 'indirect jumps and calls')} go wrong too.",
            wrong / (wrong + counts.get("Bcm", 0)),
        )


def about_growth(found: Sequence[Score]) -> Iterator[Finding]:
    """Where each kind stops gaining. It weighs what its size gains."""
    for name, curve in curves(found).items():
        if len(curve) < 3 or not curve[0].rate.whole:
            continue
        kind = curve[0].predictor.kind
        knee = curve[enough([scored.mispredicts for scored in curve])]
        weight = share_saved(curve[0].mispredicts, knee.mispredicts)
        largest = max(
            (scored for scored in found if scored.predictor.kind == kind),
            key=lambda scored: scored.bits or 0,
        )
        if knee is largest:
            text = (
                f"{name} still gains at its largest here, {knee.name}: {knee.rate} wrong, after "
                f"{curve[-2].rate} for {curve[-2].name}. Try larger sizes."
            )
            yield Finding(text, weight)
            continue
        text = (
            f"{name} stops gaining at {knee.name} ({storage(knee.bits or 0)}), with {knee.rate} "
            f"wrong: a larger one saves {NEARLY_BEST - 1:.0%} of those at most."
        )
        if knee is curve[0]:
            text = (
                f"{name} gains next to nothing here beyond its smallest, {knee.name} ({knee.rate})."
            )
        if largest.mispredicts > NEARLY_BEST * knee.mispredicts:
            text += f" The largest, {largest.name}, does worse ({largest.rate})."
        yield Finding(text, weight)


def findings_of_groups(groups: Sequence[Sequence[Measurement]]) -> list[Finding]:
    """Every program's winner comes before any program's details."""
    firsts = [group[0] for group in groups]
    cases = words.names(firsts, labels.varying(firsts))
    return [
        Finding(words.in_case(case, finding.text), finding.weight)
        for case, group in zip(cases, groups, strict=True)
        for finding in findings(group)
    ]
