"""Reads a `[[case]]`'s files, and makes it a trial."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from missrate.grading.setting import data_files, own_data
from missrate.grading.setting.assignment_file import Case, CaseData
from missrate.grading.setting.data_files import DataFile
from missrate.grading.setting.recipe import LARGEST_FILE
from missrate.grading.setting.task import Trial, Twin
from missrate.host import files
from missrate.model.errors import InputError


def read_trial(case: Case, folder: Path, scored: bool, measured: bool) -> Trial:
    if case.kernel:
        return Trial(case.name, (), b"", b"", case.hidden, scored, kernel=tuple(case.kernel))
    try:
        data = data_files.read_data(case.data, folder)
        stdin, stdin_name = _input(case, data, folder)
        expected = _content(case.expected, case.expected_file, folder)
        trial = Trial(case.name, tuple(case.args), stdin or b"", expected, case.hidden, scored)
        trial = replace(trial, data=data, stdin_name=stdin_name, measured=measured)
        trial = replace(trial, twin=_twin(case, trial, folder))
    except InputError as error:
        raise InputError(f"case {case.name}: {error}") from error
    if case.per_student:
        trial = replace(trial, template=CaseData(args=case.args, input=case.input))
    return own_data.drawn_trial(trial, own_data.EXAMPLE)


def _content(text: str | None, file: str | None, folder: Path) -> bytes | None:
    if file is not None:
        return files.read_bytes(folder / file, LARGEST_FILE)
    return None if text is None else text.encode()


def _input(given: CaseData, data: Sequence[DataFile], folder: Path) -> tuple[bytes | None, str]:
    """The input's bytes. For a data file, no bytes but the name that it has once unpacked."""
    if given.input_file is None:
        return _content(given.input, None, folder), ""
    path = folder / given.input_file
    for file in data:
        if given.input_file in (file.name, file.unpacked_name) or path.resolve() == file.origin:
            return b"", file.unpacked_name or file.name
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{given.input_file} is large, so list it in `data` too.")
    return _content(None, given.input_file, folder), ""


def _twin(case: Case, trial: Trial, folder: Path) -> Twin | None:
    if not (twin := case.twin):
        return None
    data = data_files.read_data(twin.data, folder) if "data" in twin.model_fields_set else None
    own = trial.data if data is None else data
    given, stdin_name = _input(twin, own, folder)
    if given is None and trial.stdin_name:
        given, stdin_name = _input(case, own, folder)
    arguments = tuple(twin.args) if "args" in twin.model_fields_set else None
    is_same_input = given is None or (given, stdin_name) == (trial.stdin, trial.stdin_name)
    is_same = arguments in (None, trial.arguments) and is_same_input and own == trial.data
    if is_same and not case.per_student:
        raise InputError(
            f"the twin of case {case.name} has the very same data. Give it other `args`, `input` "
            "or `data`, with a blank such as {1..1000000}."
        )
    # A case that is drawn for each student lends its blanks, so the twin draws them anew.
    if case.per_student:
        arguments = tuple(case.args) if arguments is None else arguments
    blanks = twin.input or (case.input if case.per_student and given is None else None)
    other = blanks or (trial.stdin if given is None else given)
    expected = _content(twin.expected, twin.expected_file, folder)
    return Twin(arguments, other, expected, data, stdin_name)
