"""Which advice is given."""

from collections.abc import Sequence

from missrate.analysis.advice.untried import Guess, guesses
from missrate.model.advice import MOST_PIECES, Advice
from missrate.model.result import Measurement

LEAST_SAVED = 200
LEAST_SAVED_SHARE = 0.2
LEAST_MISS_RATE = 0.005
# A guess is trusted less than a simulation, and more padding must pay for itself.
WORTH_OF_A_GUESS = 0.7
WORTH_OF_MORE_BYTES = 0.95


def best(measurement: Measurement, tried: Sequence[Advice]) -> list[Advice]:
    """One piece for each data or branch, and one shift: two would undo each other."""
    counts = measurement.counts
    misses, accesses = counts["D1mr"] + counts["D1mw"], counts["Dr"] + counts["Dw"]
    least = max(LEAST_SAVED, LEAST_SAVED_SHARE * misses, LEAST_MISS_RATE * accesses)
    weighed: list[Guess] = []
    for advice in tried:
        assert advice.misses_predicted is not None
        alike = [other for other in tried if (other.kind, other.data) == (advice.kind, advice.data)]
        smallest = min(other.bytes or 0 for other in alike)
        if (saved := advice.misses_now - advice.misses_predicted) >= least:
            weighed.append(
                (saved * (WORTH_OF_MORE_BYTES if (advice.bytes or 0) > smallest else 1), advice)
            )
    for guess, advice in guesses(measurement):
        if guess >= least or advice.kind == "unpredictable-branch":
            weighed.append((WORTH_OF_A_GUESS * guess, advice))
    chosen: dict[str, Advice] = {}
    for _, advice in sorted(weighed, key=lambda pair: -pair[0]):
        about = "" if advice.kind == "shift" else advice.data or f"at {advice.line}"
        chosen.setdefault(about, advice)
    return list(chosen.values())[:MOST_PIECES]
