"""Reads what `perf stat -x` writes."""

import re
from dataclasses import dataclass

from missrate.model.errors import InputError

_ABSENT = re.compile(r"<(not supported|not counted)>")
_NUMBER = re.compile(r"\d{1,24}(\.\d+)?")


@dataclass(frozen=True)
class Reading:
    event: str
    value: float | None
    unit: str = ""
    percent_running: float = 100.0
    absent: str = ""


def event_name(text: str) -> str:
    """cycles:u is `cycles`, and cpu_core/cycles/u is `cpu_core/cycles`."""
    return re.sub(r"(:[ukhpPGH]+)?(/[ukhpPGH]*)?$", "", text.strip(), count=1)


def parse_csv(text: str, name: str, separator: str) -> list[Reading]:
    readings = []
    for number, line in enumerate(text.splitlines(), 1):
        fields = [field.strip() for field in line.split(separator)]
        if line.startswith("#") or len(fields) < 3 or not fields[2]:
            continue
        value, unit, event, *rest = fields
        absent = _ABSENT.fullmatch(value)
        if not absent and not _NUMBER.fullmatch(value):
            raise InputError(f"{name}, line {number}: {value!r} is not a count.")
        rest = [field for field in rest if not field.endswith("%")]
        running = float(rest[1]) if len(rest) > 1 and _NUMBER.fullmatch(rest[1]) else 100.0
        readings.append(
            Reading(event_name(event), None, unit, absent=absent[1])
            if absent
            else Reading(event_name(event), float(value), unit, running)
        )
    return readings
