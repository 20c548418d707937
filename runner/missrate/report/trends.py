"""Charts a figure over several measurements: as curves if a number varies, or else as bars."""

from collections.abc import Sequence

from missrate.analysis import labels
from missrate.model.geometry import is_power_of_two
from missrate.model.result import Measurement
from missrate.report.document import Block, Chart, Series

MOST_CURVES = 8
MOST_BARS = 40
WIDE_RANGE = 100


def numeric_axis(measurements: Sequence[Measurement]) -> str | None:
    """The numeric parameter with the most values, if it has enough for a curve."""
    values = {
        name: {each.parameters.get(name) for each in measurements}
        for name in measurements[0].parameters
        if name != "seed"
    }
    numeric = [name for name, found in values.items() if all(isinstance(v, int) for v in found)]
    best = max(numeric, key=lambda name: len(values[name]), default=None)
    return best if best and len(values[best]) > 2 else None


def _is_wide(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) > WIDE_RANGE * min(values)


def against_a_parameter(
    title: str, y_label: str, measurements: Sequence[Measurement], values: Sequence[float]
) -> list[Block]:
    if not (axis := numeric_axis(measurements)):
        return []
    names = [name for name in labels.varying(measurements) if name != axis]
    curves: dict[str, dict[int, float]] = {}
    for measurement, value in zip(measurements, values, strict=True):
        curve = curves.setdefault(labels.label(measurement, names), {})
        curve[int(measurement.parameters[axis])] = value
    series = [
        Series(label, sorted(curve), [curve[x] for x in sorted(curve)])
        for label, curve in curves.items()
    ]
    doubles = all(is_power_of_two(x) for curve in curves.values() for x in curve)
    return [
        Chart(
            f"{title} against {axis}" + (f", part {at // MOST_CURVES + 1}" if at else ""),
            "lines",
            axis,
            y_label,
            series[at : at + MOST_CURVES],
            x_doubles=doubles,
            log_y=_is_wide(values),
        )
        for at in range(0, min(len(series), 3 * MOST_CURVES), MOST_CURVES)
    ]


def chart(
    title: str, y_label: str, measurements: Sequence[Measurement], values: Sequence[float | None]
) -> list[Block]:
    known = [(each, v) for each, v in zip(measurements, values, strict=True) if v is not None]
    if len(known) < 2:
        return []
    measured, numbers = [each for each, _ in known], [value for _, value in known]
    curves = against_a_parameter(title, y_label, measured, numbers)
    if curves or len(known) > MOST_BARS:
        return curves
    names = labels.varying(measured)
    categories = [labels.label(each, names) for each in measured]
    series = [Series(title, range(len(known)), numbers)]
    return [Chart(title, "bars", "", y_label, series, categories, log_y=_is_wide(numbers))]
