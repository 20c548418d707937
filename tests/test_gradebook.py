"""Whose row gets which mark, and who is meant in an instructor's sheet. Nothing is compiled."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from missrate.grading.marking.lateness import read_late_days
from missrate.grading.returning.gradebook_file import read_gradebook
from missrate.grading.returning.people import Author, Match
from missrate.grading.returning.student_sheet import Directory
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError
from missrate.model.grades import Grade, Grading, ItemScore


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
    for word, note in zip(("stranger", "Poe", "leeann2"), notes, strict=True):
        assert word in note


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
        "Teilnehmer/in32;=1+1;abgegeben;;26,00;-;",
    ]


def test_canvas_ids_that_were_saved_as_decimals():
    text = CANVAS.replace("|101|", "|101.0|").replace("|", ",")
    Path("book.csv").write_text(text)
    people = read_gradebook(Path("book.csv"), None, ["transpose"]).people
    assert [person.id for person in people] == ["101", "102", "103"]


def canvas_column(headings, marks, column=None, titles=("Matrix transposition", "lab1")):
    Path("book.csv").write_text(f"Student,ID,Section,{headings}\nAnn,1,S,{marks}\n")
    return read_gradebook(Path("book.csv"), column, titles).column


@pytest.mark.parametrize(
    "heading", ["Midterm exam", "Matrix transposition quiz", "Quiz: Matrix transposition", "Lab 10"]
)
def test_marks_under_another_title_are_replaced_only_when_asked(heading):
    heading += " (55)"
    for mark in ("24.00", "0", "EX"):
        with pytest.raises(InputError, match=r"holds marks.*--column 55"):
            canvas_column(heading, mark)
    assert canvas_column(heading, "24.00", "55") == canvas_column(heading, "") == heading


def test_a_column_is_found_by_its_title_in_whole_words():
    assert canvas_column("Quiz (1),Lab 4 - Matrix Transposition (2)", "1,2").endswith("(2)")
    assert canvas_column("Lab 10 (1),Lab 1: caches (2)", ",").endswith("(2)")
    with pytest.raises(InputError, match="name the column"):
        canvas_column("Syllabus (1),Exam (2)", ",", titles=["lab"])


def test_a_replaced_mark_is_named_and_an_excuse_stays():
    book = "Student,ID,Section,transpose (5)\nAnn,1,S,20\nBob,2,S,EX\nCy,3,S,7.0\n"
    grades = [grade(name, 7, str(id), "Canvas") for id, name in enumerate(("ann", "bob", "cy"), 1)]
    content, notes = filled(book, grades)
    assert content.decode().split()[-3:] == ["Ann,1,S,7.00", "Bob,2,S,EX", "Cy,3,S,7.00"]
    assert notes[0].endswith(": bob (excused).") and notes[1].endswith(": Ann (20, now 7.00).")


def test_a_canvas_team_is_pointed_out():
    book = 'Student,ID,Section,transpose (5)\n"Lee, Ann",1,S,\n"Poe, Bo",2,S,\n'
    _, notes = filled(book, [grade("team1", 7, "1", "Canvas"), grade("poebo", 7, "2", "Canvas")])
    assert len(notes) == 1 and notes[0].endswith("only that member has the mark: team1 (Lee, Ann).")


ENGLISH = "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade"
GERMAN = "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung"
NAMES = ["Ann Lee", "Bo Poe", "Cy Day", "Di Fox"]


def worksheet(teams, header=ENGLISH):
    rows = [
        f"Participant {id},{name},s{id}@example.org,Submitted,{team},,26.00"
        for id, (name, team) in enumerate(zip(NAMES, teams, strict=True), 1)
    ]
    return "\n".join([header, *rows, ""])


def moodle_marks(sheet, *handed_in):
    content, _ = filled(sheet, [grade(name, score, id, "Moodle") for name, id, score in handed_in])
    return [row[-2] for row in csv.reader(content.decode().splitlines()[1:])]


@pytest.mark.parametrize("header", [ENGLISH, GERMAN])
@pytest.mark.parametrize(
    "in_sheet, in_zip",
    [
        (("Team A", "Team B"), ("Team A", "Team B")),
        (("R&D: it's_us", "a/b"), ("Ramp;D its us", "ab")),
        (("C++", "C#"), ("C++", "C#")),
        (("1", "2"), ("1", "2")),
        (("Cy Day", "Группа"), ("Cy Day", "Группа")),
    ],
)
def test_each_member_gets_the_teams_mark_whatever_the_groups_id(header, in_sheet, in_zip):
    one, other = in_sheet
    sheet = worksheet([one, one, other, other], header)
    marks = moodle_marks(sheet, (in_zip[0], "3", 10), (in_zip[1], "1", 20))
    assert marks == ["10.00", "10.00", "20.00", "20.00"]


def test_those_in_no_group_share_the_default_groups_mark():
    sheet = worksheet(["Team A", "Default group", "Team B", "Default group"])
    marks = moodle_marks(sheet, ("Team A", "3", 10), ("Default group", "", 20))
    assert marks == ["10.00", "20.00", "", "20.00"]


def test_older_moodles_give_each_member_a_copy():
    sheet = worksheet(["Team A", "Team A", "Team B", "Team B"])
    marks = moodle_marks(sheet, ("Team A-Ann Lee", "1", 10), ("Team B-Cy Day", "3", 20))
    assert marks == ["10.00", "", "20.00", ""]


def test_a_doubtful_id_gives_nobody_a_mark():
    teams, nobody = worksheet(["Team A", "Team A", "Team B", "Team B"]), [""] * 4
    assert moodle_marks(teams, ("Team Day", "3", 10)) == nobody
    assert moodle_marks(teams, ("Team A (3)", "3", 10), ("Team A (4)", "4", 20)) == nobody
    for name in ("Team A", "G1", "Группа 1", "Ann Lee"):
        assert moodle_marks(worksheet(nobody), (name, "3", 10)) == nobody


def test_blind_marking_goes_by_id():
    sheet = "Identifier,Status,Grade,Maximum grade\nParticipant 1,Submitted,,26\nParticipant 2,Submitted,,26\n"
    assert moodle_marks(sheet, ("Participant", "2", 10)) == ["", "10.00"]


def test_the_instructors_comments_stay_and_ours_are_replaced():
    head = '"Identifier",Full name,Grade,Maximum grade,Feedback comments\r\n'
    others = '"Participant 2","Bo",,26,- see me\r\nParticipant 3,@Cy,,26,"a\rb\n""c"""'
    first = grade("Ann", 0, "1", "Moodle")
    first.reason = "a[1] < 2"
    once, _ = filled(f'{head}"Participant 1",Ann,,26,- see me\r\n{others}', [first])
    ours = "all: 0 of 26. Reason: [a[1] &lt; 2]"
    assert once.decode() == f'{head}"Participant 1",Ann,0.00,26,{ours} - see me\r\n{others}'
    twice, _ = filled(once, [grade("Ann", 7, "1", "Moodle")])
    assert twice.decode() == f'{head}"Participant 1",Ann,7.00,26,all: 7 of 26. - see me\r\n{others}'


