"""Compares what a program printed with what it should have, outside its process."""

import itertools
import re
import shlex

from missrate.grading.running import checker
from missrate.grading.setting.judging import picked
from missrate.grading.setting.task import Outcome, Task, Trial
from missrate.host.files import without_mark
from missrate.host.sandbox import Sandbox
from missrate.model.grades import HIDDEN_FAILS, Failure

SHOWN = 160
SHOWN_INPUT = 600
SHOWN_BYTES = 32
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def _lines(output: bytes, exact: bool) -> list[bytes]:
    if exact:
        return output.split(b"\n")
    return [line.rstrip() for line in without_mark(output).rstrip().splitlines()]


def judged(task: Task, trial: Trial, printed: bytes, sandbox: Sandbox) -> Outcome:
    """Judges what was printed. If nothing is expected yet, as for the reference, it is kept."""
    judging, expected = task.judging, trial.expected
    outcome = Outcome(
        printed=printed.decode("latin-1") if expected is None else "",
        figures=picked(printed, judging.figures),
        due=picked(expected or b"", judging.figures),
    )
    if judging.compares_output and expected is not None:
        outcome.failure = difference(printed, expected, judging.exact_output)
    if judging.checker and not outcome.failure:
        verdict = checker.ask(task, trial, printed, sandbox)
        outcome.failure = verdict.failure
        outcome.figures |= verdict.figures
    elif judging.figures and not (judging.compares_output or outcome.figures):
        outcome.failure = Failure(
            status="wrong-answer",
            reason=f"No line of the output gives {' or '.join(judging.figures)}.",
            expected=_last_line(expected or b""),
            printed=_last_line(printed),
        )
    return Outcome(failure=outcome.failure) if outcome.failure else outcome


def _last_line(output: bytes) -> str:
    return _excerpt(output.strip().rpartition(b"\n")[2], 0) or "(nothing)"


def difference(printed: bytes, expected: bytes, exact: bool) -> Failure | None:
    pairs = itertools.zip_longest(_lines(printed, exact), _lines(expected, exact))
    for number, (got, due) in enumerate(pairs, 1):
        if got != due:
            columns = enumerate(itertools.zip_longest(got or b"", due or b""))
            column = next((at for at, (one, other) in columns if one != other), 0)
            return Failure(
                status="wrong-answer",
                reason=f"The output differs at line {number:,}, column {column + 1:,}.",
                expected=_excerpt(due, column),
                printed=_excerpt(got, column),
            )
    return None


def _excerpt(line: bytes | None, column: int) -> str:
    if line is None:
        return "(the output ends before this line)"
    start = max(column - SHOWN // 4, 0)
    text = line[start : start + SHOWN].decode(errors="replace")
    before = "..." if start > 0 else ""
    after = "..." if len(line) > start + SHOWN else ""
    return before + text + after


def in_case(failure: Failure, trial: Trial, twin: Outcome | None = None) -> Failure:
    """Names the case that failed, or with the outcome of its `twin`, that twin."""
    case, title, given = trial.name, f"Case {trial.name}", given_to(trial)
    if twin:
        case, title, given = f"twin of {trial.name}", f"The twin of {trial.name}", twin.given
    changes = {"case": case, "given": given, "reason": f"{title}: {failure.reason}"}
    whole = failure.model_copy(update=changes)
    if not (twin or trial.hidden):
        return whole
    # A program chooses its own output, addresses and counts, and could spell a hidden input with
    # any of them. So of a hidden case the student is told only the status.
    which = "" if trial.hidden else f": the {case}, which has the same size and other data"
    reason = f"{HIDDEN_FAILS} ({whole.status}){which}."
    return Failure(status=whole.status, reason=reason, withheld=whole)


def given_to(trial: Trial) -> str:
    given = [f"arguments: {shlex.join(trial.arguments)}"] if trial.arguments else []
    if trial.data:
        given.append(f"files: {', '.join(file.name for file in trial.data)}")
    if trial.stdin_name:
        given.append(f"input: {trial.stdin_name}")
    if trial.stdin:
        start = trial.stdin[:SHOWN_INPUT]
        more = "..." if len(trial.stdin) > SHOWN_INPUT else ""
        if _BINARY.search(start):
            size = f"{len(trial.stdin):,} bytes"
            given.append(f"input, {size}, starts in hex: {start[:SHOWN_BYTES].hex(' ')}")
        else:
            given.append(f"input:\n{start.decode(errors='replace')}{more}")
    return "\n".join(given)
