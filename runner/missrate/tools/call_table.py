"""Gathers costs by line and by call, and makes a call graph of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from missrate.model.calls import Call, CallGraph, Function


def add_to(total: list[int], counts: Sequence[int]) -> None:
    for at, count in enumerate(counts):
        total[at] += count


@dataclass
class CallTable:
    events: list[str]
    files: dict[str, int] = field(default_factory=dict)
    functions: dict[str, int] = field(default_factory=dict)
    lines: dict[tuple[int, int, int], list[int]] = field(default_factory=dict)
    """By function, file and line."""
    calls: dict[tuple[int, int, int, int], list[int]] = field(default_factory=dict)
    """By caller, file, line and callee: how many, and then their counts. Caller -1 is nobody."""

    def function(self, name: str) -> int:
        return self.functions.setdefault(name, len(self.functions))

    def file(self, name: str) -> int:
        return self.files.setdefault(name, len(self.files))

    def add_line(self, place: tuple[int, int, int], counts: Sequence[int]) -> None:
        add_to(self.lines.setdefault(place, self._zeros()), counts)

    def add_call(self, key: tuple[int, int, int, int], calls: int, counts: Sequence[int]) -> None:
        add_to(self.calls.setdefault(key, [0, *self._zeros()]), [calls, *counts])

    def _zeros(self) -> list[int]:
        return [0] * len(self.events)

    def graph(self) -> CallGraph:
        files = list(self.files)
        functions = [
            Function(
                name=name, file="", calls=0, own=self._zeros(), inclusive=self._zeros(), lines=[]
            )
            for name in self.functions
        ]
        for (number, file, line), counts in self.lines.items():
            add_to(functions[number].own, counts)
            functions[number].lines.append([file, line, *counts])
            functions[number].file = functions[number].file or files[file]
        calls, spent_below = [], [self._zeros() for _ in functions]
        for (caller, file, line, callee), (times, *counts) in self.calls.items():
            add_to(functions[callee].inclusive, counts)
            if caller >= 0:
                add_to(spent_below[caller], counts)
                functions[callee].calls += times
                calls.append(
                    Call(
                        caller=caller,
                        callee=callee,
                        file=file,
                        line=line,
                        calls=times,
                        inclusive=counts,
                    )
                )
        for function, below in zip(functions, spent_below, strict=True):
            # Nobody was seen to call it.
            if not any(function.inclusive):
                add_to(function.inclusive, function.own)
                add_to(function.inclusive, below)
        return CallGraph(events=self.events, files=files, functions=functions, calls=calls)
