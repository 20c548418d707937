"""Writes a report's folder."""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel, ValidationError

from missrate.host import files, resources
from missrate.host.csv_file import LARGEST_TABLE, to_csv
from missrate.model.errors import InputError
from missrate.model.grades import FilledGradebook
from missrate.model.result import Result
from missrate.report.charts.draw import draw
from missrate.report.document import Page, charts_in
from missrate.report.formats import html
from missrate.report.formats.callgrind import callgrind_files
from missrate.report.formats.spreadsheet import grades_csv, result_csv, side_tables
from missrate.report.step.worksheet import worksheet_files

RESULT_FILES = ("report.html", "result.json", "result.csv")
GRADES, GRADEBOOK, FEEDBACK = "grades.csv", "gradebook.csv", "feedback"
LARGEST_RESULT = 1 << 30


def slug(text: str) -> str:
    return re.sub(r"[^\w]+", "-", text).strip("-")


def result_json(result: Result) -> str:
    is_long = len(result.measurements) > 50 or any(
        m.explanation or m.calls or m.steps for m in result.measurements
    )
    return result.model_dump_json(indent=None if is_long else 1) + "\n"


def write_result(folder: Path, result: Result, page: Page, keep_json: bool = False) -> None:
    if not keep_json:
        remove_grading(folder)
    write_beside_feedback(folder, result, page, keep_json)


def write_beside_feedback(
    folder: Path, result: Result, page: Page, keep_json: bool = False
) -> None:
    # The counts go first: if drawing is interrupted, `profile report` can do it from them.
    if not keep_json:
        files.write_atomically(folder / "result.json", result_json(result))
    files.write_atomically(folder / "result.csv", result_csv(result))
    beside = {f"{name}.csv": to_csv(table) for name, table in side_tables(result).items()}
    beside |= callgrind_files(result) | worksheet_files(result)
    for name in beside.keys() - _ours_in(folder):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} is not from an earlier report, and would be overwritten. The "
                f"result is saved: draw it with `profile report {folder} --out ANOTHER`."
            )
    # Listed first, so that an interrupted report's files are known to be ours.
    remove_stale(folder, beside)
    for name, text in beside.items():
        files.write_atomically(folder / name, text)
    if result.grading:
        files.write_atomically(folder / GRADES, grades_csv(result.grading))
    write_page(folder / "report.html", page, folder / "figures")


def write_page(path: Path, page: Page, figures: Path | None = None) -> None:
    if figures:
        drawn = {
            f"{index:02}-{slug(chart.title).lower()[:60]}.{suffix}": content
            for index, chart in enumerate(charts_in(page.sections), 1)
            for suffix, content in draw(chart).items()
        }
        for name, content in drawn.items():
            files.write_atomically(figures / name, content)
        remove_stale(figures, drawn)
    files.write_atomically(path, html.render(page))


class _EarlierGrading(BaseModel):
    gradebook: FilledGradebook | None = None


class _Earlier(BaseModel):
    """What an earlier result.json says about the files beside it."""

    grading: _EarlierGrading | None = None
    request: dict[str, object] = {}

    def wrote_gradebook(self, content: bytes) -> bool:
        if self.grading and self.grading.gradebook:
            return self.grading.gradebook.digest == resources.digest([content])
        # Results without a digest show only that one was asked for.
        return "gradebook" in self.request


def remove_grading(folder: Path) -> None:
    """An earlier grading's files would pass for those of the next result in its folder.

    Its result.json stays until that is replaced, and so does a gradebook.csv that is not ours.
    """
    remove_stale(folder / FEEDBACK, [])
    if not any((folder / name).exists() for name in (GRADES, GRADEBOOK)):
        return
    stored = files.read_left_behind(folder / "result.json", LARGEST_RESULT)
    try:
        earlier = _Earlier.model_validate_json(stored or b"")
    except ValidationError:
        return
    if not earlier.grading:
        return
    gradebook = files.read_left_behind(folder / GRADEBOOK, 2 * LARGEST_TABLE)
    if gradebook and earlier.wrote_gradebook(gradebook):
        (folder / GRADEBOOK).unlink()
    for name in (GRADES, "result.csv", "report.html"):
        (folder / name).unlink(missing_ok=True)
    remove_stale(folder / "figures", [])


def _ours_in(folder: Path) -> set[str]:
    listed = files.read_left_behind(folder / ".drawn", 1 << 22) or b""
    return set(listed.decode(errors="replace").split())


def remove_stale(folder: Path, current: Collection[str]) -> None:
    """An earlier report's files would pass for this one's. The list tells ours from others."""
    listing = folder / ".drawn"
    earlier = _ours_in(folder)
    for name in earlier - set(current):
        (folder / Path(name).name).unlink(missing_ok=True)
    if current:
        files.write_atomically(listing, "\n".join(current))
    elif earlier:
        listing.unlink()
        with contextlib.suppress(OSError):
            folder.rmdir()
