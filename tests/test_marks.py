"""No row of an instructor's sheet goes without a word. Nothing is compiled."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.grading.marking.lateness import read_deadlines, read_late_days
from missrate.grading.returning import marks_file
from missrate.grading.returning.gradebook_file import read_gradebook
from missrate.grading.returning.people import NO_ROW, Author, Match, Person, aliases
from missrate.grading.returning.student_sheet import Directory, with_students
from missrate.grading.returning.teams_file import read_teams
from missrate.grading.setting.own_data import read_ids
from missrate.grading.setting.rubric import Item
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError
from missrate.model.grades import Grade, Grading, Mark

HEADER = "student,item,points,comment\n"
MEMBERS = tuple(
    Person(NO_ROW, name, id, aliases([name, id])) for name, id in (("cy", "3"), ("di", "4"))
)
CLASS = Directory(
    [Match(Author("ann")), Match(Author("bob")), Match(Author("Owls"), MEMBERS, True)]
)


def saved(text):
    Path("sheet.csv").write_bytes(text.encode())
    return Path("sheet.csv")


def marks(text):
    """The points by submission, and all notes."""
    rows, about_columns = marks_file.read_filled_rows(saved(text))
    rows, about_strangers = with_students(rows, CLASS)
    found, about_repeats = marks_file.marks_by_student(rows, [Item(name="style", points=5)])
    points = {student: [mark.points for mark in own] for student, own in found.items()}
    return points, " ".join([*about_columns, *about_strangers, *about_repeats])


@pytest.mark.parametrize(
    "students, due, words",
    [
        ("ann ann", {"ann": [-1, -1]}, "counts each time: ann (row 3)"),
        ("Owls Owls", {"Owls": [-1, -1]}, "counts each time"),
        ("cy di", {"Owls": [-1]}, "counts once for the team: Owls (row 3)"),
        ("cy 3", {"Owls": [-1, -1]}, "counts each time"),
        ("cy di cy di", {"Owls": [-1, -1]}, "counts once for the team"),
        ("cy Owls di", {"Owls": [-1, -1]}, "counts each time"),
    ],
)
def test_deductions_add_up_unless_they_are_written_out_for_each_member(students, due, words):
    points, notes = marks(HEADER + "".join(f"{who},deduction,1,Late\n" for who in students.split()))
    assert points == due and words in notes


def test_an_items_points_count_once_however_often_they_are_written():
    assert marks(f"{HEADER}ann,style,3,\nann,style,3,\n") == ({"ann": [3]}, "")


@pytest.mark.parametrize(
    "rows, words",
    [
        ('ann,style,4,"Good\nbob,style,3,ok\ncy,style,2,"fine"\n', "row 2: the quote that opens"),
        ('ann,style,4,"Good\nbob,style,3,ok\n', "row 2: the quote that opens"),
        ('ann,style,4,\n"bob,style,3,"ok"\n', "row 3: the quote that opens"),
        ('ann,style,4,\n"bob,style,3,ok', "row 3: the quote that opens"),
        ('ann,style,4,"Good\nbob,style,3,ok"\n', "row 2: a quote runs on .* 'bob'"),
        ('ann,style,4,"Good\nzoe,style,3,ok"\n', "row 2: a quote runs on .* 'zoe'"),
        ("ann,style,3,5\n", r"could be 3\.5 points"),
    ],
)
def test_marks_that_would_vanish_are_refused(rows, words):
    with pytest.raises(InputError, match=words):
        marks(HEADER + rows)


@pytest.mark.parametrize(
    "comment", ['"Good" work', 'a 5" disk', '"Say ""no""" ', '"Call\nf(M,N,A,B)\nbob, see me"']
)
def test_quotes_that_swallow_nothing_are_read(comment):
    assert marks(f"{HEADER}ann,style,4,{comment}\nbob,style,3,\n") == ({"ann": [4], "bob": [3]}, "")


