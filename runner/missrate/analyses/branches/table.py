"""branches.csv: a row for each of the costliest branches of each measurement."""

from missrate.analyses.branches.causes import period
from missrate.host.csv_file import Field
from missrate.model.branches import Branch
from missrate.model.result import UNKNOWN, Measurement


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    costliest = measurement.branches.costliest if measurement.branches else []
    return {"branches": [_fields(branch) for branch in costliest]}


def _fields(branch: Branch) -> dict[str, Field]:
    return {
        "address": f"{branch.address:#x}",
        "kind": branch.kind,
        "in_function": None if branch.function == UNKNOWN else branch.function,
        "file": None if branch.file == UNKNOWN else branch.file,
        "line": branch.line or None,
        "executions": branch.executions,
        "mispredicts": branch.mispredicts,
        "taken": branch.taken,
        "cause": branch.cause,
        "period": period(branch),
        "strip": branch.strip,
        "sample_executions": branch.sampled,
        "sample_mispredicts": branch.score.all,
        **{
            f"trial_{name.replace(' ', '_')}": score.all if branch.sampled else None
            for name, score in branch.trials.items()
        },
    }
