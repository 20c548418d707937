"""Reads what users already have: our own results, cachegrind's profiles and perf's output."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from missrate.analysis import changes, differences, words
from missrate.experiment.prepared import SourceFiles
from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.machine import Machine
from missrate.model.record import describe_invalid
from missrate.model.result import KINDS, Measurement, Result
from missrate.tools import perf
from missrate.tools.cachegrind_file import LARGEST_PROFILE, is_profile, parse_profile
from missrate.tools.callgrind_file import is_callgrind, parse_callgrind
from missrate.tools.perf_file import NANOSECONDS_A_MILLISECOND, is_clock, parse_stat
from missrate.tools.perf_names import vendor_of, with_usual_names

LARGEST_PERF_OUTPUT = 8 << 20
MOST_FILES = 200
PROFILE, CALLS, PERF = "cachegrind (imported)", "callgrind (imported)", "perf (imported)"
# A profile from someone else could name any file of yours, and the report would carry it.
_SOURCE = re.compile(r".*\.(c|h|cc|cpp|cxx|hpp|asm|nasm|inc|s|rs|zig|go|f90)", re.IGNORECASE)


def file_of(path: Path) -> Path:
    return path / "result.json" if path.is_dir() else path


def load(path: Path) -> Result:
    path = file_of(path)
    content = files.read_bytes(path, LARGEST_PROFILE)
    content = files.without_mark(content)
    if re.match(rb"\s*\{", content) and not re.search(rb'"(counter|metric)-value"', content[:4096]):
        return _with_today_s_counters(_own(content, path))
    if is_profile(content) or is_callgrind(content):
        return _profile(content, path)
    if len(content) > LARGEST_PERF_OUTPUT:
        raise InputError(
            f"{path} is not a result.json or a cachegrind.out, and too large for perf's."
        )
    readings, command = parse_stat(content.decode(errors="replace"), str(path))
    if not readings:
        raise InputError(f"{path} holds no counts.")
    measurement = Measurement(target=command or path.name, engine=PERF, perf=perf.gather(readings))
    return Result(kind="run", title=measurement.target, measurements=[measurement])


def load_together(paths: Sequence[Path]) -> Result:
    """One profile and one output of perf are taken to be of the same program."""
    if len(paths) > MOST_FILES:
        raise InputError(f"That is {len(paths)} files; the limit is {MOST_FILES}.")
    results = [load(path) for path in paths]
    if len(results) == 1:
        return results[0]
    for path, result in zip(paths, results, strict=True):
        if result.kind != "run":
            raise InputError(f"{path} is the result of `{result.kind}`. Redraw it by itself.")
    rows = [row for result in results for row in result.measurements]
    notes = [note for result in results for note in result.notes]
    if sorted(row.engine for row in rows) in ([PROFILE, PERF], [CALLS, PERF]):
        simulated, measured = sorted(rows, key=lambda row: row.engine)
        simulated.perf, rows = measured.perf, [simulated]
    else:
        notes += _differences(paths, results)
        for path, result in zip(paths, results, strict=True):
            for row in result.measurements:
                row.parameters = {"file": str(path), **row.parameters}
    sources = [pair for result in results for pair in result.sources.items()]
    agreed = dict(sources)
    return Result(
        kind="run",
        title=" and ".join(dict.fromkeys(row.target for row in rows))[:200],
        tools={name: version for result in results for name, version in result.tools.items()},
        notes=list(dict.fromkeys(notes)),
        measurements=rows,
        sources={n: t for n, t in agreed.items() if all(t == u for m, u in sources if m == n)},
    )


def _differences(paths: Sequence[Path], results: Sequence[Result]) -> list[str]:
    """Between the first file and each of the others. The rows are named by their files alone."""
    first = results[0]
    later_files: dict[str, list[str]] = {}
    for path, result in zip(paths[1:], results[1:], strict=True):
        pairs = changes.paired(first.measurements, result.measurements)
        pairs = pairs or list(zip(first.measurements[:1], result.measurements[:1], strict=False))
        for difference in differences.between(first, result, pairs):
            later_files.setdefault(difference, []).append(str(path))
    return [
        f"{paths[0]} beside {words.listed(names)}. {difference}"
        for difference, names in later_files.items()
    ]


def _own(content: bytes, path: Path) -> Result:
    try:
        table = json.loads(content)
        if isinstance(schema := table.get("schema"), int) and schema > 1:
            raise InputError(
                f"{path} has schema {schema}, from a later missrate. Upgrade this one."
            )
        result = Result.model_validate(table)
        if result.kind not in KINDS:
            raise InputError(f"{path} is the result of `{result.kind}`, which this missrate lacks.")
        return result
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: the JSON is cut short or damaged."
        ) from error
    except ValidationError as error:
        raise InputError(
            f"{path} is not a result of missrate: {describe_invalid(error)}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a result of missrate.") from error


def _with_today_s_counters(result: Result) -> Result:
    """Earlier releases stored perf's names and clocks as they came, and no vendor."""
    for measurement in result.measurements:
        for event, counter in measurement.perf.items():
            if not counter.samples:
                continue
            if "L1-dcache" in event and not counter.vendor:
                counter.vendor = vendor_of(result.host.get("cpu", ""))
            whole = all(sample.is_integer() for sample in counter.samples)
            if is_clock(event) and whole and not counter.unit:
                counter.samples = [sample / NANOSECONDS_A_MILLISECOND for sample in counter.samples]
                counter.unit = "msec"
        measurement.perf = with_usual_names(measurement.perf)
    return result


def _profile(content: bytes, path: Path) -> Result:
    if is_callgrind(content):
        profile, calls = parse_callgrind(content, str(path))
    else:
        profile, calls = parse_profile(content, str(path)), None
    simulated_caches = len(profile.caches) == 3 and "D1mr" in profile.counts
    measurement = Measurement(
        target=" ".join(profile.command.split())[:200] or path.name,
        machine=Machine.model_validate({"name": "imported", **profile.caches})
        if simulated_caches
        else None,
        engine=CALLS if calls else PROFILE,
        counts=profile.counts,
        functions=profile.functions,
        lines=profile.lines,
        calls=calls,
    )
    lacking = {"--cache-sim=yes": "D1mr", "--branch-sim=yes": "Bc"}
    if flags := [flag for flag, event in lacking.items() if event not in profile.counts]:
        tool = "callgrind" if calls else "cachegrind"
        measurement.missing = f"The other counts need {tool}'s {' and '.join(flags)}."
    sources = SourceFiles(_SOURCE)
    sources.adopt(measurement, Path.cwd())
    notes = []
    if sources.texts:
        notes.append("Source is shown as it is now, which may not be as it was run.")
    if profile.trimmed:
        notes.append("Only the costliest functions and lines are kept; totals are whole.")
    return Result(
        kind="run",
        title=measurement.target,
        notes=notes,
        measurements=[measurement],
        sources=sources.texts,
    )
