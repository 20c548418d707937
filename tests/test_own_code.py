"""`profile run` on the user's C, NASM and executables."""

from pathlib import Path

import pytest

from missrate.tools import valgrind
from support import example, measured, rows, run, write

needs_32_bits = pytest.mark.skipif(
    not (valgrind.installation().library / "cachegrind-x86-linux").exists(),
    reason="this Valgrind has no 32-bit tools",
)


def by_function(found, event="Ir"):
    return {cost["name"]: cost["counts"][event] for cost in found["functions"]}


@pytest.mark.parametrize("start, line_end", [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_bare_nasm_gets_the_counts_worked_out_by_hand_with_names_and_lines(start, line_end):
    source = example("counted.asm")
    source.write_bytes(start + source.read_bytes().replace(b"\n", line_end))
    found = measured("counted.asm --D1 1K,1,64")
    counts = found["counts"]
    assert (counts["Ir"], counts["Dr"], counts["Dw"], counts["Bc"]) == (4007, 1001, 1, 1000)
    assert by_function(found) == {"_start": 4, "walk": 4003}
    load = next(cost for cost in found["lines"] if cost["line"] == 14)
    assert (load["file"], load["counts"]["D1mr"]) == ("counted.asm", 8000 // 64)


def test_c_with_arguments():
    example("matmul.c")
    found = measured("matmul.c --opt O1 -- 10")
    assert found["output"] == "10\n"
    assert by_function(found, "Dw")["multiply"] >= 10**3


def test_an_executable_reads_a_file_as_standard_input():
    write("n.c", '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }')
    run("gcc", "-g", "n.c", "-o", "double")
    write("input.txt", "21")
    found = measured("./double --stdin input.txt")
    assert found["output"] == "42"
    assert "main" in by_function(found)


def test_c_and_nasm_together_with_flags_and_a_changed_header():
    write("twice.asm", "global twice\nsection .text\ntwice: imul eax, edi, FACTOR\nret\n")
    write("base.h", "#define BASE 10\n")
    write(
        "main.c",
        '#include <stdio.h>\n#include "base.h"\nint twice(int);\n'
        'int main() { printf("%d", twice(BASE + EXTRA)); }',
    )
    line = "main.c twice.asm --cflags -DEXTRA=1 --nasmflags -DFACTOR=2"
    found = measured(line)
    assert (found["output"], by_function(found)["twice"]) == ("22", 2)
    write("base.h", "#define BASE 20\n")
    assert measured(line)["output"] == "42"


def test_nasm_with_main_calls_the_c_library():
    write(
        "hello.asm",
        """
        global main
        extern puts
        section .text
        main:   push rbp
                mov rdi, text
                call puts
                pop rbp
                xor eax, eax
                ret
        section .data
        text:   db "hello", 0
        """,
    )
    found = measured("hello.asm")
    assert (found["output"], by_function(found)["main"]) == ("hello\n", 6)


@needs_32_bits
def test_32_bit_nasm_is_recognised():
    write("old.asm", "global _start\nsection .text\n_start: mov eax, 1\nxor ebx, ebx\nint 0x80\n")
    assert by_function(measured("old.asm")) == {"_start": 3}


def test_a_parameter_fills_in_arguments():
    example("matmul.c")
    found = rows("run matmul.c --no-perf --param N=4..16 -- {N}")
    assert [row["N"] for row in found] == ["4", "8", "16"]
    assert int(found[0]["Ir"]) < int(found[1]["Ir"]) < int(found[2]["Ir"])


def test_the_program_runs_in_the_users_folder():
    write("data.txt", "x")
    write("o.c", '#include <stdio.h>\nint main() { return !fopen("data.txt", "r"); }')
    assert measured("o.c")["counts"]["Ir"] > 0
    assert sorted(path.name for path in Path().iterdir()) == ["data.txt", "o.c", "reports"]
