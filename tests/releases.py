"""Compares today's product with what a release wrote.

The first release wrote the folders of tests/released, and 376a6c5 those of the folder of that name,
each in a copy of its `inputs`. Only paths and the description of the host were replaced. Never
write them anew: add a later release's beside them.
"""

import csv
import importlib
import inspect
import json
import shlex
from pathlib import Path

from support import ROOT, profile

FIRST = ROOT / "tests/released"
SECOND = FIRST / "376a6c5"
# What a command must find again. The rest tells how it was found, or was timed.
FINDINGS = ["target", "impl", "parameters", "machine", "function", "only", "counts", "leaks"]
FINDINGS += ["explanation", "group", "unit", "units", "trace", "saved_trace", "multicore"]
FINDINGS += ["branches", "calls", "steps"]


def stored(folder):
    return json.loads(Path(folder, "result.json").read_text())


def table(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def as_released(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_released(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_released(*pair) for pair in zip(now, then, strict=True)]
    return now


def check_opens_whole(folder):
    profile("report", folder, "--out", "drawn")
    assert as_released(stored("drawn"), stored(folder)) == stored(folder)
    assert stored(folder)["title"] in Path("drawn/report.html").read_text()
    for path in folder.glob("*.csv"):
        then, now = table(path), table(Path("drawn", path.name))
        assert as_released(now, then) == then, path.name
        if then:
            assert [name for name in now[0] if name in then[0]] == list(then[0])


def measured_again(folder, status=0):
    _, *words = shlex.split(stored(folder)["command"])
    profile(shlex.join(words), "--out", "again", status=status)
    return stored("again"), stored(folder)


def check_finds_the_same(now, then):
    found = [{name: row[name] for name in FINDINGS if name in row} for row in then["measurements"]]
    assert found
    assert as_released(now["measurements"], found) == found
    for part in ("kind", "grid", "study"):
        assert as_released(now[part], then[part]) == then[part]


def scores(result):
    return [
        (grade["student"], grade["status"], grade["score"], item["points"], item["value"])
        for grade in result["grading"]["grades"]
        for item in grade["items"]
    ]


def check_names(release):
    """names.json has each name's parameters, which later ones may follow, and its methods."""
    for path, then in json.loads((release / "names.json").read_text()).items():
        module, _, name = path.rpartition(".")
        now = getattr(importlib.import_module(module), name)
        assert [member for member in then["members"] if not hasattr(now, member)] == [], path
        if hasattr(now, "model_fields"):
            required = {name for name, field in now.model_fields.items() if field.is_required()}
            assert required <= set(then["parameters"]) <= set(now.model_fields), path
        elif then["parameters"]:
            parameters = inspect.signature(now).parameters
            assert list(parameters)[: len(then["parameters"])] == then["parameters"], path
            inspect.signature(now).bind(*then["parameters"])
