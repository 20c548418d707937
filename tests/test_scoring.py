"""Rubrics, lateness and gradebooks, on counts made up by hand."""

from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.analysis import metric
from missrate.grading import lateness
from missrate.grading.assignment_file import AssignmentFile, Late
from missrate.grading.gradebook import read_gradebook
from missrate.grading.roster import Student
from missrate.grading.scoring import score_items
from missrate.grading.task import Evaluation, Outcome
from missrate.model.errors import InputError
from missrate.model.grades import Failure, Grade, Grading, ItemScore
from missrate.model.result import Measurement


def counts(misses):
    return {"Dr": 1000, "Dw": 1000, "D1mr": misses - 1, "D1mw": 1}


def points(item, misses, reference=(100, 100), failing=()):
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
    return score_items(spec, Evaluation(outcomes=outcomes), ours)[0].points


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


def grade(student, score, id="", platform="", status="ok"):
    items = [ItemScore(name="all", points=score or 0, max_points=26, why="")]
    return Grade(student=student, id=id, platform=platform, status=status, score=score, items=items)


def filled(content, grades, column=None):
    Path("book.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    book = read_gradebook(Path("book.csv"), column, ["transpose"])
    return book.filled(Grading(max_score=26, items=["all"], grades=grades))


CANVAS = """Student|ID|SIS Login ID|Section|Quiz (7)|Lab: transpose (8)|Current Score
    Points Possible||||10|26.00|(read only)
Ann Lee|101|alee|S1|9||90
Ann Lee|102|al2|S1|8|3|80
Jörg Poe|103|jpoe@example.org|S1|||
"""


@pytest.mark.parametrize(
    "separator, line_end, start, encoding",
    [
        (",", "\n", "", "utf-8"),
        (";", "\r\n", "\ufeff", "utf-8"),
        ("\t", "\n", "Spring\n\n", "cp1252"),
    ],
)
def test_canvas_by_id_with_all_else_unchanged(separator, line_end, start, encoding):
    def saved(text):
        return (start + text).replace("|", separator).replace("\n", line_end).encode(encoding)

    grades = [
        grade("leeann", 6.9, "101", "Canvas"),
        grade("leeann2", None, "102", "Canvas", "ambiguous"),
        grade("stranger", 1, "999", "Canvas"),
    ]
    content, notes = filled(saved(CANVAS), grades)
    assert content == saved(CANVAS.replace("9||90", "9|6.90|90"))
    assert [
        word in note for word, note in zip(("stranger", "Poe", "leeann2"), notes, strict=True)
    ] == [True] * 3


def test_folders_match_by_login_or_name_but_never_by_a_guess():
    content, notes = filled(CANVAS.replace("|", ","), [grade("Ann Lee", 1), grade("JPoe", 2)], "7")
    assert content.decode().splitlines()[2:] == [
        "Ann Lee,101,alee,S1,9,,90",
        "Ann Lee,102,al2,S1,8,3,80",
        "Jörg Poe,103,jpoe@example.org,S1,2.00,,",
    ]
    assert "Ann Lee" in notes[0] and "out of 10" in notes[-1]


def test_an_unclear_column_is_asked_for():
    with pytest.raises(InputError, match=r"--column.*Quiz \(7\); Lab \(8\)"):
        filled(CANVAS.replace("|", ",").replace("Lab: transpose", "Lab"), [])


def test_a_translated_moodle_worksheet():
    sheet = (
        "ID;Vollständiger Name;Status;Bewertung;Bestwertung;Zuletzt geändert;Feedback als Kommentar\n"
        "Teilnehmer/in31;Ann Lee;abgegeben;;26,00;-;\n"
        "Teilnehmer/in32;=1+1;abgegeben;;26,00;-;\n"
    )
    content, _ = filled(sheet, [grade("A. Lee", 6.9, "31", "Moodle")])
    assert content.decode().splitlines()[1:] == [
        "Teilnehmer/in31;Ann Lee;abgegeben;6,90;26,00;-;all: 6.9 of 26.",
        "Teilnehmer/in32;'=1+1;abgegeben;;26,00;-;",
    ]


def test_canvas_ids_that_were_saved_as_decimals():
    text = CANVAS.replace("|101|", "|101.0|").replace("|", ",")
    Path("book.csv").write_text(text)
    people = read_gradebook(Path("book.csv"), None, ["transpose"]).people
    assert [person.id for person in people] == ["101", "102", "103"]
