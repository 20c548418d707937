"""An assignment's folder, read and checked."""

from dataclasses import dataclass, replace
from pathlib import Path

from missrate.analysis import registry
from missrate.analysis.metric import exact
from missrate.grading.setting.assignment_file import AssignmentFile, Case
from missrate.grading.setting.keys import Files
from missrate.grading.setting.recipe import LARGEST_FILE, read_recipe, read_solution
from missrate.grading.setting.rubric import of_counts_alone
from missrate.grading.setting.task import Task, Trial, Twin
from missrate.host import files, resources
from missrate.host.toml_file import load_toml
from missrate.model.counts import level_event
from missrate.model.errors import InputError
from missrate.model.explanation import CAUSES, OTHER_CAUSES
from missrate.model.geometry import Level
from missrate.model.machine import Machine
from missrate.model.own_part import file_of
from missrate.targets import own_parts
from missrate.targets.machines import load_machine
from missrate.tools.tracer.plan import Plan

FILE_NAME = "assignment.toml"


@dataclass(frozen=True)
class Assignment:
    name: str
    path: Path
    spec: AssignmentFile
    task: Task
    reference: Files
    """Empty in a handout."""
    starter: Files
    notes: tuple[str, ...] = ()
    """About how it was found."""

    @property
    def title(self) -> str:
        return self.spec.title or self.name

    @property
    def max_score(self) -> float:
        return float(sum(exact(item.points) for item in self.spec.rubric))


def load_assignment(name: str) -> Assignment:
    path = _toml_in(resources.shipped_or_file("assignments", name, "assignment"))
    spec, folder = load_toml(path, AssignmentFile), path.parent
    scored = {name for item in spec.rubric for name in item.case}
    try:
        recipe = read_recipe(spec, folder)
        machine = _machine(spec, path)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix('--')}") from error
    reference = read_solution(folder / "reference", spec)
    task = Task(
        **vars(recipe),
        any_status=spec.any_status,
        exact_output=spec.exact_output,
        advice=spec.advice,
        machine=machine,
        only=tuple(spec.only),
        limits=spec.limits,
        rules=spec.rules,
        # Open cases come first, so that the first failure is one that feedback can show.
        trials=tuple(
            _trial(case, folder, case.name in scored)
            for case in sorted(spec.case, key=lambda case: case.hidden)
        ),
        all_or_nothing=all(item.requires is None for item in spec.rubric),
        reference=reference if any(case.twin for case in spec.case) else {},
        twin_salt=spec.twin_salt,
        scored_causes=_scored_causes(spec, machine),
    )
    if spec.budget_bits:
        as_part = (*own_parts.compile_flags("predictor"), "-include", own_parts.HEADER)
        task = replace(task, budget_bits=spec.budget_bits, cflags=as_part)
    if not reference:
        _check_without_reference(spec, task, path)
    starter = read_solution(folder / "starter", spec)
    notes = tuple(resources.which_was_used("assignments", name, "assignment"))
    return Assignment(folder.resolve().name, path, spec, task, reference, starter, notes)


def _scored_causes(spec: AssignmentFile, machine: Machine) -> tuple[Level, ...]:
    named = {each.name for item in spec.rubric for each in registry.figures_in(item.metric)}
    return tuple(
        level.name
        for level in machine.levels
        if any(level_event(level.name, cause) in named for cause in CAUSES + OTHER_CAUSES)
    )


def _toml_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    found = [each for each in sorted(path.iterdir()) if each.suffix.lower() == ".toml"]
    named = [each for each in found if each.name.lower() == FILE_NAME]
    if len(named or found) != 1:
        raise InputError(f"{path} has no {FILE_NAME}. `profile assignment new` makes one.")
    return (named or found)[0]


def _machine(spec: AssignmentFile, path: Path) -> Machine:
    if spec.machine.lower() == "host":
        raise InputError("grades must not depend on the host's caches. Give I1, D1 and LL.")
    beside = path.parent / spec.machine
    # A file in the working folder must not change anybody's grade.
    elsewhere = resources.prefer_shipped("machines", spec.machine)
    base = load_machine(str(beside) if beside.is_file() else elsewhere)
    machine = spec.applied_to(base, path.parent)
    if parts := Plan(machine).own_parts:
        raise InputError(
            f"{file_of(next(iter(parts.values())))} would run outside the sandbox on each "
            "student's computer. Give an assignment's machine only parts that ship."
        )
    machine.check_policy()
    if not machine.has_caches:
        raise InputError(f"{spec.machine} has no caches. Choose a machine that has.")
    if machine.cores and spec.rules.secret:
        raise InputError("`secret` cannot be checked on a machine with `cores`. Drop one of them.")
    for item in spec.rubric:
        if not machine.cores and of_counts_alone(item.metric) != item.metric:
            raise InputError(
                f"{item.name} is scored by cycles, which needs `cores`. For one, write `cores = 1`."
            )
    return machine.model_copy(update={"name": "assignment"})


def _trial(case: Case, folder: Path, scored: bool) -> Trial:
    def content(text: str | None, file: str | None) -> bytes | None:
        if file is not None:
            return files.read_bytes(folder / file, LARGEST_FILE)
        return None if text is None else text.encode()

    if case.kernel:
        return Trial(case.name, (), b"", b"", case.hidden, scored, kernel=tuple(case.kernel))
    stdin = content(case.input, case.input_file) or b""
    expected = content(case.expected, case.expected_file)
    trial = Trial(case.name, tuple(case.args), stdin, expected, case.hidden, scored)
    if not (data := case.twin):
        return trial
    given = content(data.input, data.input_file)
    arguments = tuple(data.args) if "args" in data.model_fields_set else None
    if arguments in (None, trial.arguments) and given in (None, stdin):
        raise InputError(
            f"{folder}: the twin of case {case.name} has the very same data. Give it other `args` "
            "or `input`, with a blank such as {1..1000000}."
        )
    other = data.input or (stdin if given is None else given)
    return replace(trial, twin=Twin(arguments, other, content(data.expected, data.expected_file)))


def _check_without_reference(spec: AssignmentFile, task: Task, path: Path) -> None:
    advice = f"Put a solution in {path.parent / 'reference'}."
    for trial in task.trials:
        if trial.expected is None:
            raise InputError(f"{path}: case {trial.name} has no `expected` output. {advice}")
        if trial.twin and trial.twin.expected is None:
            raise InputError(f"{path}: the twin of {trial.name} has no `expected` output. {advice}")
    published = spec.published.reference if spec.published else {}
    for item in spec.rubric:
        if item.ratio and not set(item.case) <= set(published):
            raise InputError(f"{path}: {item.name} is a ratio to the reference. {advice}")
