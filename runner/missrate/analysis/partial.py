"""What is said about partial runs."""

from collections.abc import Sequence

from missrate.analysis import labels
from missrate.model.comparison import Verdict
from missrate.model.result import Measurement
from missrate.model.units import first_few

MOST_NAMED = 5


def notes(measurements: Sequence[Measurement], whose: str = "") -> list[str]:
    """One for each reason. It names the runs, unless it holds for all of them."""
    found = []
    for why in dict.fromkeys(run.partial for run in measurements if run.partial):
        runs = [run for run in measurements if run.partial == why]
        which = ""
        if len(runs) < len(measurements):
            names = labels.varying(measurements)
            named = list(dict.fromkeys(labels.label(run, names) for run in runs))
            which = f" ({first_few(named, MOST_NAMED, '; ')})"
        found.append(f"{whose}Partial{which}: only a part of the run is counted. {why}")
    return found


def are_of_unlike_work(measurements: Sequence[Measurement]) -> bool:
    """One stretch of one program is the same work on every machine. Other stretches are not."""
    if not any(run.partial for run in measurements):
        return False
    lengths = {(run.partial, run.counts.get("Ir")) for run in measurements}
    return len(lengths) > 1 or not set(labels.varying(measurements)) <= set(labels.MACHINE_TRAITS)


def failed_gates(measurements: Sequence[Measurement]) -> list[Verdict]:
    """A program that crashes early has few misses, and must not pass for that."""
    reasons = dict.fromkeys(run.partial for run in measurements if run.partial)
    return [Verdict(passed=False, text=f"No gate passes a partial run. {why}") for why in reasons]
