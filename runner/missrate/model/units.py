"""Sizes and lists as users type them."""

import re
from collections.abc import Callable, Sequence
from typing import SupportsFloat

from missrate.model.errors import InputError

HUGE_PAGE = 2 << 20
_SIZE = re.compile(r"(\d{1,18}(?:\.\d{1,9})?)\s*(?:([kmg])i?)?b?", re.IGNORECASE | re.ASCII)
_UNITS = {"G": 1 << 30, "M": 1 << 20, "K": 1 << 10}


def parse_size(text: str, what: str) -> int:
    """A whole number, with an optional 1024-based K, M or G."""
    if match := _SIZE.fullmatch(text.strip()):
        whole, _, fraction = match[1].partition(".")
        scaled = int(whole + fraction) * _UNITS.get((match[2] or "").upper(), 1)
        # 1.024 without a unit is more likely a thousands separator than a fraction.
        if not fraction or (match[2] and scaled % 10 ** len(fraction) == 0):
            return int(scaled // 10 ** len(fraction))
    raise InputError(f"{what}: {text!r} is not a whole number. Write it like 512, 32K or 8M.")


def format_size(size: int) -> str:
    """The shortest text that parse_size reads back."""
    for suffix, unit in _UNITS.items():
        if size >= unit and size % unit == 0:
            return f"{size // unit}{suffix}"
    return str(size)


def format_bytes(size: int) -> str:
    """A size for a sentence."""
    text = format_size(size)
    return f"{size:,} bytes" if text.isdigit() else f"{text[:-1]} {text[-1]}iB"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def first_few(names: Sequence[str], most: int, between: str = ", ") -> str:
    """Like "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return between.join(names[:most]) + more


def split_lines(text: str) -> list[str]:
    """As a compiler counts them: str.splitlines also splits at form feeds and the like."""
    return re.split(r"\r\n?|\n", text)


def split_list(text: str, what: str) -> list[str]:
    items = [item.strip() for item in text.split(",") if item.strip()]
    if not items:
        raise InputError(f"{what} is empty. Give a value, or several with commas between them.")
    return list(dict.fromkeys(items))


def parse_numbers(text: str, what: str, parse: Callable[[str, str], int] = parse_size) -> list[int]:
    """A comma list in which A..B doubles from A up to B."""
    numbers: list[int] = []
    for item in split_list(text, what):
        first, dots, last = item.partition("..")
        if not dots:
            numbers.append(parse(item, what))
            continue
        low, high = parse_size(first, what), parse_size(last, what)
        if not 0 < low <= high:
            raise InputError(f"{what}: {item} must double upwards from 1 or more, like 64..64K.")
        numbers += [low << step for step in range((high // low).bit_length())]
    return list(dict.fromkeys(numbers))


def format_figure(value: SupportsFloat) -> str:
    """A count in full, and anything else to three places at most."""
    return f"{float(value):,.3f}".rstrip("0").rstrip(".")