@given(
    st.lists(st.lists(st.text('a,;"\r\n= ', max_size=4), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;"),
    st.integers(0, 2),
)
def test_filling_one_cell_changes_no_other(rows, separator, column):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["x", "y", "z"], *rows])
    Path("sheet.csv").write_bytes(text.getvalue().encode())
    sheet = read_sheet(Path("sheet.csv"), lambda rows: rows[0] == ["x", "y", "z"], "")
    assert sheet.with_cells({}) == text.getvalue().encode()
    changed = sheet.with_cells({(1, column): 'new; "text", here'}).decode()
    rows[0][column] = 'new; "text", here'
    assert list(csv.reader(io.StringIO(changed, newline=""), delimiter=separator))[1:] == rows


def late_days(rows, authors, book=None):
    Path("days.csv").write_text(f"student,days\n{rows}\n")
    directory = Directory([*map(Match, authors)])
    if book:
        Path("book.csv").write_text(book)
        gradebook = read_gradebook(Path("book.csv"), None, ["transpose"])
        directory = Directory(gradebook.matches(authors), gradebook.people)
    return read_late_days(Path("days.csv"), directory)


LEE = [Author("leeann", "101", "Canvas")]
BOOK = CANVAS.replace("|", ",")


@pytest.mark.parametrize("who", ["leeann", "101", "101.0", "ALee", "alee@example.org"])
def test_late_days_go_by_name_id_or_login(who):
    assert late_days(f"{who},2", LEE, BOOK) == ({"leeann": 2}, [])


def test_late_days_of_someone_who_has_not_handed_in_are_a_note():
    days, (note,) = late_days('"Lee, Ann",1\n103,0\nalee,3', LEE)
    assert days == {"leeann": 1} and "103 (row 3); alee (row 4)" in note and "--gradebook" in note
    days, (note,) = late_days("al2,1", LEE, BOOK)
    assert not days and "al2 (row 2)" in note


@pytest.mark.parametrize(
    "rows, words",
    [
        ("Ann Lee,1", "could be leeann or the id 102"),
        ("101,1\nalee,2", "listed twice"),
        ("101,1.5", "not a whole number"),
        ("101,1,5", "more cells than the header"),
        (",1", "names no student"),
        ('"101,1\n103,2', "never closed"),
    ],
)
def test_doubtful_late_days_are_refused(rows, words):
    with pytest.raises(InputError, match=words):
        late_days(rows, LEE, BOOK)


def test_a_members_late_days_are_the_teams_and_an_id_is_a_participants():
    teams = [Author("Team A", "3", "Moodle"), Author("Team B", "4", "Moodle")]
    sheet = worksheet(["Team A", "Team A", "Team B", "Team B"])
    assert late_days("3,1\ns2,2", teams, sheet) == ({"Team B": 1, "Team A": 2}, [])
