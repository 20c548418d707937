"""Predictors in one pass, against one run of cachegrind."""

from collections.abc import Callable, Iterator
from functools import partial

from measure import Figure, profile
from missrate.experiment.executor import Executor
from missrate.experiment.run import RunRequest
from missrate.experiment.sweep import sweep_predictors
from missrate.machine.keys import MachineKeys
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from tracer import in_turns, running

RSA = TargetRequest(("rsa",), parameters={"bits": "4096"})
FIFTY = "onebit:7..16,bimodal:7..16,gshare:7..16,local:7..16:10,tournament:7..16:10:10"


def _sweeping(target: TargetRequest, predictors: str) -> Callable[[], object]:
    machines = MachineKeys(predictor=[predictors]).applied_to_each([Machine()])
    return partial(sweep_predictors, RunRequest(target, machines), Executor())


def figures() -> Iterator[Figure]:
    _sweeping(RSA, "taken")()
    theirs, *ours = in_turns(
        running(RSA, Machine()), _sweeping(RSA, FIFTY), _sweeping(RSA, "tage:64")
    )
    for name, time, target in zip(("fifty table predictors", "tage:64"), ours, (3, 5), strict=True):
        remark = f"{time:.2f} s against {theirs:.2f} s"
        yield Figure(f"{name}, over cachegrind", time / theirs, "x", target, remark=remark)
    swept = profile(f"sweep rsa --bits 4096 --predictor {FIFTY},tage:64 --out predictors")
    yield Figure("memory of all of them together", swept.megabytes, "MB", 300)
