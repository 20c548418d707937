"""Who called whom, and at what cost. Each list of counts follows the graph's `events`."""

from missrate.model.record import Record


class Function(Record):
    name: str
    file: str
    calls: int
    own: list[int]
    inclusive: list[int]
    """With all that it called. While it is on the stack twice, it is still charged once."""
    lines: list[list[int]]
    """Each is an index of the graph's `files`, a line's number, and its own counts there."""


class Call(Record):
    """All the calls of one function from one line."""

    caller: int
    callee: int
    file: int
    line: int
    calls: int
    inclusive: list[int]
    """A recursive call has none, since the outermost has it all."""


class Frame(Record):
    """A path of calls. A recursive call goes back to its function's frame."""

    parent: int
    """An earlier frame, or -1."""
    function: int
    inclusive: list[int]


class CallGraph(Record):
    events: list[str]
    files: list[str]
    functions: list[Function]
    calls: list[Call]
    frames: list[Frame] = []
    """Those with a notable share of some count. Callgrind's files do not hold paths."""
