"""Writes a report's folder."""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path

from missrate.host import files
from missrate.host.csv_file import to_csv
from missrate.model.errors import InputError
from missrate.model.grades import Grading
from missrate.model.result import Result
from missrate.report.charts.draw import draw
from missrate.report.document import Page, charts_in
from missrate.report.earlier import (
    ADJUST,
    GRADEBOOK,
    GRADES,
    Earlier,
    is_blank_or_absent,
    read_earlier,
)
from missrate.report.formats import feedback_zip, html
from missrate.report.formats.callgrind import callgrind_files
from missrate.report.formats.feedback_zip import FEEDBACK_ZIP
from missrate.report.formats.grade_sheets import blank_adjustments, grades_csv
from missrate.report.formats.spreadsheet import result_csv, side_tables
from missrate.report.step.worksheet import worksheet_files

RESULT_FILES = ("report.html", "result.json", "result.csv")
FEEDBACK = "feedback"


def slug(text: str) -> str:
    return re.sub(r"[^\w]+", "-", text).strip("-")


def result_json(result: Result) -> str:
    is_long = len(result.measurements) > 50 or any(
        m.explanation or m.calls or m.steps for m in result.measurements
    )
    return result.model_dump_json(indent=None if is_long else 1) + "\n"


def write_result(folder: Path, result: Result, page: Page, keep_json: bool = False) -> None:
    check_grades_unedited(folder, is_grading=bool(result.grading))
    if not keep_json:
        had_grading = (folder / ADJUST).exists() and read_earlier(folder).grading
        remove_grading(folder)
        if result.grading or had_grading:
            write_blank(folder, result.grading)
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


def check_grades_unedited(folder: Path, is_grading: bool = False) -> None:
    if (folder / GRADES).exists():
        read_earlier(folder).check_grades_unedited(folder, is_grading)


def check_zip_is_ours(folder: Path) -> None:
    if (path := folder / FEEDBACK_ZIP).exists() and not feedback_zip.is_ours(path):
        raise InputError(
            f"{path} is not from an earlier grading, and would be overwritten. Rename it, or name "
            "another folder with --out."
        )


def remove_grading(folder: Path) -> None:
    """An earlier grading's files would pass for those of the next result in its folder.

    Its result.json stays until that is replaced, and so does a gradebook.csv that is not ours.
    """
    has_sheets = any((folder / name).exists() for name in (GRADES, GRADEBOOK))
    earlier = read_earlier(folder) if has_sheets else Earlier()
    earlier.check_grades_unedited(folder, is_grading=False)
    remove_stale(folder / FEEDBACK, [])
    if feedback_zip.is_ours(folder / FEEDBACK_ZIP):
        (folder / FEEDBACK_ZIP).unlink()
    if not earlier.grading:
        return
    if earlier.wrote_gradebook(folder):
        (folder / GRADEBOOK).unlink()
    for name in (GRADES, "result.csv", "report.html"):
        (folder / name).unlink(missing_ok=True)
    remove_stale(folder / "figures", [])


def write_blank(folder: Path, grading: Grading | None) -> None:
    """One that was filled in stays. If the marks are kept elsewhere, a blank would mislead."""
    path = folder / ADJUST
    if not is_blank_or_absent(path):
        return
    if grading and grading.is_class and not grading.adjust_file:
        files.write_atomically(path, blank_adjustments(grading))
    else:
        path.unlink(missing_ok=True)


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
