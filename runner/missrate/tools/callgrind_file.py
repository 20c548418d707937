"""Reads callgrind.out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

from missrate.model.calls import CallGraph
from missrate.model.errors import InputError
from missrate.model.profile import Profile
from missrate.model.result import UNKNOWN
from missrate.tools.cachegrind_file import MOST_EVENTS, described_caches
from missrate.tools.call_table import CallTable
from missrate.tools.cost_table import profile_of

_NAME = re.compile(r"(?:\((\d+)\)\s*)?(.*)")
_NUMBER = re.compile(r"0x[0-9a-fA-F]{1,16}|[0-9]{1,18}")
# Callgrind calls the deeper levels of a recursion f'2.
_DEEPER = re.compile(r"'\d+$")
# Names are numbered within their kind.
_KINDS = dict.fromkeys(("fl", "fi", "fe", "cfi", "cfl", "jfi"), "file")
_KINDS |= dict.fromkeys(("fn", "cfn", "jfn"), "function") | {"ob": "object", "cob": "object"}


def is_callgrind(content: bytes) -> bool:
    mark = rb"(?m)^(# callgrind format|positions: |creator: callgrind|calls=\d)"
    return re.search(mark, content[: 1 << 16]) is not None


def parse_callgrind(content: bytes, name: str) -> tuple[Profile, CallGraph]:
    reader = _Reader(name)
    graph = reader.read(content.decode(errors="replace"))
    rows = [(at, row) for at, function in enumerate(graph.functions) for row in function.lines]
    places = [(row[0], at, row[1]) for at, row in rows]
    names = [function.name for function in graph.functions]
    profile = profile_of(graph.events, places, [row[2:] for _, row in rows], graph.files, names)
    command = reader.headers.get("cmd", "")
    return replace(profile, caches=described_caches(content[: 1 << 16]), command=command), graph


class _Reader:
    def __init__(self, name: str) -> None:
        self.name, self.number = name, 0
        self.table = CallTable([])
        self.headers: dict[str, str] = {}
        self.numbered: dict[tuple[str, str], str] = {}
        self.current = dict.fromkeys(("fl", "fi", "fn", "cfn"), UNKNOWN)
        self.positions = {"line": 0}
        self.calls: int | None = None
        self.stated_total = 0

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.name}, line {self.number}: {cause}.")

    def read(self, text: str) -> CallGraph:
        is_finished = False
        for self.number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if not line or line[0] == "#":
                continue
            is_finished = line.startswith(("totals:", "summary:"))
            if line[0] in "0123456789+-*":
                self.row(line.split())
            elif found := re.match(r"(\w+)([=:])\s*(.*)", line):
                (self.specification if found[2] == "=" else self.header)(found[1], found[3])
            elif self.table.events:
                self.fail(f"{line[:40]!r} is not a row")
        graph = self.table.graph()
        if not graph.functions or (not is_finished and "creator" in self.headers):
            self.fail("the file is cut short: it has no `totals:` line")
        if self.stated_total not in (0, sum(function.own[0] for function in graph.functions)):
            self.fail("the rows do not add up to the totals, so the file is damaged")
        return graph

    def header(self, key: str, value: str) -> None:
        self.headers.setdefault(key, value)
        if key == "events":
            if self.table.events not in ([], value.split()) or len(value.split()) > MOST_EVENTS * 4:
                self.fail("its parts count different events, or too many")
            self.table.events = value.split()
        elif key == "positions":
            self.positions = dict.fromkeys(value.split(), 0)
        elif key == "totals":
            self.stated_total += next(self.numbers(value.split()), 0)

    def specification(self, key: str, value: str) -> None:
        if key == "calls":
            self.calls = next(self.numbers(value.split()), 0)
        if key not in _KINDS:
            return
        found = _NAME.fullmatch(value)
        assert found
        number, name = found.groups()
        if number and name:
            self.numbered[_KINDS[key], number] = name
        elif number and not (name := self.numbered.get((_KINDS[key], number))):
            self.fail(f"{key}=({number}) has not been given a name")
        self.current[key] = name
        if key in ("fl", "fe", "fn"):
            self.current["fi"] = self.current["fl"] if key == "fn" else name

    def numbers(self, words: list[str]) -> Iterator[int]:
        for word in words:
            if not _NUMBER.fullmatch(word):
                self.fail(f"{word[:24]!r} is not a plain count")
            yield int(word, 16 if word.startswith("0x") else 10)

    def row(self, words: list[str]) -> None:
        if not self.table.events:
            self.fail("a row comes before the `events:` line")
        for kind, word in zip(self.positions, words, strict=False):
            if word != "*":
                (step,) = self.numbers([word.lstrip("+-")])
                before = self.positions[kind]
                self.positions[kind] = {"+": before + step, "-": before - step}.get(word[0], step)
        counts = list(self.numbers(words[len(self.positions) :]))
        if len(counts) > len(self.table.events) or max(counts, default=0) >= 10**18:
            self.fail(f"the row does not fit the {len(self.table.events)} events")
        table, line = self.table, self.positions.get("line", 0) % 2**31
        function = table.function(_DEEPER.sub("", self.current["fn"]))
        place = function, table.file(self.current["fi"]), line
        if self.calls is None:
            table.add_line(place, counts)
            return
        callee = _DEEPER.sub("", self.current["cfn"])
        is_recursive = callee != self.current["cfn"] or callee == self.current["fn"]
        table.add_call((*place, table.function(callee)), self.calls, [] if is_recursive else counts)
        self.calls = None
