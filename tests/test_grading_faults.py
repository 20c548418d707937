"""Whose fault is it? Ours never costs a student, and the student's is named."""

import subprocess
import sys
from pathlib import Path

import pytest

from classroom import ASSIGNMENTS, edit, grades, make_class, transposing
from missrate.grading.setting.task import Evaluation
from missrate.host import files, resources
from missrate.host.sandbox import Caps, Sandbox
from missrate.model.errors import ToolError
from support import profile, refused, write

SUMS = "void column_sums(int n, int m[n][n], int s[n]) { for (int i = 0; i < n * n; i++) s[i % n] += m[0][i]; }\n"


def test_a_fault_of_the_computer_is_not_graded_and_not_remembered(replace_tool):
    profile("assignment new sums")
    warning = "static void unused(void) { char c = 999; }\n"
    sources = {name: f"{warning}{SUMS}// {name}" for name in ("full", "stopped", "child", "odd")}
    sources["pretends"] = "#error No space left on device"
    env = replace_tool(
        "gcc",
        """grep -qs '// full' sums.c && exec $real -S sums.c -o /dev/full
        grep -qs '// stopped' sums.c && kill -TERM $$
        grep -qs '// child' sums.c && exec $real -wrapper 'sh,-c,kill -9 $$' "$@"
        grep -qs '// odd' sums.c && { echo 'nobody foresaw this' >&2; exit 1; }""",
    )
    found = grades(f"sums {make_class('class', 'sums.c', sources)}", env=env, status=2)
    assert [found[name]["status"] for name in sources] == 3 * ["not-graded"] + 2 * ["compile-error"]
    assert "No space left" in found["full"]["reason"]
    again = grades("sums class")
    assert [again[name]["score"] for name in sources] == [10, 10, 10, 10, 0]


def test_only_processor_time_is_held_against_a_program(monkeypatch):
    monkeypatch.setattr(Caps, "clock_seconds", 0.2)
    with files.scratch_folder() as folder, pytest.raises(ToolError, match="too busy"):
        Sandbox().run(["sleep", "9"], folder, Caps(0.1, 1 << 28, 99, 99))


def test_an_old_bubblewrap_will_do(replace_tool):
    refuse = 'case " $* " in *" --size "*|*" --clearenv "*) echo "bwrap: Unknown option" >&2; exit 1;; esac'
    profile("assignment new sums")
    write("sums.c", SUMS)
    (grade,) = grades("sums sums.c --fresh", env=replace_tool("bwrap", refuse)).values()
    assert grade["score"] == 10


def test_a_missing_static_library_is_named_with_its_package(replace_tool):
    fail = 'case " $* " in *" -static "*" -lm "*) echo "/usr/bin/ld: cannot find -lm" >&2; exit 1;; esac'
    env = replace_tool("gcc", fail)
    printed = profile("doctor", env=env).stdout
    assert "glibc-static" in printed and "Not ready to grade" in printed
    assert "glibc-static" in refused("assignment check transpose", env=env)


def test_a_mistake_in_c_is_named():
    helper = "inline int same(int a) { return a; }"
    sources = {
        "inline": (transposing("same(1);", helper), "Write `static inline`"),
        "misspelt": (transposing("helpr();"), "helpr is used (transpose.c:3), but never defined"),
        "huge": (transposing("big[5] = 1;", "char big[10L << 30];"), "256 MiB. Most is in big."),
        "huge-local": (
            transposing("volatile char big[10L << 30]; big[5] = 1;"),
            "ran out of stack",
        ),
        "rich-text": ("{\\rtf1 void}", "saved as rich text"),
        "utf-16": ("", "saved as UTF-16"),
        "utf-16-le": ("", "saved as UTF-16"),
    }
    make_class("class", "transpose.c", {name: source for name, (source, _) in sources.items()})
    for encoding in ("utf-16", "utf-16-le"):
        Path("class", encoding, "transpose.c").write_text(transposing(), encoding)
    found = grades("transpose class")
    for name, (_, words) in sources.items():
        assert words in found[name]["reason"] and found[name]["score"] == 0


def test_a_mistake_in_nasm_is_named():
    good = (ASSIGNMENTS / "modexp/reference/modexp.asm").read_text()
    sources = {
        "code": (good.replace("section .text", "SECTION .TEXT"), "`section .text` above it, in lower"),
        "data": (good.replace("section .bss", "section .BSS"), "write `section .bss`"),
        "huge": (f"{good}section .bss\nresb 10 << 30", "GiB or more"),
        "prints": (good.replace("\nmodexp:", "\nextern puts\nmodexp: nop\non: call puts"), "uses puts (modexp.asm:"),
    }  # fmt: skip
    spare = {"spare": f"{good}extern puts\nshow: jmp puts\n"}
    make_class("class", "modexp.asm", spare | {n: source for n, (source, _) in sources.items()})
    found = grades("modexp class")
    assert found["spare"]["score"] == 20
    for name, (_, words) in sources.items():
        assert words in found[name]["reason"]


