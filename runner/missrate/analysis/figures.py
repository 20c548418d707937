"""One number of a measurement, by the name that a study or a gate gives it."""

from statistics import median
from typing import Literal

from missrate.analysis import metric, speeds, timing_model
from missrate.model.result import Measurement

MODELLED = ("cycles", "amat", "microseconds")
TIMED = ("ticks", "cycles_per_byte", "cycles_per_op")


def basis(name: str) -> Literal["simulated", "measured", "modelled"]:
    if name.lower() in TIMED or name.startswith("perf_"):
        return "measured"
    return "modelled" if name.lower() in MODELLED else "simulated"


def check(name: str) -> None:
    if basis(name) == "simulated":
        metric.check(name)


def is_ratio(name: str) -> bool:
    """Whether it stays the same when the work doubles."""
    return any(mark in name.lower() for mark in ("_rate", "amat", "_per_", "/"))


def value(name: str, measurement: Measurement) -> float | None:
    """None if the measurement lacks what it takes."""
    if name.startswith("perf_"):
        counter = measurement.perf.get(name.removeprefix("perf_"))
        return median(counter.samples) if counter and counter.samples else None
    if basis(name) == "measured":
        if not (timing := measurement.timing):
            return None
        return speeds.ticks(measurement) * (timing.units if name.lower() == "ticks" else 1)
    if basis(name) == "modelled":
        if not (model := timing_model.estimate(measurement)):
            return None
        return (model.cycles, model.amat, 1e6 * model.seconds)[MODELLED.index(name.lower())]
    try:
        return float(metric.evaluate(name, measurement.counts))
    except KeyError:
        return None
