"""One submission or a class, and the work or a stale copy of it. Nothing here is compiled."""

from pathlib import Path

import pytest

from classroom import zipped
from missrate.grading.assignment import load_assignment
from missrate.grading.collecting.pick import pick
from missrate.grading.collecting.roster import open_roster
from missrate.model.errors import TargetError
from support import write

WITH_MAKE = 'files = ["Makefile"]\noptional_files = ["**/*.c"]\nmake = "sim"'
NAMED, ANY, ANYWHERE = 'files = ["main.c"]', 'files = ["*.c"]', 'files = ["**/*.c"]'
REST = '\n[[case]]\nname = "a"\nexpected = "1"\n[[rubric]]\nname = "a"\npoints = 1\n'
NEW, OLD = {"Makefile": "m", "main.c": "new"}, {"Makefile": "m", "main.c": "old"}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def handed_in(files):
    for name, content in files.items():
        path = write(f"mine/{name}", "")
        path.write_bytes(zipped(content) if isinstance(content, dict) else content.encode())
    return [Path("mine")]


def picked(keys, files):
    write("lab/assignment.toml", keys + REST)
    write("lab/starter/main.c", "starter")
    write("lab/starter/Makefile", "m")
    lab = load_assignment("lab")
    with open_roster(handed_in(files), lab.task.wanted, student="kim") as roster:
        chosen, remarks = pick(roster.students[0], lab)
    return {name: content.decode() for name, content in chosen.items()}, remarks


@pytest.mark.parametrize(
    "keys, files",
    [
        (WITH_MAKE, NEW | {"Backup.zip": OLD}),
        (WITH_MAKE, OLD | {"z.zip": NEW}),
        (WITH_MAKE, NEW | inside("old", OLD)),
        (WITH_MAKE, NEW | {"Backup.zip": {"main.c": "old"}}),
        (WITH_MAKE, {"main.c": "new", "Backup.zip": OLD}),
        (WITH_MAKE, {"main.c": "new"} | inside("given", NEW | {"main.c": "starter"})),
        (ANY, {"main.c": "new", "Backup.zip": {"lab/main.c": "old"}}),
        (ANYWHERE, {"main.c": "new", "Backup.zip": {"main.c": "old"}}),
        (NAMED, {"main.c": "m", "a.h": "new", "Backup.zip": {"main.c": "m", "a.h": "old"}}),
        (NAMED, {"main.c": "m", "a.h": "old", "a (1).h": "new"}),
    ],
)
def test_two_versions_of_the_work_are_ambiguous(keys, files):
    with pytest.raises(TargetError, match="Several different files") as caught:
        picked(keys, files)
    assert caught.value.status == "ambiguous"


@pytest.mark.parametrize(
    "files",
    [
        NEW | {"Backup.zip": NEW},
        NEW | {"handout.zip": NEW | {"main.c": "starter"}},
        inside("a", NEW) | inside("b", NEW),
        NEW | {"Backup.zip": {"Makefile": "m"}},
    ],
)
def test_a_true_copy_or_the_starter_changes_nothing(files):
    assert picked(WITH_MAKE, files) == (NEW, [])


def test_a_namesake_is_part_of_the_work_or_is_named_as_unused():
    files = NEW | {"tests/main.c": "test"}
    assert picked(WITH_MAKE, files) == (files, [])
    assert picked(ANY, files) == (
        {"main.c": "new"},
        ["Not used, as it lies apart from the rest: tests/main.c."],
    )


def test_headers_beyond_the_limit_are_named():
    chosen, remarks = picked(NAMED, {"main.c": ""} | {f"h{n:02}.h": "" for n in range(51)})
    assert len(chosen) == 51 and remarks == ["Left out, as over 50 headers: h50.h."]


@pytest.mark.parametrize(
    "wanted, files, student, names, note",
    [
        ("Makefile", "Makefile main.c src/a.c", "", "mine", ""),
        ("Makefile", "Makefile main.c src/a.c tests/b.c", "", "mine", "taken as one"),
        ("main.c", "main.c old/main.c", "", "mine", ""),
        ("src/main.c", "src/main.c README", "", "mine", ""),
        ("src/*.c", "src/a.c src/b.c", "", "mine", ""),
        ("src/main.c", "ann/src/main.c bob/src/main.c", "", "ann bob", ""),
        ("main.c", "main.c ann/main.c bob/main.c", "", "ann bob main", "--student"),
        ("main.c", "main.c v1/main.c v2/main.c", "kim", "mine", ""),
        ("*.c", "a.c b.c", "", "a b", "--student"),
        ("*.c", "a.c b.c", "kim", "mine", ""),
        ("main.c", "ann/main.c bob/main.c", "ann", "ann bob", ""),
        ("main.c", "ann_1_91_main.c bob_2_92_main.c", "kim", "ann bob", ""),
    ],
)
def test_one_submission_or_a_class(wanted, files, student, names, note):
    paths = handed_in(dict.fromkeys(files.split(), ""))
    with open_roster(paths, [wanted], student=student) as roster:
        assert [found.name for found in roster.students] == names.split()
        assert roster.is_class == (names != "mine")
        assert note in roster.notes[0] if note else not roster.notes


def test_a_student_whose_folder_is_the_output_is_named():
    paths = handed_in({"ann/a.c": "", "bob/a.c": "", "cy/a.c": ""})
    with open_roster(paths, ["a.c"], out=Path("mine/bob")) as roster:
        assert roster.notes == ("NOT graded, since mine/bob is the report's folder: bob/a.c.",)
