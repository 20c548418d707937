"""Pairs the measurements of two results, and judges what changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from missrate.analysis import figures, labels, regrade
from missrate.analysis.metric import exact
from missrate.model.comparison import Comparison, Verdict
from missrate.model.errors import InputError
from missrate.model.geometry import ALL_LEVELS
from missrate.model.identity import Identity
from missrate.model.machine import Machine
from missrate.model.predictor import Predictor
from missrate.model.result import Measurement, Result
from missrate.model.units import format_figure, plural

Pair = tuple[Measurement, Measurement]


@dataclass(frozen=True)
class Gate:
    figure: str
    allowed: float
    is_percent: bool


def parse_gate(text: str) -> Gate:
    match = re.fullmatch(r"\s*(.+?)\s*=\s*\+?([0-9]{1,18}(?:\.[0-9]{1,9})?)\s*(%?)\s*", text)
    if not match:
        raise InputError(f"--fail-above takes a figure and a rise, like D1mr=5% or Ir=1000: {text}")
    try:
        figures.check(match[1])
    except ValueError as error:
        raise InputError(f"--fail-above {text}: {error}") from error
    return Gate(match[1], float(match[2]), bool(match[3]))


def change_text(before: float, after: float) -> str:
    if before == after:
        return "same"
    if not before:
        return "new"
    percent = 100 * (after - before) / abs(before)
    return f"{percent:+,.2f}%" if abs(percent) >= 0.01 else "under 0.01%"


def compare(before: Result, after: Result, names: tuple[str, str], gates: Sequence[Gate]) -> Result:
    pairs = _pairs(before.measurements, after.measurements)
    gradings = (before.grading, after.grading) if before.grading and after.grading else None
    if not (pairs or gradings):
        raise InputError(f"{names[0]} and {names[1]} have no measurement in common to compare.")
    notes = list(dict.fromkeys(note for pair in pairs for note in _unlike(*pair))) + _caveats(pairs)
    if gradings and gradings[0].max_score != gradings[1].max_score:
        was, now = (format_figure(each.max_score) for each in gradings)
        notes.append(f"The scores were out of {was}, and are now out of {now}.")
    if tools := [n for n, v in before.tools.items() if after.tools.get(n, v) != v]:
        changed = [f"{n} {before.tools[n]} and {after.tools[n]}" for n in tools]
        notes.append(f"The tools differ: {'; '.join(changed)}.")
    if before.host and after.host and before.host.get("cpu") != after.host.get("cpu"):
        notes.append("The processors differ, so native figures do not compare.")
    if alone := len(before.measurements) + len(after.measurements) - 2 * len(pairs):
        notes.append(f"Left out: {plural(alone, 'measurement')} that only one side has.")
    sides = [
        each.model_copy(update={"group": side, "explanation": None})
        for pair in pairs
        for side, each in zip(("before", "after"), pair, strict=True)
    ]
    return Result(
        kind="compare",
        title=" against ".join(dict.fromkeys((after.title, before.title))),
        tools=after.tools,
        notes=notes,
        measurements=sides,
        sources=after.sources,
        comparison=Comparison(
            before=names[0],
            after=names[1],
            sources_before=before.sources,
            verdicts=[verdict for gate in gates for verdict in _judge(gate, pairs)],
            regrade=regrade.compare(*gradings) if gradings else None,
        ),
    )


def _pairs(before: Sequence[Measurement], after: Sequence[Measurement]) -> list[Pair]:
    """By what sets the measurements apart within either result."""
    names = {*labels.varying(before), *labels.varying(after)}

    def key(measurement: Measurement) -> tuple[str, Identity]:
        traits = labels.traits(measurement)
        return measurement.group, Identity.of({n: traits[n] for n in names if n in traits})

    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    earlier = {key(each): each for each in before}
    return [(earlier.pop(key(each)), each) for each in after if key(each) in earlier]


def _unlike(before: Measurement, after: Measurement) -> Iterator[str]:
    if (one := before.machine) and (other := after.machine):
        if labels.has_only_branches(before) and labels.has_only_branches(after):
            one, other = _without_its_caches(one), _without_its_caches(other)
        yield from _unlike_machines(one, other)
    if before.engine != after.engine:
        yield f"The tools differ: {before.engine}, then {after.engine}."
    if (before.function, before.only) != (after.function, after.only):
        yield "They count different parts of the program: see --function and --only."


def _without_its_caches(machine: Machine) -> Machine:
    return Machine(predictor=machine.predictor, btb=machine.btb, return_stack=machine.return_stack)


def _unlike_machines(one: Machine, other: Machine) -> Iterator[str]:
    for level in ALL_LEVELS:
        shapes = ({found.name: found.shape for found in each.levels} for each in (one, other))
        was, now = (each.get(level, "none") for each in shapes)
        if was != now:
            yield f"The caches differ: {level} {was}, then {now}."
    if (one.policy, one.has_caches, one.timing) != (other.policy, other.has_caches, other.timing):
        yield "The machines differ in their policy, their latencies or in having caches."
    elif any(one.policy_of(level) != other.policy_of(level) for level in ALL_LEVELS):
        yield "The machines differ in the policy of a level."
    said = {"name", *ALL_LEVELS, "policy", "policy_level", "other_policies", "has_caches", "timing"}
    said |= {"has_LL", "predictor"}
    first, second = (each.predictor or Predictor() for each in (one, other))
    if first != second:
        yield f"The branch predictors differ: {first}, then {second}."
    for part in Machine.model_fields:
        if part not in said and getattr(one, part) != getattr(other, part):
            was, now = (_part_text(getattr(each, part)) for each in (one, other))
            yield f"The machines differ: {part} {was}, then {now}."


def _part_text(part: object) -> str:
    if isinstance(part, bool):
        return "on" if part else "off"
    return str(part or "none")


def _caveats(pairs: Sequence[Pair]) -> list[str]:
    before, after = (
        dict.fromkeys(caveat.text for pair in pairs for caveat in pair[side].caveats)
        for side in (0, 1)
    )
    notes = [f"{'Before and after' if text in after else 'Before'}: {text}" for text in before]
    return notes + [f"After: {text}" for text in after if text not in before]


def _judge(gate: Gate, pairs: Sequence[Pair]) -> Iterator[Verdict]:
    names = labels.varying([after for _, after in pairs])
    judged = False
    for pair in pairs:
        before, after = (figures.value(gate.figure, each) for each in pair)
        if before is None and after is None:
            continue
        if before is None or after is None:
            raise InputError(
                f"--fail-above {gate.figure}: only one of the results has that figure."
            )
        judged = True
        allowed = exact(gate.allowed) * (abs(exact(before)) / 100 if gate.is_percent else 1)
        passed = exact(after) - exact(before) <= allowed
        where = f"{labels.label(pair[1], names)}: " if names else ""
        doubt = " perf only estimated that count." if _is_estimate(gate.figure, pair) else ""
        yield Verdict(
            passed=passed,
            text=f"{where}{gate.figure} went from {format_figure(before)} to "
            f"{format_figure(after)} ({change_text(before, after)}); it may rise by "
            f"{format_figure(gate.allowed)}{'%' if gate.is_percent else ''}.{doubt}",
        )
    if not judged:
        raise InputError(f"--fail-above {gate.figure}: neither result has that figure.")


def _is_estimate(figure: str, pair: Pair) -> bool:
    counters = (each.perf.get(figure.removeprefix("perf_")) for each in pair)
    return figure.startswith("perf_") and any(got and got.is_estimate for got in counters)
