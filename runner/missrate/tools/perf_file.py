"""Reads what `perf stat` writes: text in any locale, CSV (-x) or JSON (-j)."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from missrate.model.errors import InputError
from missrate.model.units import split_lines

NANOSECONDS_A_MILLISECOND = 1e6

_ABSENT = re.compile(r"<(not supported|not counted)>")
_PLAIN = re.compile(r"[0-9]{1,24}(\.[0-9]{1,24})?")
_PLACE = r"CPU\d+|[SN]\d+(?:-[A-Z]+\d+)*"
_THREAD = r"[^\s,;]{1,16}-\d+"
_MODIFIERS = "[ukhpPGHSDIWebR]"
_GROUPING = " \u00a0\u202f\u2019'.,"
_HEADER = re.compile(r"\s*Performance counter stats for (.*?):?\s*")
_FOOTER = re.compile(r"\s*([0-9]+)(?:([.,])[0-9]+)?(?: \+- \S+)? seconds time elapsed.*")
_TEXT_ROW = re.compile(
    rf"\s*(?:(?P<place>CPU\d+)\s+|(?P<socket>{_PLACE})\s+\d+\s+|(?P<thread>{_THREAD})\s+)?"
    rf"(?P<value><not [a-z]+>|\d(?:\d|[{_GROUPING}](?=\d))*)\s+"
    r"(?:(?P<unit>msec|ns|Joules|MiB|Bytes)\s+)?(?P<event>[^\s#(]\S*)(?P<rest>.*)"
)
# A comment, or the fence of a pasted block. A spreadsheet's #VALUE! is a damaged count.
_NO_COUNTS = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)|```)")
_RUNNING = re.compile(r"[(\[] ?([\d.,]+)%[)\]]\s*$")
# A run's time and its distance from the mean, in the list that --table adds.
_ONE_RUN = re.compile(r"\s*[\d.,]+ \([+-][\d.,]+\)[ #]*")
# -x takes any separator. It stands around the unit, and around the time that the event ran.
_SEPARATED = re.compile(
    r"[\d>](?P<by>[^\w.<\"]{1,3}?)[A-Za-z]*(?P=by)[A-Za-z].*(?P=by)\d+(?P=by)\d+[.,]\d\d"
)
_USUAL_SEPARATORS = (";", "\t", "|", ",")
_JSON_PLACES = ("core", "cache", "cluster", "die", "socket", "node", "thread", "cgroup")


@dataclass(frozen=True)
class Reading:
    event: str
    value: float | None
    unit: str = ""
    percent_running: float = 100.0
    absent: str = ""


@dataclass(frozen=True)
class _Line:
    file: str
    number: int
    text: str

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.file}, line {self.number}: {cause}.")


def event_name(text: str) -> str:
    """cycles:u is `cycles`, and cpu_core/cycles/u is `cpu_core/cycles`."""
    return re.sub(rf"(:{_MODIFIERS}+)?(/{_MODIFIERS}*)?$", "", text.strip(), count=1)


def is_clock(event: str) -> bool:
    return re.search(r"\b(task|cpu)-clock\b", event) is not None


def parse_stat(text: str, name: str) -> tuple[list[Reading], str]:
    """The readings, and the command where the file names it."""
    lines = _lines(text, name)
    if headers := [match[1] for line in lines if (match := _HEADER.fullmatch(line.text))]:
        return _named(_text(lines)), re.sub(r"^'|'( \(\d+ runs\))?$", "", headers[0])
    if any(line.text.lstrip().startswith("{") for line in lines):
        return _named([*_json(lines)]), ""
    for at, line in enumerate(lines):
        if row := _SEPARATED.search(line.text[:300]):
            if row["by"].strip(" ") in _USUAL_SEPARATORS:
                break
            return _named([*_csv(lines[at:], row["by"])]), ""
    for separator in _USUAL_SEPARATORS:
        first = next((at for at, line in enumerate(lines) if _is_row(line, separator)), None)
        if first is not None:
            return _named([*_csv(lines[first:], separator)]), ""
    raise InputError(f"{name} is not a result.json, a cachegrind.out or the output of perf stat.")


def parse_csv(text: str, name: str, separator: str) -> list[Reading]:
    return _named([*_csv(_lines(text, name), separator)])


def _lines(text: str, name: str) -> list[_Line]:
    lines: list[_Line] = []
    for number, line in enumerate(split_lines(text), 1):
        if line.strip() and not _NO_COUNTS.match(line):
            lines.append(_Line(name, number, line))
        # A row with several metrics says how long it was counted after the last of them.
        elif lines and (running := _RUNNING.search(line)) and not _RUNNING.search(lines[-1].text):
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {running[0]}")
    return lines


def _named(readings: Sequence[Reading]) -> list[Reading]:
    """cycles:u and cycles:k keep their endings if both are there."""
    spellings: dict[str, set[str]] = {}
    for each in readings:
        spellings.setdefault(event_name(each.event), set()).add(each.event)
    return [
        replace(each, event=name) if len(spellings[name := event_name(each.event)]) == 1 else each
        for each in readings
    ]


def _reading(line: _Line, place: str, event: str, value: str, unit: str, running: str) -> Reading:
    # Some versions write a kind of core behind the event: cycles [cpu_core].
    event = re.sub(r"^(\S+) \[(\w+)\]$", r"\2/\1", event)
    event = f"{place}/{event}" if place else event
    # Recent versions give a clock in whole nanoseconds, old ones in milliseconds with a fraction.
    in_nanoseconds = is_clock(event) and (unit == "ns" or (not unit and "." not in value))
    if is_clock(event) and unit in ("", "ns"):
        unit = "msec"
    if absent := _ABSENT.fullmatch(value):
        return Reading(event, None, unit, absent=absent[1])
    if not _PLAIN.fullmatch(value):
        line.fail(f"{value[:40]!r} is not a count")
    count = float(value) / NANOSECONDS_A_MILLISECOND if in_nanoseconds else float(value)
    running = running.replace(",", ".")
    return Reading(event, count, unit, float(running) if _PLAIN.fullmatch(running) else 100)


def _text(lines: Sequence[_Line]) -> list[Reading]:
    """The elapsed time ends each block, and shows which mark is the decimal one."""
    readings: list[Reading] = []
    block: list[_Line] | None = None
    for line in lines:
        if _HEADER.fullmatch(line.text):
            if block is not None:
                line.fail("the counts before this line are cut short")
            block = []
        elif block is not None and (footer := _FOOTER.fullmatch(line.text)):
            rows = [(each, row) for each in block if (row := _TEXT_ROW.fullmatch(each.text))]
            readings += [_text_row(each, row, footer[2] or "") for each, row in rows]
            seconds = float(line.text.split()[0].replace(",", "."))
            readings.append(Reading("elapsed", 1000 * seconds, "msec"))
            block = None
        elif block is not None and not _ONE_RUN.fullmatch(line.text):
            if line.text.strip()[0].isdigit() and not _TEXT_ROW.fullmatch(line.text):
                line.fail("this is not a count and an event")
            block.append(line)
    if block is not None:
        lines[-1].fail("the file is cut short: `seconds time elapsed` should follow")
    return readings


def _text_row(line: _Line, row: re.Match[str], decimal: str) -> Reading:
    value, unit, event = row["value"], row["unit"] or "", row["event"]
    unit = "msec" if "(msec)" in row["rest"] else unit
    if kind_of_core := re.match(r" \[\w+\]", row["rest"]):
        event += kind_of_core[0]
    if not value.startswith("<"):
        whole, mark, fraction = value.partition(decimal or "\0")
        grouped = re.fullmatch(rf"\d+|\d{{1,3}}([{_GROUPING}])(\d{{2,3}}\1)*\d{{3}}", whole)
        if not grouped or (mark and not ((unit or is_clock(event)) and fraction.isdigit())):
            line.fail(
                f"the separators in {value} are ambiguous: they do not fit the elapsed time's. "
                "Run perf again with LC_ALL=C"
            )
        value = re.sub(r"\D", "", whole) + (f".{fraction}" if mark else "")
    running = _RUNNING.search(row["rest"])
    place = row["place"] or row["socket"] or row["thread"] or ""
    return _reading(line, place, event, value, unit, running[1] if running else "")


def _fields(line: _Line, separator: str) -> list[str]:
    fields = re.split(f"(?<!<not){re.escape(separator)}", line.text)
    return [field.strip().strip('"') for field in fields]


def _is_row(line: _Line, separator: str) -> bool:
    """The program's own output may come first. A row with a damaged count is still a row."""
    first, *rest = _fields(line, separator)
    counted = len(rest) > 1 and re.fullmatch(rf"<not [a-z]+>|[\d.,]+|{_PLACE}|{_THREAD}", first)
    timed = re.fullmatch(r"\d{4,} \d{1,3}[.,]\d\d", " ".join(rest[2:4]))
    return bool(counted or timed)


