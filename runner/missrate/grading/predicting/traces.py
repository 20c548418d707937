"""Makes the branch traces of a predictor assignment from our own kernels."""

import hashlib
import os
from dataclasses import replace

from missrate.analyses.saving.request import Saving
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.prepared import DEFAULT_TIMEOUT
from missrate.experiment.subjects import made_ready, variants_of
from missrate.experiment.tracing import simulate
from missrate.grading.setting.task import Task, Trial
from missrate.host import process
from missrate.model.errors import InputError, suggestion
from missrate.model.machine import Machine
from missrate.model.predictor import Predictor
from missrate.targets.catalogue import kernel_names
from missrate.targets.request import TargetRequest
from missrate.tools.tracer.plan import Plan

MOST_BRANCHES = 2_000_000
TOSSES = 10_000
YARDSTICK = Predictor(kind="tage", numbers=(64,))


def with_traces(task: Task) -> Task:
    return replace(task, trials=tuple(_traced(trial) for trial in task.trials))


def _request(trial: Trial) -> TargetRequest:
    kernel, *words = trial.kernel
    if kernel not in kernel_names():
        raise InputError(f"{kernel} is no kernel. {suggestion(kernel, kernel_names())}")
    names, values = words[::2], words[1::2]
    if len(names) != len(values) or not all(name.startswith("--") for name in names):
        raise InputError('write `kernel` like "rsa --impl bitserial --bits 256".')
    given = {name[2:]: value for name, value in zip(names, values, strict=True)}
    impl, opt, seed = (given.pop(name, None) for name in ("impl", "opt", "seed"))
    return TargetRequest((kernel,), impl, given, opt, seed)


def _traced(trial: Trial) -> Trial:
    try:
        variants, _ = variants_of(_request(trial))
        if len(variants) > 1:
            raise InputError("give each option of `kernel` one value.")
    except InputError as error:
        raise InputError(f"Case {trial.name}: {error}") from error
    with (
        made_ready(variants, Focus(), Executor(1)) as subjects,
        os.fdopen(process.memory_file(), "rb") as saved,
    ):
        plan = Plan(Machine(predictor=YARDSTICK), analyses=[Saving("branches", saved.fileno())])
        counts = simulate(subjects.each[0], [plan], DEFAULT_TIMEOUT)[0][0].counts
        if counts["Bc"] > MOST_BRANCHES:
            raise InputError(
                f"Case {trial.name} has {counts['Bc']:,} branches, and the limit is "
                f"{MOST_BRANCHES:,}. Give its kernel less work."
            )
        saved.seek(0)
        return replace(trial, branches=saved.read(), yardstick=counts["Bcm"])


def coin_tosses(trace: bytes, seed: bytes) -> bytes:
    """The trace's first branches, with outcomes that nothing can predict."""
    addresses = [line.split()[0] for line in trace.split(b"\n", TOSSES)[:-1]]
    tosses = hashlib.shake_256(seed).digest(len(addresses))
    return b"".join(b"%b %d\n" % (a, toss & 1) for a, toss in zip(addresses, tosses, strict=True))
