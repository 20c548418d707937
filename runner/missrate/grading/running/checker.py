"""Asks an instructor's own program whether an answer is right.

It is run as `checker INPUT OUTPUT EXPECTED ARGUMENTS...`, beside those three files and the case's
data. It ends with status 0, and the first word that it prints is `pass` or `fail`. So no crash of
its own, whatever status that gives, can pass for a verdict.
"""

import re
from pathlib import Path

from missrate.grading.building.workshop import Workshop, built_once, put_all
from missrate.grading.running import guarded
from missrate.grading.setting import data_files
from missrate.grading.setting.judging import COMPILED, picked
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Outcome, Task, Trial
from missrate.host import files
from missrate.host.sandbox import Caps, Sandbox, put
from missrate.model.errors import ToolError
from missrate.model.grades import Failure

CAPS = Caps(seconds=60, memory=2 << 30, output=1 << 20, file_size=64 << 20)
LONGEST_MESSAGE = 1000
_PROGRAM = "program"


class CheckerError(ToolError):
    """Students may read the message, so what the checker said is kept apart."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


def ask(task: Task, trial: Trial, printed: bytes, sandbox: Sandbox) -> Outcome:
    with files.scratch_folder() as folder:
        guarded.put_data(folder, trial)
        for name, content in task.checker.items():
            put(folder, name, content)
        put(folder, _PROGRAM, _program(task.checker, sandbox))
        # No data file can have a name with a dot first.
        put(folder, ".input", data_files.contents(trial.data).get(trial.stdin_name, trial.stdin))
        put(folder, ".output", printed)
        put(folder, ".expected", printed if trial.expected is None else trial.expected)
        argv = [f"./{_PROGRAM}", ".input", ".output", ".expected", *trial.arguments]
        finished = sandbox.run(argv, folder, CAPS)
    verdict = re.match(r"(?is)\s*(pass|fail)\b[\s:,.]*(.*)", finished.text)
    if finished.status or finished.flooded or not verdict:
        how = f"ended with status {finished.status}" if finished.status else "gave no verdict"
        said = (finished.errors or finished.text)[-LONGEST_MESSAGE:]
        raise CheckerError(f"The assignment's checker {how}.", said)
    failure = None
    if verdict[1].lower() == "fail":
        reason = verdict[2].strip()[:LONGEST_MESSAGE] or "The checker finds the answer wrong."
        failure = Failure(status="wrong-answer", reason=reason)
    return Outcome(failure=failure, figures=picked(finished.stdout, task.judging.checker_figures))


def _program(checker: Files, sandbox: Sandbox) -> bytes | Path:
    first, content = next(iter(checker.items()))
    if Path(first).suffix.lower() not in COMPILED:
        # A script that was saved on Windows would name an interpreter that does not exist.
        is_script = files.without_mark(content).startswith(b"#!")
        return files.without_mark(content).replace(b"\r\n", b"\n") if is_script else content

    def compile_it(shop: Workshop) -> Files:
        sources = [name for name in checker if Path(name).suffix.lower() in COMPILED]
        compiler = COMPILED[Path(first).suffix.lower()]
        put_all(shop.folder, {name: files.without_mark(text) for name, text in checker.items()})
        built = sandbox.run([compiler, "-O2", *sources, "-lm", "-o", _PROGRAM], shop.folder, CAPS)
        if built.status:
            said = built.errors[:LONGEST_MESSAGE]
            raise CheckerError("The assignment's checker does not build.", said)
        return {_PROGRAM: (shop.folder / _PROGRAM).read_bytes()}

    return built_once("checkers", checker, sandbox, compile_it) / _PROGRAM
