"""What a program does that the simulation does not model is said, and nothing is ranked on it."""

import shutil
from pathlib import Path

import pytest

from support import example, measured, profile, refused, result, rows, write

THREADS = """
    #include <pthread.h>
    struct { volatile long count; char pad[PAD]; } slots[2];
    void *work(void *k) { for (int i = 0; i < 5000; i++) slots[(long)k].count++; return 0; }
    int main(void) {
        pthread_t t[2];
        for (long k = 0; k < 2; k++) pthread_create(t + k, 0, work, (void *)k);
        for (int k = 0; k < 2; k++) pthread_join(t[k], 0);
    }
"""


def kinds(measurement):
    return [caveat["kind"] for caveat in measurement["caveats"]]


def bare(instructions):
    return write(
        "bare.asm",
        f"""
        global _start
        section .text
        _start: mov rdi, area
                lea rsi, [area + 8192]
                mov ecx, 4096
                {instructions}
                mov eax, 60
                xor edi, edi
                syscall
        section .bss align=4096
        area:   resb 16384
        """,
    )


@pytest.mark.parametrize("engine", ["cachegrind", "tracer"])
@pytest.mark.parametrize(
    "instruction, kind",
    [
        ("rep movsb", "rep"),
        ("rep stosw", "rep"),
        ("repe cmpsb", "rep"),
        ("prefetcht0 [rdi]", "prefetch"),
        ("prefetchw [rdi + 4 * rcx]", "prefetch"),
        ("clflush [rdi]", "flush"),
        ("movntdq [rdi], xmm0", "non-temporal"),
        ("movnti [rdi], eax", "non-temporal"),
    ],
)
def test_each_unmodelled_instruction_gets_its_note(instruction, kind, engine):
    assert kinds(measured(f"{bare(instruction)} --engine {engine}")) == [kind]


@pytest.mark.parametrize(
    "instruction", ["movsb", "pause", "sfence", "popcnt eax, [rdi]", "nop dword [rdi]"]
)
def test_instructions_that_only_look_like_those_get_none(instruction):
    assert kinds(measured(str(bare(instruction)))) == []


def test_ordinary_programs_and_our_kernels_get_no_note():
    example("matmul.c")
    write("hello.c", '#include <stdio.h>\nint main() { printf("%d %f\\n", 1, 2.5); }')
    for line in ("matmul.c -- 128", "hello.c", "true"):
        assert result(f"run --no-perf {line}")["notes"] == []
    for kernel in ("rsa --bits 128", "aes --bytes 256", "salsa20 --bytes 1K", "matmul --n 8"):
        found = result(f"run --no-perf --engine tracer {kernel} --impl all")["measurements"]
        assert [kinds(each) for each in found] == [[]] * len(found)


def test_threads_are_named_in_the_terminal_the_page_and_the_csv_and_nothing_is_ranked():
    write("threads.c", THREADS)
    line = "threads.c --param P=0,120 --cflags '-pthread -DPAD={P}' --out out"
    printed = profile(f"run --no-perf {line}").stdout
    for text in (printed, Path("out/report.html").read_text(), Path("out/result.csv").read_text()):
        assert "ran 3 threads, which shared one core" in text
        assert "oing from" not in text and "The same command gives the same counts" not in text
    assert "not ranked" in printed
    swept = profile(f"sweep --size 1K,2K --assoc 1 --line 64 {line}").stdout
    assert "ran 3 threads" in swept and "not ranked" in swept and "differ most" not in swept
    write("lab.toml", 'target = "threads.c"\ncflags = "-DPAD={P}"\nparam = { P = [0, 120] }')
    studied = profile("study lab.toml").stdout
    assert "ran 3 threads" in studied and "not ranked" in studied


def test_rep_strings_stop_a_ranking_only_where_they_differ():
    write(
        "clear.c",
        'char a[1 << 16];\nint main() { void *p = a; long n = N; asm volatile("rep stosb" : "+D"(p), "+c"(n)); }',
    )
    assert (
        "not ranked" in profile("run clear.c --no-perf --param N=8,60000 --cflags -DN={N}").stdout
    )
    same = profile("run clear.c --no-perf --cflags -DN=60000 --D1 1K,1,32 --D1 1K,1,64").stdout
    assert "not ranked" not in same and "D1 misses" in same and "60,0" in same


