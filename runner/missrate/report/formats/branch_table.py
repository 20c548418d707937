"""branches.csv: a row for each of the costliest branches of each measurement."""

from collections.abc import Sequence

from missrate.analysis import labels
from missrate.analysis.branch_causes import period
from missrate.host.csv_file import Field
from missrate.model.branches import Branch
from missrate.model.result import UNKNOWN, Measurement


def branch_table(measurements: Sequence[Measurement]) -> list[list[Field]]:
    """The header, then the rows. Empty if there are none."""
    explained = [(each, each.branches) for each in measurements if each.branches]
    traits = [{"group": each.group, **labels.traits(each)} for each, _ in explained]
    names = dict.fromkeys(name for row in traits for name in row)
    differing = [name for name in names if len({row.get(name) for row in traits}) > 1]
    rows = [
        {**{name: row.get(name) for name in differing}, **_fields(branch)}
        for row, (_, found) in zip(traits, explained, strict=True)
        for branch in found.costliest
    ]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return [[*columns], *([row.get(name) for name in columns] for row in rows)] if rows else []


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
