"""Grades submissions to one assignment: the reference first, then each student."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial

from missrate.analysis.metric import exact
from missrate.grading.assignment import Assignment
from missrate.grading.collecting.pick import pick
from missrate.grading.collecting.roster import Student
from missrate.grading.marking import flags, lateness, scoring, twin_costs
from missrate.grading.predicting.traces import with_traces
from missrate.grading.running.evaluate import evaluate
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Evaluation, Task, Trial, fingerprint
from missrate.host import resources
from missrate.host.files import without_mark
from missrate.host.sandbox import Sandbox
from missrate.model.counts import ALL_EVENTS
from missrate.model.errors import InputError, MissrateError, TargetError
from missrate.model.feedback import Feedback
from missrate.model.grades import NOT_GRADED, OK, Failure, Grade

Evaluator = Callable[[Task, Files], Evaluation]


@dataclass(frozen=True)
class Graded:
    feedback: Feedback
    evaluation: Evaluation = field(default_factory=Evaluation)
    reused: bool = False


@dataclass(frozen=True)
class Grader:
    assignment: Assignment
    task: Task
    """With every expected output filled in."""
    reference: Evaluation
    evaluator: Evaluator
    late_days: Mapping[str, int] = field(default_factory=dict)
    fresh: bool = False

    def reference_counts(self) -> scoring.CountsByCase:
        published = self.assignment.spec.published
        return scoring.counts_by_case(self.reference) or (published.reference if published else {})

    def notes(self) -> list[str]:
        notes, published = list(self.assignment.notes), self.assignment.spec.published
        ours = fingerprint() | self.task.compilers()
        theirs = published.tools if published else {}
        if other := [f"{n} {v}" for n, v in theirs.items() if ours.get(n) != v]:
            notes.append(
                f"The course grades with {', '.join(other)}, so counts may differ a little."
            )
        return notes

    def grade(self, student: Student) -> Graded:
        """Whatever goes wrong costs no other student."""
        grade = Grade(student=student.name, id=student.id, platform=student.platform, status=OK)
        try:
            submitted, remarks = pick(student, self.assignment)
            grade.remarks = [*student.remarks, *remarks]
            evaluation, reused = self.evaluated(submitted)
        except TargetError as error:
            return self._unscored(grade, error.status, str(error))
        except Exception as error:  # noqa: BLE001 - even a bug of ours must not stop the class
            cause = str(error) if isinstance(error, MissrateError | OSError) else repr(error)
            return self._unscored(grade, NOT_GRADED, f"A fault of the grader: {cause}")
        if rule := self.assignment.spec.late:
            grade.late_days = self.late_days.get(student.name, lateness.days_late(student, rule))
        return Graded(self.scored(grade, evaluation, submitted), evaluation, reused)

    def evaluated(self, submitted: Files) -> tuple[Evaluation, bool]:
        """From the cache if the same files met the same task and tools before."""
        key = [self.task.digest, *(part for pair in sorted(submitted.items()) for part in pair)]
        memo = resources.memo("grades", key)
        if not self.fresh and (earlier := resources.recall(memo, Evaluation)):
            return earlier, True
        evaluation = self.evaluator(self.task, submitted)
        if evaluation.repeatable:
            resources.remember(memo, evaluation)
        return evaluation, False

    def scored(self, grade: Grade, evaluation: Evaluation, submitted: Files) -> Feedback:
        spec = self.assignment.spec
        _check_metrics(self.assignment, evaluation)
        if failure := evaluation.first_failure():
            grade.status, grade.reason = failure.status, failure.reason
        grade.items, twin_flags = twin_costs.score_items(spec, evaluation, self.reference_counts())
        points = sum((exact(item.points) for item in grade.items), Fraction(0))
        lost = lateness.penalty(points, grade.late_days, spec.late) if spec.late else 0
        grade.score, grade.late_penalty = float(points - lost), float(lost)
        grade.code = evaluation.code
        grade.flags = [*flags.too_cheap(spec, evaluation, self.reference), *twin_flags]
        if self.task.budget_bits:
            grade.flags = list(flags.too_prescient(spec, self.task, evaluation))
        hidden = {trial.name for trial in self.task.trials if trial.hidden}
        shown = [each.measurement for n, each in evaluation.outcomes.items() if n not in hidden]
        return replace(
            self._feedback(grade, failure),
            measurements=list(filter(None, shown)),
            budget_bits=self.task.budget_bits,
            yardsticks={t.name: t.yardstick for t in self.task.trials if t.kernel and not t.hidden},
            sources={
                n: without_mark(text).decode(errors="replace") for n, text in submitted.items()
            },
        )

    def _unscored(self, grade: Grade, status: str, reason: str) -> Graded:
        grade.status, grade.reason = status, reason.encode(errors="replace").decode()
        return Graded(self._feedback(grade, Failure(status=status, reason=grade.reason)))

    def _feedback(self, grade: Grade, failure: Failure | None) -> Feedback:
        assignment = self.assignment
        return Feedback(assignment.title, assignment.max_score, grade, fingerprint(), failure)


def prepare_grader(assignment: Assignment, sandbox: Sandbox, pictures: bool = False) -> Grader:
    """Measures the reference afresh, which also shows that the tools work."""
    sandbox.check()
    task, reference = replace(assignment.task, pictures=pictures), Evaluation()
    if task.budget_bits:
        task = with_traces(task)
    if assignment.reference:
        # The instructor may see why a hidden case fails. `assignment check` tries the twins.
        shown = tuple(replace(trial, hidden=False, twin=None) for trial in task.trials)
        reference = evaluate(replace(task, trials=shown), assignment.reference, sandbox)
        if failure := reference.first_failure():
            lines = f"\nexpected: {failure.expected}\nprinted:  {failure.printed}"
            raise InputError(
                f"The reference of {assignment.name} fails ({failure.status}), so nobody can be "
                f"graded. {failure.reason}{lines if failure.expected or failure.printed else ''}"
            )
        task = replace(task, trials=tuple(_answered(each, reference) for each in task.trials))
        for case, counts in scoring.counts_by_case(reference).items():
            if counts.get("Ir") == 0:
                raise InputError(f"In case {case}, the harness never calls {task.functions[0]}.")
    _check_metrics(assignment, reference)
    return Grader(assignment, task, reference, partial(evaluate, sandbox=sandbox))


def _check_metrics(assignment: Assignment, evaluation: Evaluation) -> None:
    """Only a simulation shows which counts a machine has. Without a reference, the first
    submission's does."""
    for counts in scoring.counts_by_case(evaluation).values():
        for item in assignment.spec.rubric:
            if item.metric and (absent := scoring.absent_count(item, counts)):
                raise InputError(
                    f"{assignment.path}: {item.name} is scored by {item.metric}, but the "
                    f"assignment's machine does not count {absent} ({ALL_EVENTS[absent]}). "
                    "Give the machine the part that does, or change `metric`."
                )


def _answered(trial: Trial, reference: Evaluation) -> Trial:
    if trial.expected is not None:
        return trial
    printed = reference.outcomes[trial.name].printed.encode("latin-1")
    if not printed.strip():
        raise InputError(
            f"In case {trial.name} the reference prints nothing, so any code would pass. "
            "Have the harness print the answer."
        )
    return replace(trial, expected=printed)
