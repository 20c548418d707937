"""The commands as Python functions."""

import csv
import html.parser
import importlib
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import missrate
from missrate.library import keywords
from support import ROOT, rows, run, write

SMALL = {"bytes": 64, "no_perf": True}
READER = """
    #include "size.h"
    volatile char data[4096];
    void work(void) { for (int i = 0; i < SIZE; i++) data[i] = 1; }
    int main(void) { work(); }
"""


def written():
    return [path.name for path in Path().iterdir()]


def as_text(found):
    return [{name: "" if v is None else str(v) for name, v in row.items()} for row in found]


@pytest.mark.parametrize(
    "command, kinds",
    [
        ("run", keywords.RunKeywords),
        ("sweep", keywords.SweepKeywords),
        ("bench", keywords.BenchKeywords),
        ("leaks", keywords.LeaksKeywords),
        ("study", keywords.Working),
        ("grade", keywords.GradeKeywords),
        ("compare", keywords.CompareKeywords),
        ("report", keywords.Saving),
    ],
)
def test_each_option_has_its_line_in_keywords_py(command, kinds):
    parameters = importlib.import_module(f"missrate.cli.{command}").command.params
    options = {each.name for each in parameters if each.param_type_name == "option"}
    assert options - {"format"} == set(kinds.__annotations__) - {"args"}


def test_rows_are_the_command_s_with_numbers_and_nothing_is_printed_or_written(capfd):
    handler = signal.getsignal(signal.SIGINT)
    report = missrate.sweep("aes", bytes=64, size="1K..2K", assoc=numpy.array([1, 2]), line=32)
    assert capfd.readouterr() == ("", "")
    assert not written() and signal.getsignal(signal.SIGINT) is handler
    assert as_text(report.rows) == rows("sweep aes --bytes 64 --size 1K..2K --assoc 1,2 --line 32")
    assert (report.rows[0]["D1_size"], report.rows[0]["I1mr"]) == (1024, None)


def test_a_changed_header_or_working_folder_is_built_again(monkeypatch):
    def writes():
        report = missrate.run(Path("a.c"), function="work", only="data", no_perf=True)
        return report.rows[0]["Dw"]

    for folder, size in (("one", 100), ("one", 200), ("other", 300)):
        with monkeypatch.context() as patch:
            write(f"{folder}/a.c", READER)
            write(f"{folder}/size.h", f"#define SIZE {size}\n")
            patch.chdir(folder)
            assert writes() == size


