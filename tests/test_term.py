"""A term's chores: marks by hand, teams, deadlines, regrades and handing feedback back."""

import csv
import json
import re
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from classroom import make_class, zipped
from missrate.grading.marking import moodle_lateness
from missrate.grading.marking.moments import MomentError, read_moment
from missrate.grading.marking.moodle_lateness import Timing, UnknownError
from support import profile, refused, write

LAB = """
    title = "Lab"
    files = ["a.c"]
    measure = false
    [late]
    percent_per_day = 10
    due = 2027-03-01T23:59:00-05:00
    [[case]]
    name = "one"
    args = "1"
    expected = "1"
    [[case]]
    name = "two"
    args = "2"
    expected = "2"
    [[rubric]]
    name = "first"
    points = 4
    requires = ["one"]
    [[rubric]]
    name = "second"
    points = 2
    requires = ["two"]
    needs = "first"
"""
STYLE = '    [[rubric]]\n    name = "style"\n    points = 4\n    manual = true\n'
RIGHT = "#include <stdio.h>\nint main(int n, char **words) { puts(words[1]); }\n"
HALF = RIGHT.replace("words[1]", '"2"')
HEADER = "student,item,points,comment\n"
BOOK = """
    Student,ID,SIS Login ID,Section,Lab (5)
    Points Possible,,,,50
    Ann,1,alee,S,
    Bob,2,bpoe,S,
    Cy,3,cday,S,
    Di,4,dfox,S,
"""
WORKSHEET = """
    Identifier,Full name,Status,Group,Grade,Maximum grade,Last modified (submission),Feedback comments
    Participant 1,Ann Lee,Submitted,Team A,,6,"Monday, 1 March 2027, 9:00 AM",
    Participant 2,Bo Poe,Submitted,Team A,,6,"Monday, 1 March 2027, 9:00 AM",
    Participant 3,Cy Day,Submitted - 1 day 1 hour late,Team B,,6,"Wednesday, 3 March 2027, 12:59 AM",
"""


@pytest.fixture(autouse=True)
def lab(in_empty_folder):
    write("lab/assignment.toml", LAB)
    write("book.csv", BOOK)


def download(members):
    Path("in.zip").write_bytes(zipped(members))


def table(path="out/grades.csv"):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def column(name, path="out/grades.csv"):
    return [row[name] for row in table(path)]


