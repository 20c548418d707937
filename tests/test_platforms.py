"""A term's gradings, from a platform's download to what goes back to it."""

import json
import re
import shutil
from pathlib import Path

import pytest

from classroom import zipped
from missrate.analysis import regrade
from missrate.experiment.executor import Executor
from missrate.grading.assignment import load_assignment
from missrate.library.grading import GradeRequest, grade
from missrate.model.feedback import Feedback
from missrate.model.grades import Grade, Grading, ItemScore
from missrate.report.formats import platforms
from support import profile, result, write

LAB = """
    files = ["a.c"]
    [late]
    percent_per_day = 10
    [[case]]
    name = "only"
    expected = "ok"
    [[rubric]]
    name = "Part 1: correct"
    points = 10
"""
RIGHT = '#include <stdio.h>\nint main(void) { puts("ok"); }\n'
WRONG = RIGHT.replace("ok", "OK")
BOOK = "Student,ID,SIS Login ID,Section,lab (5)\nAnn,1,alee,S,\nBob,2,bpoe,S,\nZoe,9,zday,S,\n"


@pytest.fixture(autouse=True)
def lab(in_empty_folder):
    write("lab/assignment.toml", LAB)
    write("book.csv", BOOK)
    Path("canvas.zip").write_bytes(zipped({"ann_1_91_a.c": RIGHT, "bob_LATE_2_92_a.c": WRONG}))


def files_in(folder):
    return {str(p.relative_to(folder)) for p in Path(folder).rglob("[!.]*") if p.is_file()}


def test_a_moodle_teams_mark_reaches_each_member():
    members = {
        "Team A_3_assignsubmission_file/a.c": RIGHT,
        "Default group_assignsubmission_file/a.c": WRONG,
    }
    Path("moodle.zip").write_bytes(zipped(members))
    write(
        "sheet.csv",
        """
        Identifier,Full name,Status,Group,Grade,Maximum grade
        Participant 1,Ann,Submitted,Team A,,10
        Participant 2,Bob,Submitted,Team A,,10
        Participant 3,Cy,Submitted,Default group,,10
        """,
    )
    printed = profile("grade lab moodle.zip --gradebook sheet.csv --out out").stdout
    rows = Path("out/gradebook.csv").read_text().splitlines()[1:]
    assert [row.split(",")[4] for row in rows] == ["10.00", "10.00", "0.00"]
    assert re.search("Team A +Ann; Bob", printed) and 'column "Grade" was filled' in printed


def test_a_regrade_leaves_nothing_stale_and_compare_says_whose_score_changed():
    write("days.csv", "student,days\nalee,2\n9,0\n")
    printed = profile("grade lab canvas.zip --gradebook book.csv --late-days days.csv --out out")
    assert "9 (row 3)" in printed.stdout and 'column "lab (5)"' in printed.stdout
    assert "Ann,1,alee,S,8.00" in Path("out/gradebook.csv").read_text()
    shutil.copytree("out", "before")

    Path("canvas.zip").write_bytes(zipped({"annlee_1_91_a.c": RIGHT, "zoe_9_93_a.c": RIGHT}))
    profile("grade lab canvas.zip --out out")
    assert {name for name in files_in("out") if not name.startswith("figures")} == {
        *("grades.csv", "report.html", "result.csv", "result.json", "adjust.csv", "feedback.zip"),
        *("feedback/annlee.html", "feedback/zoe.html"),
    }

    printed = profile("compare before out").stdout
    assert re.search(r"annlee +8 +10 +\+2 +Late penalty: 2 to 0", printed)
    assert re.search(r"bob +0 +- +Only in the earlier", printed)
    assert re.search(r"zoe +- +10 +Only in the later", printed)

    assert "No score changed" in profile("compare out out").stdout


def test_a_gradebook_that_is_not_ours_stays_with_a_note():
    profile("grade lab canvas.zip --gradebook book.csv --out out")
    write("out/gradebook.csv", BOOK)
    assert "is not from this grading" in profile("grade lab canvas.zip --out out").stdout
    assert Path("out/gradebook.csv").read_text() == BOOK


def test_a_gradebook_from_a_result_without_its_digest_goes_too():
    profile("grade lab canvas.zip --gradebook book.csv --out out")
    stored = json.loads(Path("out/result.json").read_text())
    del stored["grading"]["gradebook"]
    Path("out/result.json").write_text(json.dumps(stored))
    profile("grade lab canvas.zip --out out")
    assert not Path("out/gradebook.csv").exists()


