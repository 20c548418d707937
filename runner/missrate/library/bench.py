"""`missrate.bench` and `profile bench`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from missrate.experiment import bench as experiment
from missrate.library import requests
from missrate.library.call import Call, from_python
from missrate.library.keywords import BenchKeywords
from missrate.library.report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


def bench(kernel: str, /, **options: Unpack[BenchKeywords]) -> Report:
    """Times a kernel natively. The keywords are the options of `profile bench`.

    >>> missrate.bench("salsa20", bytes="64..1M")
    """
    with from_python("bench", BenchKeywords, [kernel], options) as call:
        return carry_out(call)


def carry_out(call: Call) -> Report:
    parts = call.options.get("part", ["message"])
    request = call.filled(experiment.BenchRequest, target=requests.target(call), parts=parts)
    out = call.folder(inputs := request.target.input_files())
    return call.finish(experiment.bench(request, call.executor()), out, inputs)
