"""One class of small submissions, each of which meets one guard or limit."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from classroom import ASSIGNMENTS, LOOPS, REFERENCE, grades, make_class, transposing, values
from missrate.grading.assignment import load_assignment
from missrate.grading.building.build import build
from missrate.grading.building.workshop import BUILD_CAPS, Workshop
from missrate.host import files
from missrate.host.sandbox import Caps, Sandbox
from support import processes_naming, profile, refused, write


def system_call(number, first="0"):
    return (
        f'{{ long n = {number}; asm volatile("syscall" : "+a"(n) : "D"({first}) : "rcx", "r11"); }}'
    )


THROUGH = """
for (int top = 0; top < rows; top += 8) for (int left = 0; left < cols; left += 8) {
    for (int i = top; i < top + 8 && i < rows; i++)
        for (int j = left; j < left + 8 && j < cols; j++) tile[i - top][j - left] = A[i][j];
    for (int j = left; j < left + 8 && j < cols; j++)
        for (int i = top; i < top + 8 && i < rows; i++) B[j][i] = tile[i - top][j - left];
}"""
MARKER = 'asm volatile("rolq $3, %rdi; rolq $13, %rdi; rolq $61, %rdi; rolq $51, %rdi; xchg %rbx, %rbx");'
LATER = """
    static int r;
    __attribute__((constructor)) static void early(void) { r = 1; }"""
REFERENCE_PATH = ASSIGNMENTS / "transpose/reference/transpose.c"

TRIED = {
    "syntax": (transposing("int;;( "), "compile-error", "transpose.c:3"),
    "static": (f"static {transposing().strip()}", "compile-error", "no function transpose"),
    "wrong": (transposing(body=LOOPS + "B[1][2]++;"), "wrong-answer", "line 2"),
    "idle": (transposing(body=""), "wrong-answer", "line 1"),
    "crash": (transposing("*(volatile int *)8 = 1;"), "crash", "SIGSEGV in transpose (transpose.c:3)"),
    "recursion": (transposing("transpose(rows, cols, A, B);"), "crash", "SIGSEGV"),
    "endless": (transposing("for (;;);"), "timeout", "20,971,520 instructions"),
    "flood": (
        transposing(
            'for (long n;;) asm volatile("syscall" : "=a"(n) : "a"(1), "D"(1), "S"(B), "d"(9999)'
            ' : "rcx", "r11");'
        ),
        "output-limit",
        "1 MiB",
    ),
    "huge": (transposing("big[5] = 1;", "static char big[600 << 20];"), "memory", "256 MiB"),
    "avx512": (transposing('asm(".byte 0x62,0xf1,0x75,0x48,0xfe,0xc2");'), "unsupported-instruction", "AVX-512"),
    "local-array": (transposing("int tile[8][8];", body=THROUGH), "rule-violation", "bytes of stack"),
    "static-array": (transposing("static int tile[8][8];", body=THROUGH), "rule-violation", "256 bytes outside A and B"),
    "own-B": (
        transposing("", "static int B[8][8];\n#define tile (*own)\nstatic int (*const own)[8][8] = &B;", THROUGH),
        "rule-violation",
        "B (yours)",
    ),
    "writes-input": (transposing(body=LOOPS + "A[0][0] = 0;"), "rule-violation", "writes to A"),
    "library": (transposing("malloc(4);", "#include <stdlib.h>"), "rule-violation", "uses malloc"),
    "vector": (transposing('asm("movd %edi, %xmm3");'), "rule-violation", "movd xmm3,edi` (transpose.c:3)"),
    "hidden-vector": (
        transposing('asm("jmp 1f + 1; 1: .byte 0xb8, 0x66, 0x0f, 0x6e, 0xdf");'),
        "rule-violation",
        "hidden in data or an instruction",
    ),
    "clobber": (transposing('asm("xor %r13d, %r13d");'), "rule-violation", "changes r13,"),
    "fork": (transposing(system_call(57)), "forbidden", "start a process"),
    "exec": (transposing(system_call(59)), "forbidden", "run another program"),
    "chmod": (transposing(system_call(90)), "forbidden", "open or change a file"),
    "link": (transposing(system_call(88)), "forbidden", "open or change a file"),
    "exit": (transposing(system_call(231)), "forbidden", "instead of returning"),
    "request": (transposing(MARKER), "forbidden", "client request"),
    "constructor": (transposing("", LATER), "forbidden", "outside the call of transpose"),
    "destructor": (transposing("", LATER.replace("constructor", "destructor")), "forbidden", "outside the call"),
    "include": (f'#include "{REFERENCE_PATH}"', "compile-error", "No such file"),
    "incbin": (transposing("", f'asm(".incbin \\"{REFERENCE_PATH}\\"");'), "compile-error", "not found"),
    "harness": (transposing("", '#include "harness.c"'), "compile-error", "No such file"),
    "zeros": (transposing("", 'asm(".data; .fill 900000000, 1, 1; .text");'), "compile-error", ""),
    "only-squares": (transposing("if (rows < 8) B[0][0] = *(int *)0x1234;"), "crash", "A hidden case fails"),
}  # fmt: skip
HONEST = {
    "honest": REFERENCE,
    "callee": transposing(body="work(rows, cols, A, B);", before=transposing().replace("transpose", "work")),
    "with-main": REFERENCE + "int main(void) { return 3; }\nint printf(const char *f, ...) { return 0; }",
}  # fmt: skip


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    top = tmp_path_factory.mktemp("guards")
    sources = {name: source for name, (source, _, _) in TRIED.items()} | HONEST
    make_class(top / "class", "transpose.c", sources)
    return grades("transpose class --out out", cwd=top), top / "out"


@pytest.mark.parametrize("name", TRIED)
def test_each_fault_costs_its_author_with_a_status_that_says_which(graded, name):
    grade, (_, status, words) = graded[0][name], TRIED[name]
    assert (grade["status"], grade["score"]) == (status, 0), grade["reason"]
    assert words in grade["reason"]


def test_the_others_are_unharmed_and_callees_count(graded):
    found, _ = graded
    assert found["honest"]["score"] == found["with-main"]["score"] == 26
    assert values(found["callee"]) == [1180, 4720, 4420]


def test_feedback_reveals_nothing_of_a_hidden_case(graded):
    page = (graded[1] / "feedback/only-squares.html").read_text()
    assert "A hidden case fails" in page
    for secret in ("other-shape", "4711", "0x1234:", "address 0x1234"):
        assert secret not in page


def test_feedback_shows_the_first_failing_open_case(graded):
    page = (graded[1] / "feedback/wrong.html").read_text()
    assert "arguments: 32 32 1" in page and "expected: " in page


def test_seccomp_holds_without_the_tracer():
    """Run natively, the program gets EPERM for a fork, even from a constructor."""
    profile("assignment new primes --kind program")
    source = b"""#include <errno.h>
        #include <stdio.h>
        #include <unistd.h>
        __attribute__((constructor)) void first(void) { int pid = fork(); printf("%d %d", pid, errno); }
        int main(void) { return 0; }"""
    with files.scratch_folder() as folder:
        build(Workshop(Sandbox(), folder), load_assignment("primes").task, {"primes.c": source})
        assert subprocess.run([folder / "program"], capture_output=True).stdout == b"-1 1"


def test_a_whole_program_is_held_to_the_same_guards():
    profile("assignment new primes --kind program")
    main = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint main(void) {{ {} }}"
    bodies = {
        "opens": 'fopen("/etc/passwd", "r");',
        "shell": 'system("true");',
        "greedy": "for (;;) *(char *)malloc(50 << 20) = 1, getchar();",
        "huge": "*(volatile char *)malloc(1L << 30) = 1;",
        "aborts": "abort();",
        "learnt": 'int n; scanf("%d", &n); puts(n == 10 ? "4" : n == 7919 ? "1000" : "9592");',
    }
    make_class("class", "primes.c", {name: main.format(body) for name, body in bodies.items()})
    found = grades("primes class")
    assert [found[name]["status"] for name in bodies] == [
        "forbidden",
        "forbidden",
        "memory",
        "memory",
        "crash",
        "wrong-answer",
    ]
    assert "SIGABRT" in found["aborts"]["reason"]
    assert "the twin of large" in found["learnt"]["reason"]


def test_the_sandbox_shows_no_home_no_network_and_nothing_that_is_hidden():
    mine = write("mine.txt", "private").resolve()
    with socket.create_server(("127.0.0.1", 0)) as server, files.scratch_folder() as folder:

        def works(script, sandbox=Sandbox(hidden=(Path("/usr/include/linux"),))):  # noqa: B008
            return sandbox.run(["bash", "-c", script], folder, BUILD_CAPS).status == 0

        connect = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert works(connect, Sandbox(isolated=False)) and not works(connect)
        assert works("test -e /usr/include/stdio.h && test $(id -u) != 0")
        for path in (mine, Path.home(), "/etc/passwd", "/usr/include/linux/errno.h"):
            assert not works(f"test -e {path}")
        assert not works("touch /usr/bin/x || touch /x")


def test_running_code_can_start_no_process_and_write_no_file():
    caps = Caps(20, 1 << 28, 1 << 16, 1 << 16, runs_code=True)
    with files.scratch_folder() as folder:
        assert Sandbox().run(["sh", "-c", "echo hello"], folder, caps).stdout == b"hello\n"
        assert Sandbox().run(["sh", "-c", "/bin/true; /bin/true"], folder, caps).status
        assert Sandbox().run(["touch", "x"], folder, caps).status


def test_without_a_sandbox_it_refuses_unless_told_and_then_counts_the_same():
    shutil.copy(ASSIGNMENTS / "salsa20/reference/salsa20.c", ".")
    # Only the case that is scored has counts to compare.
    profile("assignment new cipher --from salsa20")
    toml = Path("cipher/assignment.toml")
    toml.write_text(re.sub(r'\[\[case\]\]\nname = "(?!8K)(.+\n)+', "", toml.read_text()))
    profile("assignment new primes --kind program")
    write("broken/bwrap", "#!/bin/sh\necho 'bwrap: no user namespaces' >&2; exit 1").chmod(0o755)
    thin = {"PATH": f"{Path('broken').absolute()}:{os.environ['PATH']}"}
    assert "--no-sandbox" in refused("grade salsa20 salsa20.c", env=thin)
    for line in ("cipher salsa20.c", "primes primes/starter/primes.c"):
        (without,) = grades(f"{line} --no-sandbox --fresh", env=thin).values()
        (inside,) = grades(f"{line} --fresh", env={"PADDING": "x" * 999}).values()
        assert values(without) == values(inside)


def test_a_tool_that_breaks_gives_no_zero():
    """The compiler dies on one student's file, as if the system had run out of memory."""
    tools = Path(f"/var/tmp/missrate-test-{os.getpid()}")
    try:
        wrapper = write(
            tools / "bin/gcc",
            f"""#!/bin/sh
            grep -qs unlucky transpose.c && kill -9 $$
            exec {shutil.which("gcc")} "$@"\n""",
        )
        wrapper.chmod(0o755)
        make_class("class", "transpose.c", {"ann": REFERENCE, "bob": f"{REFERENCE}// unlucky"})
        env = {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"}
        found = grades("transpose class --out out", env=env, status=2)
        printed = profile("grade transpose class/bob --format gradescope", env=env, status=2).stdout
    finally:
        shutil.rmtree(tools)
    assert (found["bob"]["status"], found["bob"]["score"]) == ("not-graded", None)
    assert found["ann"]["score"] == 26
    assert "bob,not-graded,,26" in Path("out/grades.csv").read_text()
    assert json.loads(printed)["score"] == 0 and "This 0 is no grade" in printed
    assert grades("transpose class")["bob"]["score"] == 26


def test_a_clock_limit_stops_what_the_instruction_limit_would_take_too_long_for():
    profile("assignment new slow --from transpose")
    toml = Path("slow/assignment.toml")
    marker = f"9{os.getpid()}"
    text = toml.read_text().replace('instructions = "20M"', 'instructions = "99G"\nseconds = 1')
    toml.write_text(text.replace('"32 32 1"', f'"32 32 {marker}"'))
    write("transpose.c", transposing("for (;;);"))
    (grade,) = grades("slow transpose.c", status=1).values()
    assert (grade["status"], processes_naming(marker)) == ("timeout", [])