@pytest.mark.parametrize(
    "header, row, read",
    [
        ("student,days,why", "ann,1", lambda path: read_late_days(path, CLASS)),
        ("student,due,why", "ann,2027-03-05", lambda path: read_deadlines(path, CLASS)),
        ("student,team,why", "ann,Owls", read_teams),
        ("login,name,why", "ann,Ann", lambda path: read_ids(path, "login")),
        ("Student,ID,Lab (1)", "Ann,1", lambda path: read_gradebook(path, None, ["Lab"])),
    ],
)
def test_every_sheet_refuses_an_open_quote(header, row, read):
    with pytest.raises(InputError, match="row 2: the quote that opens"):
        read(saved(f'{header}\n{row},"ill\n{row},\n{row},"away"\n'))


@given(
    st.lists(st.lists(st.text('a,;\t"\r\n ', max_size=5), min_size=2, max_size=2), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_all_that_a_csv_library_writes_is_read(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["x", "y"], *rows])
    sheet = read_sheet(saved(text.getvalue()), lambda rows: rows[0] == ["x", "y"], "")
    assert sheet.rows[1:] == rows


def test_rows_that_were_sorted_above_the_header_count_and_titles_do_not():
    text = f"Marks\nLab 1,marked by,Jo\nann,style,4,\n{HEADER}bob,style,3,\n"
    assert marks(text) == ({"ann": [4], "bob": [3]}, "")
    assert "anne (row 3)" in marks(text.replace("ann", "anne"))[1]


def test_columns_that_are_not_read_are_named():
    _, notes = marks("student,item,points,remark,\nann,style,4,Good, but slow\n")
    assert "not read: `remark`; one without a heading." in notes


def test_no_member_of_a_team_is_dropped_in_silence():
    text = "Teams\nOwls,ed,\nteam,student,partner\nOwls,cy,di\n,ann,\n"
    listed, (note,) = read_teams(saved(text))
    assert [member.name for member in listed] == ["cy", "di"] and note.endswith(": 2; 5.")
    with pytest.raises(InputError, match="row 2: a name runs over several lines"):
        read_teams(saved('student,team\nann,"Owls\nbob,Bats"\n'))


def filled(sheet, **grade):
    grades = [Grade(student="Ann", status="ok", **grade)]
    book = read_gradebook(saved(sheet), None, ["Lab"])
    content, notes = book.filled(Grading(max_score=10, items=["all"], grades=grades))
    return content.decode(), " ".join(notes)


CANVAS = "Student,ID,Lab (1)\nAnn,1,\n"
MOODLE = "Identifier,Full name,Grade,Maximum grade,Feedback comments\nParticipant 1,Ann,,10,Hi\n"


def test_canvas_may_deduct_for_lateness_again():
    assert "Canvas will deduct AGAIN" in filled(CANVAS, score=9, late_penalty=1)[1]
    assert filled(CANVAS, score=9)[1] == ""
    assert "Canvas" not in filled(MOODLE, score=9, late_penalty=1)[1]


def test_moodle_gets_the_order_of_uploads_the_option_to_tick_and_the_zeros():
    _, notes = filled(MOODLE, score=0, returned_as=["Ann_1_assignsubmission_file_/feedback.html"])
    assert "gradebook.csv first, and feedback.zip after it" in notes
    assert 'tick "Allow updating records' in notes and notes.endswith("is missing: Ann.")
    _, notes = filled(MOODLE, score=9)
    assert "feedback.zip" not in notes and "grade of 0" not in notes


def test_moodle_shows_a_comment_as_written_and_a_regrade_replaces_it():
    once, _ = filled(MOODLE, score=9, marks=[Mark(comment="Read A[i][at[j]]\nonce")])
    assert once.endswith(",From your instructor: [Read A[i][at[j]] <br>once] Hi\n")
    twice, _ = filled(once, score=9, marks=[Mark(comment="Use [0, n)")])
    assert twice.endswith(',"From your instructor: [Use (0, n)] Hi"\n')
