"""One number of a measurement, by the name that a study or a gate gives it."""

from statistics import median

from missrate.analysis import labels, metric, registry, timing_model
from missrate.model.errors import InputError
from missrate.model.result import Measurement

MODELLED = registry.named("modelled")
TIMED = registry.named("measured")


class NoValueError(InputError):
    """A figure whose counts are all there, but which divides by 0."""

    def __init__(self, name: str, measurement: Measurement, divisor: str) -> None:
        self.reason = f"it divides by {divisor}, which is 0"
        super().__init__(f"{name} has no value for {labels.describe(measurement)}: {self.reason}.")


def basis(name: str) -> registry.Basis:
    return registry.figure(name).basis


def check(name: str) -> None:
    if basis(name) == "simulated":
        metric.check(name)


def samples(name: str, measurement: Measurement) -> list[float]:
    """Those of a measured figure. Other figures have none."""
    if name.startswith("perf_"):
        counter = measurement.perf.get(name.removeprefix("perf_"))
        return counter.samples if counter else []
    if name.lower() not in TIMED or not (timing := measurement.timing):
        return []
    return timing.ticks if name.lower() == "ticks" else [t / timing.units for t in timing.ticks]


def value(name: str, measurement: Measurement) -> float | None:
    """None if the measurement lacks what it takes. Raises NoValueError if it divides by 0."""
    if basis(name) == "measured":
        taken = samples(name, measurement)
        return median(taken) if taken else None
    if basis(name) == "modelled":
        if not (model := timing_model.estimate(measurement)):
            return None
        return (model.cycles, model.amat, 1e6 * model.seconds)[MODELLED.index(name.lower())]
    try:
        found = metric.evaluate(name, measurement.counts)
    except KeyError:
        return None
    if divisor := metric.zero_divisor(name, measurement.counts):
        raise NoValueError(name, measurement, divisor)
    return float(found)


def value_or_none(name: str, measurement: Measurement) -> float | None:
    try:
        return value(name, measurement)
    except NoValueError:
        return None
