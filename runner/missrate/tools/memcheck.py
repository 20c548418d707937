"""Finds what depends on a secret. Memcheck follows undefined bits through every computation and
reports each branch and address that they decide, so the secret is marked as undefined.

The marking is done from outside, through Valgrind's gdbserver, so the program is the very one that
`profile run` measures.
"""

import re
import socket
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from missrate.host import files, pool, process
from missrate.model.errors import InputError, TargetError, ToolError
from missrate.model.program import Program, Symbol
from missrate.model.result import UNKNOWN, Leak
from missrate.tools import valgrind
from missrate.tools.gdb_remote import BREAKPOINT, READ_WATCH, Debugger

FLAGS = (
    *valgrind.EXACT_FLAGS,
    *("--track-origins=yes", "--leak-check=no", "--error-limit=no", "--show-error-list=yes"),
    *("--fullpath-after=", "--num-callers=50"),
)
# Each stop costs a fraction of a millisecond.
MOST_STOPS = 100_000
_KINDS = {"Conditional jump": "branch", "Use of uninitialised value": "address"}
_FRAME = re.compile(r"(?m)^ +(?:at|by) 0x[0-9A-F]+: (.+?)(?: \((?:in .*|(.*):(\d+))\))?$")

Script = Callable[[Debugger, int], None]
"""Given the debugger, and how far from its linked addresses the program was loaded."""


@dataclass(frozen=True)
class Findings:
    leaks: list[Leak]
    unrelated: int
    """Places in the source that use memory which was really never set."""


def watch(program: Program, entry: int, secrets: Sequence[Symbol], kind: int) -> set[int]:
    """The linked addresses that follow the instructions that write a secret, or the first read."""
    found: set[int] = set()

    def note_uses(debugger: Debugger, moved: int) -> None:
        places = [(kind, secret.low + moved, secret.high - secret.low) for secret in secrets]
        for place in places:
            debugger.insert(*place)
        for address in _limited_stops(debugger):
            found.update([] if address is None else [address - moved])
            # One read is enough to know of. A system call's write ends a watch, so it is renewed.
            is_done = kind == READ_WATCH and bool(found)
            for place in places if is_done or address is None else ():
                debugger.remove(*place)
                if not is_done:
                    debugger.insert(*place)

    _steer(program, entry, note_uses)
    return found


def follow(
    program: Program, entry: int, secrets: Sequence[Symbol], mark_at: Collection[int]
) -> valgrind.Outcome:
    """A write makes memory defined again, so it is marked at the start, after input is read and at
    these addresses."""

    def mark_and_run(debugger: Debugger, moved: int) -> None:
        def mark() -> None:
            for secret in secrets:
                size = secret.high - secret.low
                debugger.monitor(f"make_memory undefined {secret.low + moved:#x} {size}")

        for address in mark_at:
            debugger.insert(BREAKPOINT, address + moved)
        mark()
        for _ in _limited_stops(debugger):
            mark()

    return _steer(program, entry, mark_and_run)


def _limited_stops(debugger: Debugger) -> Iterator[int | None]:
    for count, address in enumerate(debugger.stops(), 1):
        if count > MOST_STOPS:
            raise InputError(
                f"The program writes the secret or reads input over {MOST_STOPS:,} times: too "
                "often. Name the key that it starts from, or give it less work."
            )
        yield address


def _steer(program: Program, entry: int, script: Script) -> valgrind.Outcome:
    installed = valgrind.installation()
    vgdb = installed.launcher.with_name("vgdb")
    if not (vgdb.exists() and (installed.library / "memcheck-amd64-linux").exists()):
        raise ToolError("This Valgrind lacks memcheck or vgdb. On Fedora add valgrind-gdb.")
    valgrind.check_supported(program, "memcheck")
    ours, theirs = socket.socketpair()
    answered = threading.Event()
    faults: list[str] = []
    with files.scratch_folder() as scratch, pool.Pool(2) as threads, ours, theirs:
        prefix = f"--vgdb-prefix={scratch}/vgdb"

        def converse() -> None:
            with suppress(EOFError, ConnectionError):
                try:
                    debugger = Debugger(ours, program.bits)
                    answered.set()
                    script(debugger, debugger.entry_point() - entry)
                finally:
                    ours.shutdown(socket.SHUT_RDWR)

        def relay() -> None:
            argv = [str(vgdb), prefix, "--wait=20", "--max-invoke-ms=0"]
            with theirs:
                lent = dict.fromkeys((0, 1), theirs.fileno())
                # Both name their pipes after the user and host in their environments.
                command = process.Command(argv, env={})
                relayed = process.run(command, timeout=program.timeout + 30, lend=lent)
            if not answered.is_set():
                faults.append(f"vgdb could not reach Valgrind: {relayed.errors}")
                # It would wait for a debugger until its time ran out.
                for pid in valgrind.logs(scratch):
                    process.stop(pid)

        conversing, relaying = threads.submit(converse), threads.submit(relay)
        flags = [*FLAGS, "--vgdb=full", "--vgdb-stop-at=startup", prefix]
        try:
            outcome = valgrind.run(program, "memcheck", flags, scratch)
        except TargetError:
            if faults:
                raise ToolError(faults[0]) from None
            raise
        pool.result(conversing), pool.result(relaying)
    return outcome


def parse(log: str, within: Collection[str] = ()) -> Findings:
    """Reads the list of errors at the log's end. If `within` names functions, only theirs count."""
    times: Counter[tuple[str, str, str, int]] = Counter()
    unrelated = set()
    for count, text in re.findall(r"(?ms)^(\d+) errors in context \d+ of \d+:\n(.*?)\n ?\n", log):
        kind = next((kind for words, kind in _KINDS.items() if words in text), None)
        stack, _, origin = text.partition("Uninitialised value was created")
        frames = _FRAME.findall(stack)
        functions = {function.split(".")[0] for function, _, _ in frames}
        if not (kind and frames) or (within and functions.isdisjoint(within)):
            continue
        # The C library's lines are of no use: name the caller's.
        own = [frame for frame in frames if frame[1] and not frame[1].startswith(("./", "../"))]
        function, file, line = (own or frames)[0]
        if "client request" in origin or not origin:
            times[kind, function, file or UNKNOWN, int(line or 0)] += int(count)
        elif frames[0] in own:
            unrelated.add((file, line))
    leaks = [
        Leak.model_validate(
            {"kind": kind, "function": function, "file": file, "line": line, "times": count}
        )
        for (kind, function, file, line), count in times.items()
    ]
    leaks.sort(key=lambda leak: (leak.file, leak.line, leak.kind))
    return Findings(leaks, len(unrelated))
