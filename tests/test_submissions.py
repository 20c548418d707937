"""Whose file is which, in downloads as messy as real ones. Nothing here is compiled."""

import io
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classroom import ASSIGNMENTS, make_class, zipped
from missrate.grading.assignment import load_assignment
from missrate.grading.collecting.pick import pick
from missrate.grading.collecting.roster import open_roster
from missrate.model.errors import TargetError

TRANSPOSE = load_assignment("transpose")
STARTER = (ASSIGNMENTS / "transpose/starter/transpose.c").read_text()


def picked(path):
    """By student: the text that would be graded, or the status."""
    found = {}
    with open_roster([Path(path)], ["transpose.c"]) as roster:
        for student in roster.students:
            try:
                found[student.name] = pick(student, TRANSPOSE)[0]["transpose.c"].decode()
            except TargetError as error:
                found[student.name] = error.status
    return found


def from_zip(members):
    Path("download.zip").write_bytes(zipped(members))
    return picked("download.zip")


def tarred(name, content=b"", **fields):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        for field, value in fields.items():
            setattr(entry, field, value)
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


CANVAS = {
    "adaann_101_9001_transpose.c": "a",
    "müllerjörg_LATE_102_9002_Transpose-1.C": "b",
    "lee_103_9003_hw_3_final.zip": zipped({"hw/transpose.c": "c", "__MACOSX/hw/._transpose.c": ""}),
    "lee_104_9004_transpose.c": "old",
    "lee_104_9005_transpose-2.c": "d",
    "poe_105_9006_report.pdf": "",
    "LATE_anon_Xy7_9007_transpose.c": "e",
    "roe_106_text.html": "",
    "__MACOSX/._adaann_101_9001_transpose.c": "",
    ".DS_Store": "",
}
CANVAS_GRADED = {
    "adaann": "a",
    "müllerjörg": "b",
    "lee (103)": "c",
    "lee (104)": "d",
    "anon_Xy7": "e",
    "poe": "missing",
    "roe": "missing",
}


@pytest.mark.parametrize("wrapping", ["", "submissions/", "a/b/"])
def test_canvas(wrapping):
    assert from_zip({wrapping + name: text for name, text in CANVAS.items()}) == CANVAS_GRADED


def authors(names, known_ids=()):
    Path("download.zip").write_bytes(zipped(dict.fromkeys(names, "x")))
    with open_roster([Path("download.zip")], ["transpose.c"], known_ids) as roster:
        return [
            (each.name, each.id, each.marked_late, [member.path for member in each.members])
            for each in roster.students
        ]


def test_canvas_names_may_hold_underscores():
    assert authors(
        [
            "de_witbo_LATE_102_9002_transpose.c",
            "de_witbo_LATE_102_9003_my_notes.txt",
            "la_cruz_ann_103_text.html",
            "team_1_104_9004_transpose.c",
            "team_2_LATE_105_9005_transpose.c",
            "zed_106_9006_20271234_transpose.c",
            "anon_Xy7_text.html",
        ]
    ) == [
        ("anon_Xy7", "Xy7", False, []),
        ("de_witbo", "102", True, ["transpose.c", "my_notes.txt"]),
        ("la_cruz_ann", "103", False, []),
        ("team_1", "104", False, ["transpose.c"]),
        ("team_2", "105", True, ["transpose.c"]),
        ("zed", "106", False, ["20271234_transpose.c"]),
    ]


@pytest.mark.parametrize(
    "name, known_ids, due",
    [
        ("team_1_104_9004_a.c", (), ("team_1", "104")),
        ("zed_106_9006_20271234_a.c", (), ("zed", "106")),
        ("zed_6_9006_20271234_a.c", {"6"}, ("zed", "6")),
        ("class_2027_104_9004_a.c", {"104"}, ("class_2027", "104")),
    ],
)
def test_a_third_number_belongs_to_the_name_or_to_the_file(name, known_ids, due):
    assert authors([name], known_ids)[0][:2] == due


def test_names_that_only_look_like_canvas_do_not_merge_students():
    assert len(authors(["ann_lee_2027_03_a.c", "bo_poe_2027_03_a.c"])) == 2
    assert from_zip({"transpose.c": "a", "my_run_32_32_misses.txt": ""}) == {"download": "a"}


def test_moodles_teams_and_its_default_group():
    assert authors(
        ["Team A_3_assignsubmission_file/a.c", "Default group_assignsubmission_file_a.c"]
    ) == [("Default group", "", False, ["a.c"]), ("Team A", "3", False, ["a.c"])]


def test_a_report_among_the_submissions_is_no_student():
    make_class("class", "transpose.c", {"ann": "a", "bob": "b", "reports/lab": ""})
    with open_roster([Path("class")], ["transpose.c"], out=Path("class/reports/lab")) as roster:
        assert [student.name for student in roster.students] == ["ann", "bob"]


