"""`missrate.leaks` and `profile leaks`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from missrate.experiment import leaks as experiment
from missrate.library import requests
from missrate.library.call import Call, from_python
from missrate.library.keywords import LeaksKeywords
from missrate.library.report import Report
from missrate.library.values import Name

if TYPE_CHECKING:
    from typing_extensions import Unpack


def leaks(*target: Name | Sequence[Name], **options: Unpack[LeaksKeywords]) -> Report:
    """Finds what depends on a secret. The keywords are the options of `profile leaks`.

    >>> missrate.leaks("compare.c", secret="password")
    """
    with from_python("leaks", LeaksKeywords, target, options) as call:
        return carry_out(call)


def carry_out(call: Call) -> Report:
    secrets = call.options.get("secret", [])
    request = call.filled(experiment.LeaksRequest, target=requests.target(call), secrets=secrets)
    out = call.folder(inputs := request.target.input_files())
    return call.finish(experiment.leaks(request, call.executor()), out, inputs)
