"""`profile leaks`, and the same check as an assignment's rule."""

import os
import re
from pathlib import Path

import pytest

from classroom import ASSIGNMENTS, grades, make_class
from missrate.tools.valgrind import installation
from support import ROOT, in_browser, refused, result, run, write


def leaking_lines(measurement, root=Path()):
    return {
        (leak["kind"], (root / leak["file"]).read_text().splitlines()[leak["line"] - 1].strip())
        for leak in measurement["leaks"]
    }


@pytest.mark.parametrize(
    "line, leaky, kind, pattern",
    [
        (
            "aes --bytes 160 --mode cbc --op all",
            {"bytewise", "ttable"},
            "address",
            r"sbox|table|T[ed]0",
        ),
        (
            "aes --bytes 147 --bits 256 --opt O0",
            {"bytewise", "ttable"},
            "address",
            r"sbox|table|T[ed]0",
        ),
        ("rsa --bits 192", {"bitserial", "montgomery"}, "branch", r"^jz +\.(next|find_top)$"),
    ],
)
def test_the_kernels_that_leak_are_caught_at_the_right_lines_and_no_other(
    line, leaky, kind, pattern
):
    checked = result(f"leaks {line} --impl all", status=1)["measurements"]
    assert leaky <= {measurement["impl"] for measurement in checked}
    for measurement in checked:
        found = leaking_lines(measurement, ROOT)
        assert bool(found) == (measurement["impl"] in leaky)
        assert all(what == kind and re.search(pattern, text) for what, text in found), found


def test_salsa20_is_clean():
    checked = result("leaks salsa20 --impl all --bytes 1100 --out out")
    assert len(checked["measurements"]) >= 3 and "avx512" in checked["notes"][0]
    assert "cannot see" in in_browser("out/report.html")


PROGRAM = """
    #include <stdio.h>
    #include <string.h>
    #include <unistd.h>
    unsigned char key[8] = "initial", table[256];
    volatile int sink;
    __attribute__((noinline)) void look_up(void) {
        sink = table[key[1]];
    }
    int main(int argc, char **argv) {
        FILL;
        sink = key[0] ^ key[5];
        look_up();
        if (key[2] == 'x')
            puts("x");
        memset(key, 0, sizeof key);
    }
"""
BOTH = {("address", "sink = table[key[1]];"), ("branch", "if (key[2] == 'x')")}


@pytest.mark.parametrize(
    "fill",
    ["", "read(0, key, 8)", 'scanf("%7s", key)', "for (int i = 0; i < 8; i++) key[i] = argc"],
)
def test_own_code_however_it_fills_its_secret(fill):
    write("own.c", PROGRAM.replace("FILL", fill))
    write("input", "password")
    line = "leaks own.c --secret key --stdin input --opt O0 --out out"
    (checked,) = result(line, status=1)["measurements"]
    assert leaking_lines(checked) == BOTH


def test_a_position_independent_executable_and_one_function():
    write("own.c", PROGRAM.replace("FILL", "strcpy((char *)key, argv[1])"))
    run("gcc", "-g", "-gdwarf-4", "-pie", "-fpie", "own.c", "-o", "own")
    (checked,) = result("leaks ./own --secret key --function look_up -- abcd", status=1)[
        "measurements"
    ]
    assert leaking_lines(checked) == {("address", "sink = table[key[1]];")}


def test_nasm_with_bare_labels():
    write(
        "bit.asm",
        """
        global _start
        section .data
        secret: dq 0
        section .text
        _start: xor eax, eax
                xor edi, edi
                mov esi, secret
                mov edx, 8
                syscall
                test byte [secret], 1
                jz skip
                nop
        skip:   mov eax, 60
                xor edi, edi
                syscall
        """,
    )
    (checked,) = result("leaks bit.asm --secret secret --stdin bit.asm", status=1)["measurements"]
    assert leaking_lines(checked) == {("branch", "jz skip")}


def test_a_check_that_could_find_nothing_is_refused_and_other_bugs_are_no_leaks():
    write(
        "own.c",
        """int key = 1, unused = 2; volatile int sink;
        int main(void) { volatile int unset; if (unset) sink = 1; sink = key + 1; }""",
    )
    assert "--secret SYMBOL" in refused("leaks own.c")
    assert "Did you mean key" in refused("leaks own.c --secret kee")
    assert "never reads unused" in refused("leaks own.c --secret unused")
    (checked,) = result("leaks own.c --secret key")["measurements"]
    assert not checked["leaks"] and "never set" in checked["missing"]


def test_a_crash_or_an_endless_loop_is_no_clean_bill():
    write(
        "own.c",
        "volatile int key; int main(int argc, char **v) { while (argc > 1) argc += key; *(int *)8L = key; }",
    )
    assert "SIGSEGV" in refused("leaks own.c --secret key --opt O0", status=1)
    assert "still running" in refused("leaks own.c --secret key --timeout 3 -- on", status=1)


def test_an_assignment_can_require_constant_time():
    honest = (ASSIGNMENTS / "salsa20/reference/salsa20.c").read_text()
    peek = "static volatile char table[256]; table[input[2] & 255];\n    uint32_t x[16];"
    sources = {"honest": honest, "leaky": honest.replace("uint32_t x[16];", peek)}
    found = grades(f"salsa20 {make_class('class', 'salsa20.c', sources)}")
    line = sources["leaky"][: sources["leaky"].index("static volatile")].count("\n") + 1
    assert found["honest"]["score"] == 20 and found["leaky"]["score"] == 0
    assert f"depend on key: address at salsa20.c:{line}." in found["leaky"]["reason"]


def test_a_broken_vgdb_is_named_at_once():
    """The real Valgrind, in a folder whose vgdb gives up."""
    real = installation()
    launcher = write("broken/bin/valgrind", f'#!/bin/sh\nexec {real.launcher} "$@"\n')
    vgdb = write("broken/bin/vgdb", "#!/bin/sh\n/bin/sleep 2; echo no pipes >&2; exit 1\n")
    launcher.chmod(0o755), vgdb.chmod(0o755)
    Path("broken/libexec").symlink_to(real.library.parent)
    env = {"PATH": f"{launcher.parent.absolute()}:{os.environ['PATH']}"}
    assert "vgdb could not reach Valgrind: no pipes" in refused("leaks aes", env=env)