def _csv(lines: Sequence[_Line], separator: str) -> Iterator[Reading]:
    for line in lines:
        fields = _fields(line, separator)
        place = fields.pop(0) if re.fullmatch(f"{_PLACE}|{_THREAD}", fields[0]) else ""
        # A socket, die or core is followed by its number of CPUs.
        if re.fullmatch(_PLACE, place) and not place.startswith("CPU"):
            fields = fields[1:]
        # A row of metrics alone has no count and no event, but may say how long it ran.
        if fields and not fields[0] and not re.search("[A-Za-z]", "".join(fields[:3])):
            continue
        if len(fields) < 5:
            line.fail("the row is cut short")
        value, unit, event, *rest = fields
        if unit[:1].isdigit() or unit.startswith("<"):
            if "." in value:
                line.fail("this looks like the output of -I. Run perf stat again without it")
            line.fail("the comma is ambiguous: it separates fields and decimals. Use LC_ALL=C")
        # An event may hold the separator: cycles:u, cpu/event=0x3c,umask=0/.
        while rest and (
            not rest[0][:1].isdigit() if separator in ("/", ":") else event.count("/") == 1
        ):
            event += separator + rest.pop(0)
        if re.fullmatch(r"\d{1,3},\d{3}", value) or (
            not unit and re.fullmatch(r"\d{1,3}\.\d{3}", value)
        ):
            line.fail(f"the separator in {value} is ambiguous. Run perf again with LC_ALL=C")
        rest = [field for field in rest if not field.endswith("%")]
        if event:
            yield _reading(line, place, event, value.replace(",", "."), unit, "".join(rest[1:2]))


def _json(lines: Sequence[_Line]) -> Iterator[Reading]:
    for line in lines:
        if not line.text.lstrip().startswith("{"):
            continue
        try:
            row = json.loads(line.text)
        except (ValueError, RecursionError):
            line.fail("this is not JSON: it is cut short, or has decimal commas (use LC_ALL=C)")
        if "interval" in row:
            line.fail("this is the output of -I. Run perf stat again without it")
        if row.get("event") and "counter-value" in row:
            places = [row[key] for key in _JSON_PLACES if row.get(key)]
            place = f"CPU{row['cpu']}" if "cpu" in row else "/".join(map(str, places))
            fields = (
                row["event"],
                # JSON has six decimals even for a whole count.
                str(row["counter-value"]).removesuffix(".000000"),
                row.get("unit", ""),
                row.get("pcnt-running"),
            )
            yield _reading(line, place, *map(str, fields))
