"""Reads a date and time as a person, a spreadsheet or Moodle writes it, and never guesses."""

import re
import unicodedata
from datetime import datetime, timedelta, timezone

LONGEST_MOMENT = 200
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
)
_MONTHS = {name: at for names in _MONTH_NAMES for at, name in enumerate(names.split(), 1)}
_CLOCK = re.compile(
    r"(?<![\d:])t?(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d)(\.\d+)?)?\s*"
    r"((?P<half>[ap])\.? ?m\.?)?\s*(?P<zone>z|utc|[+-]\d\d(:?\d\d)?)?\Z"
)


class MomentError(ValueError):
    """Its text is a sentence that quotes what could not be read."""


def read_moment(written: str) -> datetime:
    """A day alone ends at midnight."""
    text = unicodedata.normalize("NFKC", written[:LONGEST_MOMENT]).lower().strip()
    text = re.sub(r"(?<=\d)t(?=\d)", " ", text)
    clock = _CLOCK.search(text)
    day = text[: clock.start()] if clock else text
    try:
        if not clock:
            return datetime(*_day(day, written), 23, 59, 59)
        hour = int(clock["hour"])
        if clock["half"] and hour <= 12:
            hour = hour % 12 + (12 if clock["half"] == "p" else 0)
        minute, second = int(clock["minute"]), int(clock["second"] or 0)
        return datetime(*_day(day, written), hour, minute, second, tzinfo=_zone(clock["zone"]))
    except MomentError:
        raise
    except ValueError as error:
        raise MomentError(f"{written[:60]!r} is not a date that can be read.") from error


def _day(text: str, written: str) -> tuple[int, int, int]:
    """The year, the month and the day."""
    numbers = re.findall(r"\d+", text)
    months = {_MONTHS[word] for word in re.findall(r"[^\W\d_]+", text) if word in _MONTHS}
    if len(months) == 1 and len(numbers) == 2:
        day, year = sorted(numbers, key=len)
        if len(year) == 4:
            return int(year), min(months), int(day)
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?),?", text.strip()):
        return int(match[1]), int(match[2]), int(match[3])
    if match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}),?", text.strip()):
        first, second = int(match[1]), int(match[3])
        # With dots, the day comes first everywhere.
        if match[2] == "." or first > 12 or first == second:
            return int(match[4]), second, first
        if second > 12:
            return int(match[4]), first, second
        raise MomentError(f"{written!r} could have the day or the month first.")
    raise ValueError(text)


def _zone(text: str | None) -> timezone | None:
    if not text:
        return None
    digits = re.sub(r"\D", "", text).ljust(4, "0")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return timezone(-offset if text.startswith("-") else offset)