def returned():
    with zipfile.ZipFile("out/feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_marks_by_hand_reach_everything_and_survive_regrades():
    write("lab/assignment.toml", LAB + STYLE)
    files = {"ann_1_91_a.c": RIGHT, "bob_LATE_2_92_a.c": HALF, "cy_3_93_a.c": RIGHT}
    download(files)
    line = "grade lab in.zip --gradebook book.csv --scale --out out"
    assert "left as they were: 3 students" in profile(line).stdout
    assert column("score") == column("style") == ["", "", ""]
    assert column("not_yet_marked") == ["style"] * 3
    assert set(column("Lab (5)", "out/gradebook.csv")[1:]) == {""}
    assert "6 / 6 so far" in Path("out/feedback/ann.html").read_text()
    stored = json.loads(Path("out/result.json").read_text())["grading"]["grades"][0]
    assert stored["items"][2]["points"] is None
    assert Path("out/adjust.csv").read_text() == f"{HEADER}ann,style,,\nbob,style,,\ncy,style,,\n"

    marks = (
        f"{HEADER}ann,style,3,Tidy <b>\nalee,deduction,0.5,\nbob,style,4,\nbob,first,4,A typo\n"
        "bob,bonus,1,\ncy,style,,\ndfox,total,7,By mail\n"
    )
    write("out/adjust.csv", marks)
    assert "NOT used" in profile(line).stdout
    profile(f"{line} --adjust out/adjust.csv")
    # Bob's first item now earns, which frees the second: 10, less 10%, and then the bonus.
    scores = ["8.5", "10", "", "7"]
    assert column("score") == scores
    assert column("Lab (5)", "out/gradebook.csv")[1:] == ["42.50", "50.00", "", "35.00"]
    pages = returned()
    assert [*pages] == [f"{each}_feedback.html" for each in ("ann_1_91", "bob_2_92", "cy_3_93")]
    assert ["Tidy &lt;b&gt;" in page for page in pages.values()] == [True, False, False]
    assert "took away 0.5 points" in pages["ann_1_91_feedback.html"]

    download(files | {"ann_1_95_report.txt": "new"})
    printed = profile(line).stdout
    assert column("score") == scores and "No score changed" in printed
    assert re.search("ann +The files have changed since this was marked: style", printed)
    assert Path("out/adjust.csv").read_text() == marks

    write("out/adjust.csv", marks.replace("style,3,", "style,2,"))
    printed = profile(line).stdout
    assert re.search(r"ann +8.5 +7.5 +-1 +style: 3 to 2 points, set by hand", printed)
    Path("out/adjust.csv").unlink()
    assert "is gone" in refused(line)


@pytest.mark.parametrize(
    "rows, words",
    [
        ("ann,first,5,", "takes 0 to 4 points"),
        ("ann,total,-1,", "`deduction`"),
        ("ann,frist,1,", "Name one of: first, second"),
        ("ann,,1,", "no item"),
        ("ann,first,3/4,", "not a number"),
        ("ann,first,1,\nAnn,First,2,", "Keep one"),
        ("ann,total,1,\nann,bonus,2,", "is final"),
    ],
)
def test_doubtful_marks_are_refused(rows, words):
    make_class("class", "a.c", {"ann": RIGHT, "bob": RIGHT})
    write("marks.csv", HEADER + rows)
    assert words in refused("grade lab class --adjust marks.csv")


def test_marks_reach_gradescope_and_autolab():
    write("lab/assignment.toml", LAB + STYLE)
    write("a.c", RIGHT)
    write("marks.csv", f"{HEADER}ann,bonus,1,Early\nbob,style,1,Secret")
    line = "grade lab a.c --student ann --adjust marks.csv --format"
    done = profile(f"{line} gradescope")
    shown = json.loads(done.stdout)
    assert shown["score"] == 7 and "score" not in shown["tests"][2] and "Early" in shown["output"]
    assert "bob" not in done.stdout + done.stderr
    last = profile(f"{line} autolab").stdout.splitlines()[-1]
    assert json.loads(last)["scores"] == {"first": 5, "second": 2}


def test_an_edited_grades_csv_stops_every_command_but_a_resaved_one_does_not():
    make_class("class", "a.c", {"ann": RIGHT, "bob": HALF})
    profile("grade lab class --out out")
    profile("report out --out copy")
    ours = Path("out/grades.csv").read_text()
    edited = ours.replace("wrong-answer,0", "wrong-answer,3")
    write("out/grades.csv", edited)
    for line in ("grade lab class", "report out", "report copy", "compare copy copy"):
        assert "row of 'bob'" in refused(f"{line} --out out")
    assert Path("out/grades.csv").read_text() == edited
    header, *rows = csv.reader(ours.splitlines())
    write("out/grades.csv", "\ufeff" + "\n".join(";".join(row) for row in [header, *rows[::-1]]))
    profile("report out --out out")


def test_a_canvas_team_is_graded_once_and_all_get_the_mark():
    write(
        "groups.csv",
        """
        name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
        Ann,1,4,alee,S,Team_1,7,
        Bob,2,3,bpoe,S,Team_1,7,
        Cy,3,2,cday,S,Pair,8,
        Di,4,1,dfox,S,Pair,8,
        """,
    )
    download({"team_1_1_91_a.c": RIGHT, "cy_LATE_3_93_a.c": HALF, "di_4_94_a.c": HALF})
    printed = profile("grade lab in.zip --gradebook book.csv --teams groups.csv --out out").stdout
    assert column("Lab (5)", "out/gradebook.csv")[1:] == ["6.00", "6.00", "0.00", "0.00"]
    assert column("student") == ["Cy", "Di", "Ann", "Bob"]
    assert "2 submissions" in printed and "Flags" not in printed
    assert {*returned()} == {f"{n}_feedback.html" for n in ("team1_1_91", "cy_3_93", "di_4_94")}


def test_members_with_different_files_are_left_to_the_instructor():
    make_class("class", "a.c", {"ann": RIGHT, "bob": HALF, "cy": RIGHT})
    write("teams.csv", "team,student 1,student 2\nA,ann,bob\nB,cy,di\n")
    profile("grade lab class --teams teams.csv --out out")
    assert column("status") == ["ambiguous", "ambiguous", "ok", "ok"]
    write("teams.csv", "student,team\nann,A\nann,B\n")
    assert "in both A and B" in refused("grade lab class --teams teams.csv")


@pytest.mark.parametrize("spelling", ["E\u0301quipe 1", "ÉQUIPE  1", "Équipe\u00a0\uff11"])
def test_a_teams_name_typed_another_way_is_the_same_team(spelling):
    make_class("class", "a.c", {"ann": RIGHT})
    write("teams.csv", f"student,team\nann,Équipe 1\nbob,{spelling}\n")
    profile("grade lab class --teams teams.csv --out out")
    assert (column("student"), column("team")) == (["ann", "bob"], ["Équipe 1"] * 2)


def test_moodles_teams_lateness_and_feedback():
    write("sheet.csv", WORKSHEET)
    download({f"{team}_assignsubmission_file/a.c": RIGHT for team in ("Team A_3", "Team B_1")})
    assert "may be a group's" in profile("grade lab in.zip --out out").stdout
    assert not Path("out/feedback.zip").exists()
    profile("grade lab in.zip --gradebook sheet.csv --out out")
    assert column("Grade", "out/gradebook.csv") == ["6.00", "6.00", "4.80"]
    has_cy = {name.split("_")[1]: "Cy Day" in page for name, page in returned().items()}
    assert has_cy == {"1": False, "2": False, "3": True}

    names = ("Team A-Ann Lee_1", "Team A-Bo Poe_2", "Team B-Cy Day_3")
    download({f"{name}_assignsubmission_file_/a.c": RIGHT for name in names[:2]})
    assert "1 submission" in profile("grade lab in.zip --out other").stdout
    download({f"{name}_assignsubmission_file_/a.c": RIGHT for name in names})
    write("due.csv", "student,due\nCy Day,2027-03-02\n")
    printed = profile("grade lab in.zip --gradebook sheet.csv --deadlines due.csv --out out").stdout
    assert re.search(r"Cy Day +4.8 +5.4 +\+0.6 +Late penalty: 1.2 to 0.6", printed)
    assert "2 submissions" in printed


def test_a_class_whose_logins_are_unknown_is_refused_before_grading():
    own = LAB.replace('args = "1"\n    expected = "1"', 'args = "{1..999}"\n    per_student = true')
    write("lab/assignment.toml", own)
    write("lab/reference/a.c", RIGHT)
    download({"ann_1_91_a.c": RIGHT})
    assert "not known for: ann" in refused("grade lab in.zip --out out")
    assert not Path("out").exists()
    profile("grade lab in.zip --gradebook book.csv --out out")
    assert "drawn from the id alee" in Path("out/feedback/ann.html").read_text()


@pytest.mark.parametrize(
    "text",
    [
        *("2027-03-25T13:05", "25.3.2027 13:05", "3/25/2027 1:05 PM", "25/03/2027 13:05:00"),
        *("Thursday, 25 March 2027, 1:05\u202fPM", "Thursday, March 25, 2027, 1:05 PM"),
        *("Donnerstag, 25. März 2027, 13:05", "jueves, 25 de marzo de 2027, 13:05"),
    ],
)
def test_a_time_is_read_however_it_is_written(text):
    assert read_moment(text) == datetime(2027, 3, 25, 13, 5)


@pytest.mark.parametrize(
    "text", ["3/5/2027", "5 maaliskuu 2027", "2027-02-30", "46451", "5 Mar 27"]
)
def test_a_doubtful_time_is_not_guessed(text):
    with pytest.raises(MomentError):
        read_moment(text)


def test_a_translated_worksheet_counts_only_if_its_clock_fits():
    late = Timing("Freitag, 5. März 2027, 00:59", "3 Tage 1 Stunde zu spät")
    due = read_moment("2027-03-01T23:59-05:00")
    assert moodle_lateness.days_late(late, None, due, True) == 4
    with pytest.raises(UnknownError, match="is not that"):
        moodle_lateness.days_late(late, None, read_moment("2027-03-01T17:59Z"), True)
    with pytest.raises(UnknownError, match="no time zone"):
        moodle_lateness.days_late(Timing(late.written), None, due, False)
