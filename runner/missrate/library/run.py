"""`missrate.run` and `profile run`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from missrate.experiment import idle_options
from missrate.experiment import run as experiment
from missrate.experiment.focus import Focus
from missrate.library import requests
from missrate.library.call import Call, from_python
from missrate.library.keywords import RunKeywords
from missrate.library.report import Report
from missrate.library.values import Name
from missrate.model.partial import attempt
from missrate.tools.llvm_mca import DEFAULT_CPU

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run(*target: Name | Sequence[Name], **options: Unpack[RunKeywords]) -> Report:
    """Counts misses and mispredicts. The keywords are the options of `profile run`.

    >>> missrate.run("rsa", bits=512, D1="64,2,32")
    >>> missrate.run("matmul.c", args=[64], opt=["O0", "O2"], no_perf=True)
    """
    with from_python("run", RunKeywords, target, options) as call:
        return carry_out(call)


def carry_out(call: Call) -> Report:
    request, notes = run_request(call)
    out = call.folder(inputs := request.target.input_files())
    result, error = attempt(experiment.run, request, call.executor())
    result.notes += notes + idle_options.notes(call.options, [result])
    return call.finish(result, out, inputs, error)


def run_request(call: Call) -> tuple[experiment.RunRequest, list[str]]:
    """With notes."""
    machines, notes = requests.machines(call)
    usual_cpu = DEFAULT_CPU if call.options.get("pipeline") else ""
    request = call.filled(
        experiment.RunRequest,
        target=requests.target(call),
        machines=machines,
        focus=Focus.of(call.options),
        pipeline_cpu=call.options.get("pipeline_cpu") or usual_cpu,
        disassemble=True,
    )
    return replace(request, repeat=0) if call.options.get("no_perf") else request, notes