def test_only_what_is_counted_is_noted():
    write(
        "two.c",
        """
        char data[4096];
        void asks(void) { __builtin_prefetch(data); }
        void plain(void) { data[0]++; }
        int main(void) { asks(), plain(); }
        """,
    )
    found = result("run two.c --no-perf --opt O0 --function asks --function plain")
    assert [(m["function"], kinds(m)) for m in found["measurements"]] == [
        ("asks", ["prefetch"]),
        ("plain", []),
    ]


@pytest.mark.parametrize(
    "operand",
    [
        "rdi + 4096",
        "area + 4096",
        "rel area + 4096",
        "rdi + rcx",
        "r12 + 8 * r9 - 64",
        "area + rcx * 1",
        "r13",
    ],
)
def test_with_hints_a_prefetch_loads_the_line_that_it_names(operand):
    setting = "lea r12, [rdi + 64]\nmov r9d, 512\nlea r13, [rdi + 4096]"
    source = bare(
        f"{setting}\nprefetcht0 [{operand}]\nmov al, [area + 4096]\nmov al, [area + 4160]"
    )
    found = measured(f"{source} --hints")
    assert [found["counts"][event] for event in ("Dr", "D1mr", "prefetches_used")] == [2, 1, 1]
    assert kinds(found) == []


def test_with_a_prefetcher_a_flush_takes_the_line_from_every_level():
    source = bare("mov [rdi], al\nmov [rdi], al\nclflush [rdi + 9]\nmov [rdi], al")
    assert measured(str(source))["counts"]["D1mw"] == 1
    counts = measured(f"{source} --prefetch miss --explain")["counts"]
    events = ("D1mw", "DLmw", "writebacks", "cold", "invalidated")
    assert [counts[event] for event in events] == [2, 2, 1, 1, 1]


LEAVES_A_FILE = """
    #include <stdio.h>
    volatile int data[1000];
    int main(void) {
        if (fopen("done", "r")) return STATUS;
        for (int i = 0; i < 100000; i++) data[i % 1000]++;
        fclose(fopen("done", "w"));
    }
"""


def test_a_run_that_changes_its_folder_is_not_ranked_unless_it_is_prepared():
    write("once.c", LEAVES_A_FILE)
    line = "run once.c --cflags -DSTATUS=0 --opt O1,O2 --jobs 1"
    printed = profile(line).stdout
    assert "A run changed its folder (done)" in printed and "not ranked" in printed
    found = result(f"{line} --jobs 2 --prepare 'touch done && rm done'")
    assert found["notes"] == []
    assert [each["counts"]["Dw"] > 100_000 for each in found["measurements"]] == [True, True]


def test_a_program_that_cannot_run_twice_keeps_its_simulation():
    write("text", "some text")
    found = result("run gzip -- text")
    assert found["measurements"][0]["counts"]["Ir"] > 10_000
    assert "changed its folder (text; text.gz)" in found["notes"][0]
    write("once.c", LEAVES_A_FILE)
    said = refused("run once.c --cflags -DSTATUS=1 --opt O1,O2 --jobs 1", status=1)
    assert "ended with status 1" in said and "changed its folder (done)" in said


@pytest.mark.parametrize(
    "command, said",
    [
        ("rm *.gz", "runs no shell"),
        ("no-such-program", "no program"),
        ("false", "ended with status 1"),
    ],
)
def test_a_prepare_command_that_cannot_work(command, said):
    assert said in refused("run true --prepare", command)


def test_a_sweep_that_cachegrind_contradicts_is_written_and_marked():
    write("once.c", LEAVES_A_FILE)
    line = "sweep once.c --cflags -DSTATUS=0 --size 1K,2K --assoc 1 --line 64 --verify 1 --out out"
    found = rows(line, status=1)
    assert len(found) == 2 and all("Verification failed" in row["caveats"] for row in found)
    assert "Verification failed" in Path("out/report.html").read_text()


def test_a_name_that_is_a_link_is_the_name_that_the_program_sees():
    write("text", "some text")
    Path("gunzip").symlink_to(shutil.copy(shutil.which("gzip"), "gzip"))
    assert "gunzip" in measured("./gunzip -- --help")["output"].splitlines()[0]
