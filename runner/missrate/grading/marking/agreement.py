"""A rubric item with `within`: credit for each printed number that agrees with the right one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from missrate.grading.running.answers import in_case, in_twin
from missrate.grading.setting.rubric import Item
from missrate.grading.setting.task import Evaluation, Outcome, Task
from missrate.model.grades import Failure
from missrate.model.units import format_figure

MOST_CASES_TOLD = 3


@dataclass(frozen=True)
class Miss:
    case: str
    told: str
    """Only for an open case."""
    on_twin: bool = False


def misses(item: Item, evaluation: Evaluation) -> Iterator[Miss]:
    """One for each number of each case that earns nothing."""
    for case in item.case:
        outcome = evaluation.outcomes.get(case)
        for name in item.compared:
            if not outcome or outcome.failure:
                yield Miss(case, "it fails")
            elif told := _difference(item, name, outcome):
                yield Miss(case, told)
            elif outcome.twin and _difference(item, name, outcome.twin):
                yield Miss(case, f"{name} is right, but wrong on its hidden twin", on_twin=True)


def _difference(item: Item, name: str, outcome: Outcome) -> str:
    got, due = outcome.figures.get(name.lower()), outcome.due.get(name.lower())
    if due is None:
        return f"{name} cannot be checked here"
    if got is None:
        return f"{name} was not printed"
    if abs(Fraction(got) - Fraction(due)) <= item.tolerance(Fraction(due)):
        return ""
    return f"{name} is {_in_full(Fraction(got))}, not {_in_full(Fraction(due))}"


def _in_full(value: Fraction) -> str:
    """Two numbers that differ must not look alike."""
    return format_figure(value) if (1000 * value).denominator == 1 else repr(float(value))


def share_right(item: Item, evaluation: Evaluation, hidden: set[str]) -> tuple[Fraction, str]:
    wrong = list(misses(item, evaluation))
    numbers = len(item.case) * len(item.compared)
    margin = f", to within {item.within}" if item.tolerance(Fraction(1)) else ""
    why = f"{numbers - len(wrong)} of {numbers} numbers are right{margin}."
    open_cases = dict.fromkeys(each.case for each in wrong if each.case not in hidden)
    for case in list(open_cases)[:MOST_CASES_TOLD]:
        told = dict.fromkeys(each.told for each in wrong if each.case == case)
        why += f" In {case}, {'; '.join(told)}."
    if unseen := sum(each.case in hidden for each in wrong):
        why += f" {unseen} of the wrong ones {'is' if unseen == 1 else 'are'} in hidden cases."
    return Fraction(numbers - len(wrong), numbers), why


def first_failure(rubric: Sequence[Item], evaluation: Evaluation, task: Task) -> Failure | None:
    """A wrong number fails no case, since the others still earn. But the work is not `ok`."""
    trials = {trial.name: trial for trial in task.trials}
    wrong = [
        miss
        for item in rubric
        for miss in misses(item, evaluation)
        if miss.case in evaluation.outcomes and evaluation.outcomes[miss.case].due
    ]
    if not wrong:
        return None
    miss = min(wrong, key=lambda each: (trials[each.case].hidden, each.on_twin))
    failure = Failure(status="wrong-answer", reason=f"{miss.told}.")
    return (in_twin if miss.on_twin else in_case)(failure, trials[miss.case])
