"""What a recorder is. `run`, `sweep`, `step` and grading all hand one to `feeding.feed`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from missrate.model.errors import MissrateError, ToolError
from missrate.model.partial import WHOLE, Stop
from missrate.model.result import Caveat

# A simulator may still have work to do when its program has used up its time.
GRACE_SECONDS = 60


class Recording(NamedTuple):
    """What is left once the stream has gone by."""

    command: str
    redirection: str = ""
    """What a shell needs after the command, to send the stream to standard output."""
    stdout: bytes = b""
    log: str = ""
    stop: Stop = WHOLE
    caveats: tuple[Caveat, ...] = ()


class PartialTraceError(ToolError):
    """The stream broke off before the record that ends it."""


class Recorder(Protocol):
    @property
    def seconds(self) -> float:
        """How long a simulator may run before it is stopped."""

    def record(self, flags: Sequence[str], stream: int) -> Recording:
        """Starts the program once, and writes what it does to the descriptor `stream`, which stays
        open. `flags` say what to record. If the program fails, this raises an error."""

    def reworded(self, error: MissrateError) -> MissrateError:
        """Called if the recording or a simulator failed. Returns the error to raise: a clearer one
        if the recorder knows more of the cause, or else the same."""
