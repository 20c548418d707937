"""What a teacher would say about a costly branch, with the numbers that show it."""

from collections import Counter
from collections.abc import Iterator

from missrate.analyses.branches import causes
from missrate.analysis import words
from missrate.analysis.rates import NOTABLE_PERCENT
from missrate.analysis.weights import Finding
from missrate.model.branches import LONE_COUNTER, OWN_HISTORY, SECOND_RUN, UNSHARED, Branch, Cause
from missrate.model.counts import MISPREDICTS
from missrate.model.predictor import Predictor
from missrate.model.result import UNKNOWN, Measurement
from missrate.model.units import plural

MOST_NOTABLE = 3
FEWEST_NOTABLE = 50

NAMES: dict[Cause, str] = {
    "warm-up": "warm-up",
    "aliasing": "aliasing",
    "long-pattern": "pattern longer than the history",
    "data": "data",
    "repeated-data": "data, repeated",
    "no-history": "pattern, and no history",
    "static": "fixed guess",
    "correlation": "follows other branches",
    "bias": "a lone counter does better",
    "learnable": "pattern that it misses",
    "mixed": "mixed",
    "too-few": "too few to tell",
}

_BRANCHES_THAT: dict[Cause, str] = {
    "warm-up": "the predictor is still learning",
    "aliasing": "share their place in the predictor's table with others",
    "long-pattern": "repeat a pattern longer than the predictor remembers",
    "data": "follow the data, with no pattern that any predictor here learns",
    "repeated-data": "follow irregular data",
    "no-history": "repeat a pattern, which a predictor without history cannot see",
    "static": "a fixed guess gets wrong",
    "correlation": "depend on what other branches did",
    "bias": "mostly go one way, which a plain counter would guess better",
    "learnable": "repeat a pattern that another predictor learns",
}


def why_mispredicts(measurement: Measurement) -> list[Finding]:
    """Empty unless one cause has a good part of the mispredicts."""
    if not (measurement.branches and notable(measurement)):
        return []
    by_cause: Counter[Cause] = Counter()
    for branch in measurement.branches.costliest:
        by_cause[branch.cause] += branch.mispredicts
    ((cause, count),), whole = by_cause.most_common(1), all_mispredicts(measurement)
    if cause not in _BRANCHES_THAT or 3 * count < whole:
        return []
    worst = next(branch for branch in measurement.branches.costliest if branch.cause == cause)
    text = (
        f"{words.capitalised(words.part(count, whole))} of the mispredicts are at branches that "
        f"{_BRANCHES_THAT[cause]}, above all {place(worst)}."
    )
    return [Finding(text)]


def place(branch: Branch) -> str:
    if branch.line and branch.file != UNKNOWN:
        return f"{branch.file}:{branch.line}"
    address = f"{branch.address:#x}"
    return address if branch.function == UNKNOWN else f"{address} in {branch.function}"


def all_mispredicts(measurement: Measurement) -> int:
    return sum(measurement.counts.get(event, 0) for event in MISPREDICTS)


def notable(measurement: Measurement) -> list[Branch]:
    """None if mispredicts are negligible."""
    counts, found, wrong = measurement.counts, measurement.branches, all_mispredicts(measurement)
    executed = counts.get("Bc", 0) + counts.get("Bi", 0)
    if not found or 100 * wrong < NOTABLE_PERCENT * executed or 1000 * wrong < counts.get("Ir", 0):
        return []
    costly = [b for b in found.costliest if b.mispredicts >= max(FEWEST_NOTABLE, wrong / 20)]
    costly = costly[:MOST_NOTABLE]
    if found.has_key:
        by_data = [b for b in found.costliest if b.cause == "data"]
        costly += [b for b in by_data[:1] if b not in costly]
    return costly


def about(branch: Branch, measurement: Measurement) -> str:
    predictor = (measurement.machine and measurement.machine.predictor) or Predictor()
    sentences = list(_evidence(branch, predictor))
    if branch.sampled and branch.sampled < branch.executions and branch.cause != "too-few":
        sentences.append(f"(Trials: {branch.sampled:,} of its {branch.executions:,} executions.)")
    return " ".join(sentences)


def advice(branches: list[Branch], measurement: Measurement) -> list[str]:
    by_data = [b for b in branches if b.cause in ("data", "repeated-data")]
    if not by_data or measurement.trace:
        return []
    if measurement.branches and measurement.branches.has_key:
        return [
            f"If the data at {place(by_data[0])} is the key, its mispredicts give the key away "
            f"through time. `profile leaks {measurement.target} --impl {measurement.impl}` says "
            "which branches depend on it."
        ]
    if all(branch.kind == "indirect" for branch in by_data):
        return ["A jump that follows the data gets cheaper if like cases are handled together."]
    return [
        "A branch that follows the data gets cheaper if the data is sorted or grouped, or if "
        "arithmetic or a conditional move replaces it."
    ]


