"""Runs a submitted predictor in the sandbox, and counts its mispredicts outside."""

import hashlib
import os
import shlex
import signal
from contextlib import suppress

from missrate.grading.building.workshop import OutOfTime, Workshop
from missrate.grading.faults import forbidden
from missrate.grading.predicting.build import PROGRAM, build
from missrate.grading.running.answers import in_case
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Evaluation, Outcome, Task, Trial
from missrate.host import files, pool, process, resources
from missrate.host.sandbox import FROM_OUTSIDE, Caps, Sandbox, ending_signal
from missrate.host.toolchain import build_own
from missrate.model.counts import Counts
from missrate.model.errors import TargetError, ToolError
from missrate.model.grades import Failure
from missrate.model.result import Measurement
from missrate.targets.own_parts import FOLDER

TOSSES = 10_000
# As in judge.c and contestant.c.
_QUESTIONS, _GUESSES, _NOT_CONFINED = 3, 4, 9
_CRASHES: dict[int, str] = {
    signal.SIGILL: "used an index outside its array, or failed an assertion",
    signal.SIGFPE: "divided by zero",
    signal.SIGSEGV: "crashed: a bad pointer, or over 16 KiB of stack",
}


def evaluate_predictor(task: Task, submitted: Files, sandbox: Sandbox) -> Evaluation:
    with files.scratch_folder() as folder:
        shop = Workshop(sandbox, folder)
        try:
            bits = build(shop, task, submitted)
        except TargetError as error:
            unbuilt = Failure(status=error.status, reason=str(error))
            return Evaluation(unbuilt=unbuilt, repeatable=False)
        evaluation = Evaluation(code=resources.digest([shop.read(PROGRAM)]))
        for trial in task.trials:
            try:
                counts = _contest(shop, task, trial.branches) | {"predictor_bits": bits}
            except TargetError as error:
                evaluation.repeatable &= not isinstance(error, OutOfTime)
                evaluation.outcomes[trial.name] = Outcome(failure=_failure(error, task, trial))
                if task.all_or_nothing:
                    return evaluation
                continue
            measurement = Measurement(
                target="",
                parameters={"case": trial.name},
                counts=counts,
                commands=shop.commands,
            )
            evaluation.outcomes[trial.name] = Outcome(measurement=measurement)
        if task.trials and not evaluation.failures():
            seed = resources.digest([task.twin_salt, evaluation.code]).encode()
            # These earn nothing, so failing on them costs nothing.
            with suppress(TargetError):
                tosses = _coin_tosses(task.trials[0].branches, seed)
                evaluation.on_coin_tosses = _contest(shop, task, tosses)
        return evaluation


def _failure(error: TargetError, task: Task, trial: Trial) -> Failure:
    reason = str(error)
    if error.status in ("crash", "timeout"):
        command = shlex.join(["profile", "run", *trial.kernel, "--predictor", task.wanted[0]])
        reason += f" To find the line: {command}"
    return in_case(Failure(status=error.status, reason=reason), trial)


def _contest(shop: Workshop, task: Task, trace: bytes) -> Counts:
    step = ["gcc", "-O2", str(FOLDER / "judge.c"), "-o", "judge"]
    judge = process.Command([str(build_own("guards", [step]) / "judge")])
    limits = task.limits
    caps = Caps(limits.seconds, limits.memory, limits.output, file_size=0, runs_code=True)
    (asked, asking), (hearing, guessing) = os.pipe(), os.pipe()

    # Each side's pipes close when it ends, which is how the other knows.
    def run_judge() -> process.Finished:
        with os.fdopen(asking, "wb"), os.fdopen(hearing, "rb"):
            lent = {_QUESTIONS: asking, _GUESSES: hearing}
            return process.run(judge, stdin=trace, timeout=2 * caps.clock_seconds, lend=lent)

    with pool.Pool(1) as threads:
        judging = threads.submit(run_judge)
        with os.fdopen(asked, "rb"), os.fdopen(guessing, "wb"):
            lent = {0: asked, 1: guessing}
            finished = shop.sandbox.run([f"./{PROGRAM}"], shop.folder, caps, env={}, lend=lent)
        judged = pool.result(judging)
    _check_ending(finished, limits.seconds)
    if judged.status:
        raise ToolError(f"The judge of predictors failed with status {judged.status}.")
    answered, wrong = map(int, judged.stdout.split())
    if answered != trace.count(b"\n"):
        raise forbidden("The predictor ended before the trace did.")
    return {"Bc": answered, "Bcm": wrong}


def _check_ending(finished: process.Finished, seconds: float) -> None:
    ending = ending_signal(finished)
    if ending == signal.SIGXCPU:
        raise OutOfTime(f"The predictor was still running after {seconds:g} s.", "timeout")
    if ending == signal.SIGSYS:
        raise forbidden("The predictor makes a system call.")
    if ending in FROM_OUTSIDE:
        raise ToolError("The predictor was killed from outside, perhaps for lack of memory.")
    if ending:
        raise TargetError(f"The predictor {_CRASHES.get(ending, 'crashed')}.", "crash")
    if finished.status == _NOT_CONFINED:
        raise ToolError("The predictor cannot be confined here: that needs seccomp.")
    if finished.status:
        raise ToolError(f"The predictor could not be started (status {finished.status}).")


def _coin_tosses(trace: bytes, seed: bytes) -> bytes:
    """The trace's first branches, with outcomes that nothing can predict."""
    addresses = [line.split()[0] for line in trace.split(b"\n", TOSSES)[:-1]]
    tosses = hashlib.shake_256(seed).digest(len(addresses))
    return b"".join(b"%b %d\n" % (a, toss & 1) for a, toss in zip(addresses, tosses, strict=True))