def test_a_program_may_close_its_streams_and_end_as_it_likes_and_a_refused_call_is_named():
    toml = 'files = "a.c"\nany_status = true\n[[case]]\nname = "a"\nexpected = "1"\n[[rubric]]\nname = "a"\npoints = 1'
    write("lab/assignment.toml", toml)
    main = '#include <stdio.h>\n#include <unistd.h>\nint main(void) {{ puts("1"); {} }}'
    bodies = {
        "closes": "fclose(stdin); fclose(stdout); fclose(stderr);",
        "status": "return 137;",
        "trace": "close(7);",
        "asks": "getuid();",
    }
    make_class("class", "a.c", {name: main.format(body) for name, body in bodies.items()})
    found = grades("lab class")
    assert [found[name]["status"] for name in bodies] == ["ok", "ok", "forbidden", "forbidden"]
    assert "`close`" in found["trace"]["reason"] and "`getuid`" in found["asks"]["reason"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{}")])
@pytest.mark.parametrize("pattern", ["*", "product", "grades/*"])
def test_what_is_damaged_in_the_cache_is_made_again(monkeypatch, tmp_path, damage, pattern):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    made = []

    def product():
        folder = resources.cached_folder(
            "k", ["a"], lambda f: made.append(write(f / "product", "ok"))
        )
        return (folder / "product").read_text()

    memo, record = resources.memo("grades", ["a"]), Evaluation(code="c")
    resources.remember(memo, record)
    assert (product(), product(), len(made), resources.recall(memo, Evaluation)) == (
        "ok",
        "ok",
        1,
        record,
    )
    for path in list(filter(Path.is_file, tmp_path.rglob(pattern))):
        damage(path)
    assert product() == "ok"
    assert resources.recall(memo, Evaluation) == (record if pattern == "product" else None)


def test_the_next_command_clears_a_killed_ones_folder_and_no_living_ones():
    script = """from missrate.host import files
with files.scratch_folder() as folder:
    print(folder, flush=True)
    input()"""

    def start():
        child = subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, text=True)
        return child, Path(child.stdout.readline().strip())

    (killed, abandoned), (living, in_use) = start(), start()
    write(abandoned / "transpose.c", "a student's")
    killed.kill()
    killed.communicate()
    following, _ = start()
    left = abandoned.exists(), in_use.exists()
    for child in (living, following):
        child.communicate("\n")
    assert left == (False, True)


def test_ones_own_assignment_wins_over_the_shipped_one_and_says_so():
    profile("assignment new transpose")
    printed = profile("assignment check transpose").stdout
    assert "Column sums" in printed and "your own assignment ./transpose" in printed
    assert "Matrix transposition" in profile("list").stdout
    edit("transpose/assignment.toml", "[[case]]", "[[case]")
    assert "not valid TOML" in refused("assignment check transpose")


@pytest.mark.parametrize(
    "kind, name, file, text, is_own",
    [
        ("assignments", "transpose", "transpose/Assignment.toml", "", True),
        ("assignments", "transpose", "transpose/lab.toml", "[[rubric]]", True),
        ("assignments", "transpose", "transpose/Cargo.toml", "[package]", False),
        ("assignments", "transpose", "transpose/report.html", "", False),
        ("assignments", "transpose", "transpose", "\x7fELF\n[[rubric]]", False),
        ("machines", "default", "default", 'D1 = "1K,1,32"', True),
        ("machines", "default", "default.toml", '\ufeffd1="1K,1,32"', True),
        ("machines", "default", "default.toml", "port = 80", False),
        ("machines", "host", "host", "#!/bin/sh\nD1=3", False),
        ("studies", "rsa-cache", "rsa-cache.toml", 'target = "aes"', True),
        ("studies", "rsa-cache", "rsa-cache/result.json", "{}", False),
    ],
)
def test_only_a_file_of_the_right_kind_takes_a_shipped_name(kind, name, file, text, is_own):
    write(file, text)
    due = Path(Path(file).parts[0]) if is_own else resources.shipped(kind)[name]
    assert resources.shipped_or_file(kind, name, "thing") == due
    assert bool(resources.which_was_used(kind, name, "thing")) == is_own