def _evidence(branch: Branch, predictor: Predictor) -> Iterator[str]:
    real, trials = branch.score.all, branch.trials
    match branch.cause:
        case "too-few":
            yield (
                f"The sample has {plural(real, 'mispredict')} in "
                f"{plural(branch.sampled, 'execution')} of it, too few to name a cause."
            )
        case "warm-up" if SECOND_RUN in trials:
            yield (
                f"The predictor was still learning: on a second run, its "
                f"{plural(real, 'mispredict')} would be {trials[SECOND_RUN].all:,}."
            )
        case "warm-up":
            yield "It has one target, which was unknown only the first time."
        case "aliasing":
            yield (
                "Other branches overwrite what it has learnt: with a table to itself, its "
                f"{real:,} mispredicts would be {trials[UNSHARED].all:,}."
            )
        case "data":
            name, best = min(causes.learners(branch).items(), key=lambda pair: pair[1].all)
            yield (
                f"No predictor here learns it: the best other, {_tried(name)}, has {best.all:,} "
                f"mispredicts against {real:,}."
            )
        case "repeated-data":
            first = min(score.early for score in causes.learners(branch).values())
            yield (
                f"It follows irregular data that comes round every {causes.period(branch):,} "
                f"executions. On the first round the best predictor has {first:,} mispredicts "
                f"against {branch.score.early:,}."
            )
            if learner := _learner(branch):
                yield f"Only by learning the data by heart does {learner[0]} get to {learner[1]}."
        case "bias":
            yield (
                "It mostly goes one way, and a two-bit counter of its own would have "
                f"{trials[LONE_COUNTER].all:,} mispredicts against {real:,}."
            )
        case "mixed":
            ranked = sorted(branch.parts.items(), key=lambda pair: -pair[1])
            shares = "; ".join(f"{NAMES[cause]}, {part:,}" for cause, part in ranked)
            yield f"No one cause has two thirds of its {real:,} mispredicts: {shares}."
            yield from _shape(branch)
            yield from _who_learns(branch)
        case _:
            yield from _shape(branch)
            yield _handicap(branch, predictor)
            yield from _who_learns(branch)


def _shape(branch: Branch) -> Iterator[str]:
    streaks, length = branch.streaks, causes.period(branch)
    if causes.is_loop(branch) and min(streaks.taken, streaks.not_taken) == 1 and length != 2:
        yield f"It goes the other way once in every {length:,}, like a loop of {length:,} trips."
    elif causes.is_loop(branch):
        yield (
            f"It is taken {plural(streaks.taken, 'time')}, then not taken "
            f"{plural(streaks.not_taken, 'time')}, over and over."
        )
    elif causes.is_growing_loop(branch):
        yield "It is like a loop whose number of trips changes by the same step each time."
    elif length:
        what = "targets" if branch.kind == "indirect" else "outcomes"
        yield f"Its {what} repeat every {length:,} executions."


def _handicap(branch: Branch, predictor: Predictor) -> str:
    history = causes.history_length(predictor)
    if branch.kind == "indirect":
        return "A jump is guessed to go where it went last time."
    if branch.cause == "static":
        return f"The predictor {predictor} never learns."
    if branch.cause == "correlation":
        return f"It follows other branches, and {predictor} sees only its own past."
    if branch.cause == "learnable" or history is None:
        return f"{predictor} does not learn it."
    if history == 0:
        return f"{predictor} keeps no history."
    looks = f"The predictor looks back on {plural(history, 'outcome')}"
    if predictor.kind == "local":
        return f"{looks} of this branch."
    if predictor.kind == "tournament":
        return f"{looks} at most."
    length = causes.period(branch)
    if length and length <= history + 1:
        return f"{looks}, and other branches take up some of those."
    return f"{looks}."


def _tried(name: str) -> str:
    if name == OWN_HISTORY:
        return f"a table chosen by its {name}"
    if name.startswith("last "):
        return f"a table chosen by the {name}"
    return "a counter of its own" if name == LONE_COUNTER else name


def _learner(branch: Branch) -> tuple[str, str] | None:
    """The simplest that does about as well as the best, if that is a cure."""
    real, scores = branch.score.all, causes.learners(branch)
    best = min(score.all for score in scores.values())
    if real < causes.FEWEST_MISPREDICTS or not causes.cures(best, real):
        return None
    name = next(name for name, score in scores.items() if score.all <= best + real / 20)
    return _tried(name), f"{plural(scores[name].all, 'mispredict')} against {real:,}"


def _who_learns(branch: Branch) -> Iterator[str]:
    if learner := _learner(branch):
        yield f"It is learnt by {learner[0]}: {learner[1]}."
    elif branch.score.all >= causes.FEWEST_MISPREDICTS:
        name, best = min(causes.learners(branch).items(), key=lambda pair: pair[1].all)
        yield (
            f"The best other predictor, {_tried(name)}, has {best.all:,} mispredicts against "
            f"{branch.score.all:,}."
        )
