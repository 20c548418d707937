"""What a class's folder takes, and what it refuses."""

import csv
import zipfile
from pathlib import Path

import pytest

import missrate
from classroom import edit, make_class, zipped
from missrate.experiment.executor import Executor
from missrate.grading.assignment import load_assignment
from missrate.library.grading import grade
from missrate.library.register import GradeRequest
from support import write
from whole_folder import contents_of

LAB = """
    title = "Lab"
    files = ["a.c"]
    measure = false
    [late]
    percent_per_day = 10
    [[case]]
    name = "only"
    expected = "ok"
    [[rubric]]
    name = "right"
    points = 10
"""
RIGHT = 'int puts(const char *);\nint main(void) { puts("ok"); }\n'
WRONG = "int main(void) { return 0; }\n"
BOOK = """
    Student,ID,SIS Login ID,Section,Lab (5)
    Points Possible,,,,50
    Ann,1,alee,S,
    Bob,2,bpoe,S,
    Cy,3,cday,S,
"""


@pytest.fixture(autouse=True)
def lab(in_empty_folder):
    write("lab/assignment.toml", LAB)


def column(name, file="grades.csv"):
    return [row[name] for row in csv.DictReader(Path("out", file).read_text().splitlines())]


def test_part_of_a_class_is_updated_and_the_rest_is_kept():
    write("book.csv", BOOK)
    write("marks.csv", "student,item,points,comment\nalee,bonus,1,Tidy\n")
    download = {"ann_1_91_a.c": RIGHT, "bob_LATE_2_92_a.c": WRONG, "cy_3_93_a.c": WRONG}
    Path("all.zip").write_bytes(zipped(download))
    missrate.grade(
        "lab", "all.zip", gradebook="book.csv", scale=True, adjust="marks.csv", out="out"
    )
    assert column("score") == ["11", "0", "0"]
    anns_page = Path("out/feedback/ann.html").read_bytes()

    report = missrate.grade("lab", write("again.c", RIGHT), student="bpoe", out="out")
    # Bob is still a day late.
    assert (column("student"), column("score")) == (["ann", "bob", "cy"], ["11", "9", "0"])
    assert column("Lab (5)", "gradebook.csv")[1:] == ["55.00", "45.00", "0.00"]
    assert [change.student for change in report.result.grading.regrade.changes] == ["bob"]
    assert "Graded now: bob." in report.notes[0] and "ann; cy" in report.notes[0]
    assert "not compared" in " ".join(report.result.grading.grades[1].flags)
    pairs = [
        {pair.left.student, pair.right.student} for pair in report.result.grading.likeness.pairs
    ]
    assert pairs == [{"bob (earlier files)", "cy"}]
    assert "all.zip" in report.result.command and "again.c" in report.result.command
    with zipfile.ZipFile("out/feedback.zip") as returned:
        assert returned.read("ann_1_91_feedback.html").endswith(anns_page)
        assert b"Score: 9 / 10" in returned.read("bob_2_92_feedback.html")
    report.save("copy")
    assert contents_of("copy/feedback") == contents_of("out/feedback")

    edit("marks.csv", "bonus,1", "bonus,2")
    Path("some.zip").write_bytes(zipped({"cy_3_94_a.c": RIGHT, "di_4_95_a.c": RIGHT}))
    report = missrate.grade("lab", "some.zip", out="out")
    assert column("score") == ["11", "9", "10", "10"]
    assert column("Lab (5)", "gradebook.csv")[1:] == ["55.00", "45.00", "50.00"]
    assert any("changed marks of ann were NOT used" in note for note in report.notes)
    assert Path("out/feedback/ann.html").read_bytes() == anns_page


def test_whatever_would_delete_a_class_is_refused():
    make_class("class", "a.c", {"ann": RIGHT, "bob": WRONG})
    make_class("others", "a.c", {"cy": f"{RIGHT}// cy", "di": f"{RIGHT}// di"})
    write("next/assignment.toml", LAB.replace('"Lab"', '"Next"'))
    write("teams.csv", "student,team\nann,A\nbob,B\n")
    missrate.grade("lab", "class", out="out")
    missrate.load("out", out="loaded")
    before = contents_of("out")

    def refused(words, call, *given, **options):
        with pytest.raises(missrate.InputError, match=f"holds a class's grades.*{words}"):
            call(*given, out="out", **options)
        assert contents_of("out") == before

    refused("Nobody in them is called cy", missrate.grade, "lab", "others/cy")
    refused("Nobody in them is among", missrate.grade, "lab", "others")
    refused("This is Next", missrate.grade, "next", "class")
    refused("with teams", missrate.grade, "lab", "class/ann", teams="teams.csv")
    refused("no grading", missrate.run, "copy")
    refused("no grading", missrate.compare, "loaded", "loaded")
    refused("no pages of feedback", missrate.load, "loaded")
    refused("lacks bob", missrate.grade("lab", "class/ann").save)
    edit("lab/assignment.toml", "points = 10", "points = 12")
    refused("another version of the assignment", missrate.grade, "lab", "class/ann/a.c")
    edit("lab/assignment.toml", '"Lab"', '"Lab, corrected"')
    missrate.grade("lab", "class", out="out")
    assert column("score") == ["12", "0"]


def test_of_two_gradings_at_once_the_first_to_finish_stays():
    make_class("slow", "a.c", {"ann": RIGHT, "bob": RIGHT})
    make_class("quick", "a.c", {"cy": WRONG, "di": WRONG})

    def overtake(_):
        missrate.grade("lab", "quick", out="out")

    request = GradeRequest(load_assignment("lab"), (Path("slow"),), Path("out"))
    with pytest.raises(missrate.InputError, match="Another command wrote to out"):
        grade(request, Executor(1), before_saving=overtake)
    assert column("student") == ["cy", "di"]
    assert {name for name in contents_of("out") if ".html" in name} == {
        *("report.html", "feedback/cy.html", "feedback/di.html")
    }