def test_a_download_that_was_unpacked_first():
    zipfile.ZipFile(io.BytesIO(zipped(CANVAS))).extractall("submissions")
    assert picked("submissions") == CANVAS_GRADED


def test_moodle_in_folders_or_flat():
    assert from_zip(
        {
            "Ann O'Neil_31_assignsubmission_file_/transpose.c": "a",
            "Ann O'Neil_31_assignsubmission_onlinetext_/onlinetext.html": "",
            "Bo de_Wit_32_assignsubmission_file/src/TRANSPOSE.c": "b",
            "Cy Day_33_assignsubmission_file_transpose.c": "c",
            "Di Fox_34_assignsubmission_onlinetext/onlinetext.html": "",
        }
    ) == {"Ann O'Neil": "a", "Bo de_Wit": "b", "Cy Day": "c", "Di Fox": "missing"}


def test_blackboard_takes_the_last_attempt():
    assert from_zip(
        {
            "Lab_2_ann_attempt_2027-03-02-09-00-00_transpose.c": "new",
            "Lab_2_ann_attempt_2027-03-01-09-00-00_transpose.c": "old",
            "Lab_2_ann_attempt_2027-03-02-09-00-00.txt": "",
            "Lab_2_bob_attempt_2027-03-01-10-00-00.txt": "",
            "Lab_2_cy_d_attempt_2027-03-01-10-00-00_transpose.c": "c",
            "Lab_2_al_d_attempt_2027-03-01-10-00-00_transpose.c": "d",
        }
    ) == {"ann": "new", "bob": "missing", "cy_d": "c", "al_d": "d"}


def test_folders_with_their_mess():
    members = {
        "renamed/my_solution.c": "a",
        "renamed/harness.c": "",
        "two/v1/transpose.c": "1",
        "two/v2/transpose.c": "2",
        "copies/transpose.c": "b\n",
        "copies/backup/transpose (1).c": "b\r\n",
        "starter/starter/transpose.c": STARTER,
        "starter/transpose.c": "c",
        "git/.git/transpose.c": "x",
        "git/transpose.c": "d",
        "nested/a.zip": zipped({"b.tar.gz": tarred("./lab/transpose.c", b"e")}),
        "empty/": "",
        "loose.c": "f",
        "packed.zip": zipped({"lab\\transpose.c": "g"}),
    }
    assert from_zip(members) == {
        "renamed": "a",
        "two": "ambiguous",
        "copies": "b\n",
        "starter": "c",
        "git": "d",
        "nested": "e",
        "empty": "missing",
        "loose": "f",
        "packed": "g",
    }


def test_a_bad_archive_is_refused_for_its_student_alone():
    link = zipfile.ZipInfo("transpose.c")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    deep = zipped({"transpose.c": "x"})
    for _ in range(5):
        deep = zipped({"again.zip": deep})
    bad = {
        "escape/a.zip": zipped({"transpose.c": "x", "../../escaped.c": "x"}),
        "outer/../../escaped.c": "x",
        "absolute/a.tgz": tarred("/tmp/transpose.c", b"x"),
        "link/a.zip": zipped({link: "/etc/passwd"}),
        "tarlink/a.tgz": tarred("transpose.c", type=tarfile.SYMTYPE, linkname="/etc/passwd"),
        "bomb/a.zip": zipped({"transpose.c": "x", "zeros": bytes(130 << 20)}),
        "large/transpose.c": " " * (2 << 20),
        "deep/a.zip": deep,
        "damaged/a.zip": zipped({"transpose.c": "x" * 999})[:-30],
    }
    found = from_zip(bad | {"ann/transpose.c": "a"})
    assert found == {"ann": "a"} | {name.split("/")[0]: "refused" for name in bad}
    assert [path.name for path in Path().iterdir()] == ["download.zip"]


def test_a_link_in_a_folder_is_not_followed():
    make_class("class", "transpose.c", {"ann": "a"})
    Path("class/bob").mkdir()
    Path("class/bob/transpose.c").symlink_to("../ann/transpose.c")
    assert picked("class") == {"ann": "a", "bob": "refused"}


def test_a_class_of_one_keeps_its_students_name():
    assert from_zip({"ann/src/transpose.c": "a", "ann/docs/notes.txt": ""}) == {"ann": "a"}


@given(st.lists(st.text("ab_1./\\-", min_size=1, max_size=16), min_size=1, max_size=6, unique=True))
def test_odd_names_never_cost_another_student_anything(names):
    found = from_zip(dict.fromkeys(names, "x") | {"zed_77_9001_transpose.c": "z"})
    assert found["zed"] == "z"