def test_a_changed_machine_file_and_an_emptied_build_cache_are_noticed(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for size in (1024, 2048):
        machine = write("mine.toml", f'D1 = "{size},2,32"')
        assert missrate.run("salsa20", machine=machine, **SMALL).rows[0]["D1_size"] == size
        shutil.rmtree("cache")


def test_python_values_reach_the_program():
    write(
        "echo.c",
        '#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) { printf("%s|%s|%s", v[1], v[2], getenv("A")); }',
    )
    report = missrate.run(
        "echo.c", args=["a b", "{N}"], param={"N": range(1, 3)}, env={"A": 7}, no_perf=True
    )
    assert [each.output for each in report.result.measurements] == ["a b|1|7", "a b|2|7"]


@pytest.mark.parametrize(
    "given, said",
    [
        ({"bitz": 512}, "no keyword `bitz`. Did you mean bits?"),
        ({"d1": "64,2,32"}, "Did you mean D1?"),
        ({"policy": "lru"}, "Did you mean replacement?"),
        ({"no_perf": "false"}, "True or False"),
        ({"repeat": 0}, "from 1 to 1,000"),
        ({"timeout": float("nan")}, "seconds above 0"),
        ({"engine": "traser"}, "Did you mean tracer?"),
        ({"opt": []}, "at least one value"),
        ({"bits": object()}, "`bits` takes"),
        ({"D1": (100, 3, 7)}, "D1"),
        ({"D1": {1: 2}}, "D1"),
        ({"out": 3}, "a path"),
        ({"input": "a\0b"}, "NUL"),
        ({"input": "missing.bin"}, "Cannot read missing.bin"),
    ],
)
def test_a_wrong_keyword_or_value_is_our_error(given, said):
    with pytest.raises(missrate.InputError) as raised:
        missrate.run("rsa", **given)
    assert said in str(raised.value)


def test_a_saved_report_loads_again_and_its_page_stands_in_a_frame():
    report = missrate.run("salsa20", **SMALL)
    assert report.save("kept") == Path("kept/report.html")
    loaded = missrate.load("kept")
    assert loaded.rows == report.rows
    assert loaded.result.command == "missrate.run('salsa20', bytes=64, no_perf=True)"
    assert missrate.compare(loaded, "kept", fail_above="Ir=0").result.comparison.verdicts[0].passed
    tags, parser = [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(report._repr_html_())
    ((tag, attributes),) = tags
    shown = attributes["srcdoc"].replace('\n<base href="about:srcdoc">', "")
    assert (tag, shown) == ("iframe", Path("kept/report.html").read_text())

    stored = Path("kept/result.json")
    stored.write_text(stored.read_text().replace('"kind": "run"', '"kind": "dance"'))
    with pytest.raises(missrate.InputError, match="`dance`, which this missrate lacks"):
        missrate.compare("kept", report)


def test_a_study_needs_no_folder():
    write("lab.toml", 'target = "salsa20"\nbytes = [64, 128]')
    assert [row["bytes"] for row in missrate.study("lab.toml").rows] == [64, 128]
    assert written() == ["lab.toml"]


def test_a_grading_s_rows_are_its_grades_and_it_saves_with_its_feedback():
    assignment = ROOT / "templates/assignments/function"
    for student in ("ada", "bob"):
        shutil.copytree(assignment / "reference", f"class/{student}")
    report = missrate.grade(assignment, "class")
    assert written() == ["class"]
    assert [row["score"] for row in report.rows] == [report.result.grading.max_score] * 2
    report.save("graded")
    missrate.load("graded").save("graded")
    with Path("graded/grades.csv").open() as file:
        assert list(csv.DictReader(file)) == as_text(report.rows)
    assert len(list(Path("graded/feedback").glob("*.html"))) == 2


def test_only_an_earlier_grading_counts_as_measured_before():
    def reuse(jobs):
        notes = missrate.grade(ROOT / "templates/assignments/function", "class", jobs=jobs).notes
        return [note for note in notes if "measured before" in note]

    starter = (ROOT / "templates/assignments/function/starter/sums.c").read_text()
    for name in ("ann", "bob"):
        write(f"class/{name}/sums.c", f"{starter}// {Path.cwd()}")
    assert reuse(jobs=1) == []
    assert reuse(jobs=2) == ["2 of 2 were measured before with the same files."]


def test_a_call_that_fails_spares_one_in_another_thread():
    write("bad.c", "int main(void) { return 3; }")
    write(
        "waits.c",
        '#include <unistd.h>\nint main(void) { while (access("go", F_OK)) usleep(10000); }',
    )
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(missrate.run, "waits.c", no_perf=True, timeout=60)
        with pytest.raises(missrate.TargetError, match="status 3"):
            missrate.run("bad.c", opt=["O0", "O1"], no_perf=True)
        Path("go").touch()
        assert waiting.result().rows[0]["Ir"] > 0


def test_an_interrupt_leaves_no_process_behind():
    write(
        "spin.c",
        '#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(int n, char **v) { FILE *f = fopen("pid", "w"); fprintf(f, "%d", getpid()); fclose(f); kill(atoi(v[1]), SIGINT); for (;;) pause(); }',
    )
    script = """
import missrate, os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    missrate.run("spin.c", args=[os.getpid()])
except KeyboardInterrupt:
    print(os.path.exists("/proc/" + open("pid").read()), len(missrate.run("salsa20", bytes=64, no_perf=True).rows))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"False 1\n"


def test_importing_loads_nothing_heavy():
    loaded = run(sys.executable, "-c", "import sys, missrate; print(*sys.modules)").split()
    assert not {b"numpy", b"pydantic", b"click", b"missrate.library"} & set(loaded)