def test_a_refused_regrade_keeps_all_and_so_does_an_interrupted_one():
    profile("grade lab canvas.zip --gradebook book.csv --out out")
    before = files_in("out")
    write("days.csv", "student,days\nann,many\n")
    profile("grade lab canvas.zip --late-days days.csv --out out", status=2)
    assert files_in("out") == before

    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    Path("other.zip").write_bytes(zipped({"ann_1_93_a.c": WRONG, "zoe_9_93_a.c": RIGHT}))
    request = GradeRequest(load_assignment("lab"), (Path("other.zip"),), Path("out"))
    with pytest.raises(KeyboardInterrupt):
        grade(request, Executor(1, interrupt))
    assert files_in("out") == before and "10 / 10" in Path("out/feedback/ann.html").read_text()


def test_the_function_prints_nothing_and_writes_nothing_unasked(capfd):
    before = files_in(".")
    found = grade(GradeRequest(load_assignment("lab"), (Path("canvas.zip"),)), Executor(1))
    assert [(each.student, each.score) for each in found.grading.grades] == [
        ("ann", 10),
        ("bob", 0),
    ]
    assert capfd.readouterr() == ("", "") and files_in(".") == before


def test_grading_says_that_ones_own_assignment_was_used():
    Path("lab").rename("transpose")
    found = result("grade transpose canvas.zip")
    assert found["grading"]["max_score"] == 10 and "your own assignment" in found["notes"][0]


def test_gradescopes_deadline_needs_no_due():
    write("a.c", RIGHT)
    metadata = {
        "created_at": "2027-03-04T10:00:00.000000-08:00",
        "assignment": {"due_date": "2027-03-01T20:59:00.000000-08:00"},
        "users": [{"assignment": {"due_date": "2027-03-03T20:59:00.000000-08:00"}}],
    }
    write("metadata.json", json.dumps(metadata))
    shown = json.loads(profile("grade lab a.c --format gradescope --metadata metadata.json").stdout)
    assert shown["score"] == 9 and "1 day late" in shown["output"]
    assert "no `due`" in result("grade lab a.c --submitted 2027-03-04")["notes"][-1]


def item(name, points, **more):
    return ItemScore(name=name, points=points, max_points=10, why="", **more)


def feedback(*items, flags=()):
    score = sum(each.points for each in items)
    graded = Grade(student="ann", status="ok", score=score, items=items, flags=flags)
    return Feedback("Lab", 10, graded, {})


def test_a_flagged_student_sees_on_gradescope_what_everyone_sees():
    plain, flagged = (
        json.loads(platforms.gradescope(feedback(item("all", 10), flags=flags)))
        for flags in ([], ["Implausibly cheap."])
    )
    assert flagged.pop("extra_data") == {"flags": ["Implausibly cheap."]}
    del plain["extra_data"]
    assert flagged == plain and flagged["stdout_visibility"] == "hidden"


def as_autolab_reads(text):
    return json.loads(re.sub(r"([a-zA-Z0-9]+):", r'"\1":', text.rstrip().splitlines()[-1]))


@pytest.mark.parametrize("name", ["Part 1: 32x32", "a:b:", 'say "x": y\\:', "größe:\n2", "n\0:"])
def test_an_items_name_survives_autolabs_rewriting(name):
    printed = platforms.autolab(feedback(item(name, 7)), [name])
    assert as_autolab_reads(printed)["scores"] == {name: 7}


def test_autolabs_scoreboard_keeps_its_columns():
    failed = item("small", 0, metric="misses", cases=["a"])
    passed = item("large", 7, metric="misses", cases=["b"], value=340)
    printed = platforms.autolab(feedback(item("right", 1), failed, passed), [])
    assert as_autolab_reads(printed)["scoreboard"] == [8, "-", 340]


def test_a_change_of_score_is_traced_to_the_counts_or_to_the_rubric():
    def grading(**students):
        grades = [
            Grade(
                student=name,
                status="ok",
                score=points,
                items=[item("cost", points, metric="misses", value=misses)],
            )
            for name, (points, misses) in students.items()
        ]
        return Grading(max_score=10, items=["cost"], grades=grades)

    found = regrade.compare(
        grading(ann=(4, 500), bob=(4, 500), cy=(9, 100)),
        grading(ann=(5, 500), bob=(7, 300), cy=(9, 100)),
    )
    assert {change.student: change.reasons for change in found.changes} == {
        "ann": ["cost: 4 to 5 points for the same counts."],
        "bob": ["cost: 4 to 7 points, as misses went from 500 to 300."],
    }
