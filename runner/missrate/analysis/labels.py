"""Names measurements by what sets them apart."""

from collections.abc import Sequence

from missrate.model.geometry import LEVELS
from missrate.model.result import Measurement, Value


def traits(measurement: Measurement) -> dict[str, Value]:
    found: dict[str, Value] = {"target": measurement.target, "impl": measurement.impl}
    found |= measurement.parameters
    if machine := measurement.machine:
        found["machine"] = machine.name
        found |= {level: str(machine.cache(level)) for level in LEVELS if machine.has_caches}
    return found


def varying(measurements: Sequence[Measurement]) -> list[str]:
    """The traits that differ, without any that those before it already determine."""
    rows = [traits(measurement) for measurement in measurements]
    chosen: list[str] = []
    distinct = 1
    for name in dict.fromkeys(name for row in rows for name in row):
        count = len({tuple(row.get(each) for each in (*chosen, name)) for row in rows})
        if count > distinct:
            chosen, distinct = [*chosen, name], count
    return chosen


def label(measurement: Measurement, names: Sequence[str]) -> str:
    values = traits(measurement)
    words = [phrase(name, values[name]) for name in names if values.get(name, "") != ""]
    return ", ".join(words) or f"{measurement.target} {measurement.impl}".strip()


def phrase(name: str, value: Value) -> str:
    if name in ("target", "impl", "machine", "mode", "op", "part", "tables", "file"):
        return str(value)
    if name in ("bits", "bytes", "rounds", "threads"):
        return f"{value} {name.removesuffix('s') if value == 1 else name}"
    return f"-{value}" if name == "opt" else f"{name} {value}"


def describe(measurement: Measurement) -> str:
    return label(measurement, ["target", "impl", *measurement.parameters])


def in_common(measurements: Sequence[Measurement]) -> str:
    rows = [traits(measurement) for measurement in measurements]
    same = [name for name, value in rows[0].items() if all(row.get(name) == value for row in rows)]
    names = [name for name in same if name not in ("target", "machine") and rows[0][name] != ""]
    return label(measurements[0], names) if names else ""
