"""Rubrics and lateness, on made-up counts."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.analysis import metric
from missrate.grading.collecting.gradescope import read_metadata
from missrate.grading.collecting.roster import Student
from missrate.grading.marking import lateness
from missrate.grading.marking.scoring import score_items
from missrate.grading.setting.assignment_file import AssignmentFile, Late
from missrate.grading.setting.task import Evaluation, Outcome
from missrate.model.errors import InputError
from missrate.model.grades import Failure
from missrate.model.result import Measurement


def counts(misses):
    return {"Dr": 1000, "Dw": 1000, "D1mr": misses - 1, "D1mw": 1}


def scored(item, misses, reference=(100, 100), failing=()):
    spec = AssignmentFile(
        files=["a.c"],
        case=[{"name": "a"}, {"name": "b"}],
        rubric=[{"name": "item", "points": 8, "metric": "misses", "case": "a"} | item],
    )
    outcomes = {
        name: Outcome(failure=Failure(status="crash", reason=""))
        if name in failing
        else Outcome(measurement=Measurement(target="", counts=counts(misses)))
        for name in "ab"
    }
    ours = dict(zip("ab", map(counts, reference), strict=True))
    return score_items(spec, Evaluation(outcomes=outcomes), ours)[0]


def points(*given, **more):
    return scored(*given, **more).points


RAMP = {"ramp": {"full": 300, "none": 600}}
STEPS = {"steps": [[400, 5], [300, 8]]}
RATIO = {"ratio": {"full": 1, "none": 0.5}}


@pytest.mark.parametrize(
    "item, misses, due",
    [
        *((RAMP, m, due) for m, due in ((284, 8), (300, 8), (340, 6.9), (599, 0), (9999, 0))),
        # 8 x 70 / 1600 = 0.35 exactly, which rounds up.
        ({"ramp": {"full": 400, "none": 2000}}, 1930, 0.4),
        *((STEPS, m, due) for m, due in ((300, 8), (301, 5), (400, 5), (401, 0))),
        ({"metric": "hit_rate", "steps": [[80, 4], [90, 8]]}, 200, 8),
        ({"metric": "hit_rate", "steps": [[80, 4], [90, 8]]}, 201, 4),
        ({"metric": "Miss_Rate", "ramp": {"full": 10, "none": 20}}, 300, 4),
        # 4 x 1900 + 100 x 100 = 17,600
        ({"metric": "4*hits + 100*misses", "ramp": {"full": 17000, "none": 18000}}, 100, 3.2),
        *((RATIO, m, due) for m, due in ((50, 8), (125, 4.8), (200, 0))),
        (RAMP | {"case": ["a", "b"]}, 225, 4),
    ],
)
def test_scales(item, misses, due):
    assert points(item, misses) == due


def test_a_ratio_over_cases_is_the_mean_speed_up():
    assert points(RATIO | {"case": ["a", "b"]}, 100, reference=(60, 90)) == 4


def test_the_reason_works_the_points_out_case_by_case():
    assert scored(RATIO | {"case": ["a", "b"]}, 100, reference=(60, 90)).why == (
        "The speed-up is the reference's misses over yours. Case a: 60 / 100 = 0.6. "
        "Case b: 90 / 100 = 0.9. Their mean is 0.75. "
        "Full marks at 1, none at 0.5, so 8 x (0.75 - 0.5) / (1 - 0.5) rounds to 4."
    )
    assert scored(RAMP | {"case": ["a", "b"]}, 170).why == (
        "misses over a and b together: 340. Full marks at 300 or less, none at 600 or more, "
        "so 8 x (600 - 340) / (600 - 300) rounds to 6.9."
    )
    assert "100 / 0 cannot be beaten, and counts as 1." in scored(RATIO, 0).why


@pytest.mark.parametrize(
    "metric, ramp, due, value",
    [
        # With one miss it is 2,000, so no miss at all must not score less.
        ("accesses / misses", {"full": 5000, "none": 1000}, 8, None),
        ("accesses / misses", {"full": 5000, "none": 9000}, 0, None),
        ("1 - accesses / misses", {"full": -9000, "none": 0}, 8, None),
        ("1 / (accesses / misses)", {"full": 0.01, "none": 0.1}, 8, pytest.approx(0)),
        ("misses / (reads - writes)", {"full": 1, "none": 2}, 8, 0),
    ],
)
def test_something_over_nothing_is_infinite_and_nothing_over_nothing_is_0(metric, ramp, due, value):
    score = scored({"metric": metric, "ramp": ramp}, 0)
    assert (score.points, score.value) == (due, value)
    assert ("infinite, as it divides by 0" in score.why) == (value is None)


def test_points_need_right_answers_on_all_cases_or_those_named():
    assert points(RAMP, 100, failing="b") == 0
    assert points(RAMP | {"requires": []}, 100, failing="b") == 8
    assert points(RAMP | {"requires": []}, 100, failing="a") == 0


@given(st.text("misses Ir+-*/().09e_'[]", max_size=20))
def test_a_metric_is_arithmetic_or_a_plain_error(text):
    try:
        metric.check(text)
    except ValueError:
        return
    assert "'" not in text and "[" not in text


@pytest.mark.parametrize(
    "submitted, days", [("01T23:59:00", 0), ("01T23:59:01", 1), ("03T23:59:00", 2)]
)
def test_each_day_begun_is_late(submitted, days):
    rule = Late(percent_per_day=10, due=datetime(2027, 3, 1, 23, 59))
    student = Student("ann", submitted=datetime.fromisoformat(f"2027-03-{submitted}"))
    assert lateness.days_late(student, rule) == days


def test_a_time_that_cannot_be_judged_is_pointed_out():
    ann = [Student("ann", submitted=datetime.fromisoformat("2027-03-02T01:00:00-08:00"))]
    (note,) = lateness.doubts(ann, Late(percent_per_day=10))
    assert "no `due`" in note
    (note,) = lateness.doubts(ann, Late(percent_per_day=10, due=datetime(2027, 3, 1)))
    assert "read as UTC-08:00" in note
    assert not lateness.doubts(ann, Late(percent_per_day=10, due="2027-03-01T23:59:00Z"))


def march(day, time="20:59"):
    return f"2027-03-{day:02}T{time}:00.000000-08:00"


@pytest.mark.parametrize("due", [None, datetime(2027, 3, 1, 23, 59), "2027-03-01T23:59:00-05:00"])
@pytest.mark.parametrize(
    "created, own, days",
    [
        (march(1, "20:59"), [], 0),
        (march(1, "23:30"), [], 1),
        (march(4, "10:00"), [None], 3),
        (march(4, "10:00"), [march(5)], 0),
        (march(4, "10:00"), [march(3)], 1),
        (march(4, "10:00"), [None, march(5), march(2)], 0),
    ],
)
def test_gradescopes_deadline_and_extensions_count(due, created, own, days):
    users = [{"id": 1, "assignment": each and {"due_date": each}} for each in own]
    metadata = {"created_at": created, "assignment": {"due_date": march(1)}, "users": users}
    Path("metadata.json").write_text(json.dumps(metadata))
    student = Student("ann")
    metadata = read_metadata(Path("metadata.json"))
    student.submitted, student.due = metadata.created_at, metadata.due
    assert lateness.days_late(student, Late(percent_per_day=10, due=due)) == days


@pytest.mark.parametrize("text", ["", "{}", "[]", '{"created_at": "2027-03-01T10:00:00"}'])
def test_damaged_metadata_is_not_taken_for_on_time(text):
    Path("metadata.json").write_text(text)
    with pytest.raises(InputError, match="not Gradescope's"):
        read_metadata(Path("metadata.json"))
