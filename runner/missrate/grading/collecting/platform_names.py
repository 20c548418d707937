"""Reads the names that course platforms give to the files and folders of a download."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce

_PATTERNS = {
    # The id is a participant's or a group's. Those who are in no group share a folder without one.
    "Moodle": r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)",
    "Blackboard": r"(?P<name>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
    "anonymous Canvas": r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[^_]+))_"
    r"(?:(?P<upload>\d+)_(?P<file>.+)|(?:text|link)\.html)",
    "Canvas": r"(?P<name>.*?)(?P<late>_(?i:LATE))?_(?P<id>\d+)_"
    r"(?:(?P<upload>\d+)_(?P<file>.+)|(?:text|link)\.html)",
}
_BLACKBOARD_TIME = "%Y-%m-%d-%H-%M-%S"
LONGEST_NAME = 1000


@dataclass(frozen=True)
class Named:
    platform: str
    name: str
    id: str = ""
    file: str = ""
    """The file's own name, if it stands behind the platform's."""
    late: bool = False
    time: datetime | None = None
    upload: str = ""
    """The number that Canvas gave to the file."""
    is_participant: bool = False
    """Whether the id is surely not a group's. That is so before Moodle 4.1: folders end in _."""


def read_all(texts: Collection[str], known_ids: Collection[str]) -> dict[str, Named]:
    """Reads the names that a platform made. Of two readings, the one that fits the others wins."""
    found = {text: options for text in texts if (options := readings(text))}
    certain = [options[0] for options in found.values() if len(options) == 1]
    ids = {*known_ids, *(named.id for named in certain)}
    upload_lengths = {len(named.upload) for named in certain if named.upload}

    def likelier(first: Named, second: Named) -> Named:
        if (first.id in ids) != (second.id in ids):
            return first if first.id in ids else second
        if (len(first.upload) in upload_lengths) != (len(second.upload) in upload_lengths):
            return first if len(first.upload) in upload_lengths else second
        # Teams are numbered from 1, and a school's users run into the hundreds at least.
        return second if len(first.id) <= 2 < len(second.id) else first

    return {text: reduce(likelier, options) for text, options in found.items()}


def readings(text: str) -> list[Named]:
    """Canvas's `team_1_23_456_a.c` is user 1's 456_a.c, or it is team_1's a.c with the id 23."""
    first = _read(text)
    if not first:
        return []
    if first.platform == "Canvas" and not first.late:
        second = _read(text.removeprefix(f"{first.name}_"))
        if second and second.name == first.id:
            return [first, replace(second, name=f"{first.name}_{first.id}")]
    return [first]


def _read(text: str) -> Named | None:
    if len(text) > LONGEST_NAME:
        return None
    for platform, pattern in _PATTERNS.items():
        if match := re.fullmatch(pattern, text):
            part = match.groupdict("")
            try:
                time = datetime.strptime(part["time"], _BLACKBOARD_TIME) if "time" in part else None
            except ValueError:
                continue
            return Named(
                platform=platform,
                name=part["name"],
                id=part.get("id", ""),
                file=part["file"],
                late=bool(part.get("late")),
                time=time,
                upload=part.get("upload", ""),
                is_participant=platform == "Moodle" and text.endswith("_") and not part["file"],
            )
    return None
