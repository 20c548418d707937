"""Each fault gets its own message and status, and no report."""

from pathlib import Path

import pytest

from support import (
    measured,
    path_without,
    profile,
    refused,
    run,
    write,
)


@pytest.mark.parametrize(
    "line, said",
    [
        ("run rsa --D1 96,1,32", "must be a power of two. Nearest valid: 64,1,32 or 128,1,32"),
        ("run rsa --D1 1K,2,48", "line must be a power of two"),
        ("run rsa --D1 0,0,0", "at least one way"),
        ("run rsa --LL 99999G,1,64", "limited to 1G"),
        ("run rsa --D1 32K", "SIZE,WAYS,LINE"),
        ("run rsa --bits 64", "128 to 4096"),
        ("run rsa --mode cbc", "rsa does not take --mode"),
        ("run rsaa", "Did you mean rsa?"),
        ("run aes --impl table", "Did you mean ttable?"),
        ("run aes --key 00ff", "32 or 48 or 64 hex digits, not 4"),
        ("run aes --machine i5", "Choose from"),
        ("run rsa --key missing.pem", "Cannot read missing.pem"),
        ("run aes --out /proc/nowhere", "Cannot write to /proc/nowhere"),
        ("run aes --timeout nan", "seconds above 0"),
        ("runn", "Did you mean run?"),
    ],
)
def test_bad_requests(line, said):
    assert said in refused(line)
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    "body, said",
    [
        ("return undeclared;", "did not build"),
        ("return *(volatile int *)0;", "crashed with SIGSEGV in main (bad.c:4)"),
        ("abort();", "SIGABRT"),
        ("return 3;", "ended with status 3"),
        ('__asm__("vpaddd %zmm0, %zmm0, %zmm0");', "AVX-512"),
        ('__asm__("int $0x80");', "`int 0x80` in a 64-bit program"),
        ("if (fork()) wait(0);", "started another process"),
        ('execl("/bin/true", "true", NULL);', "replaced itself"),
        ("kill(getpid(), 9);", "SIGKILL"),
    ],
)
def test_programs_that_fail(body, said):
    headers = "#include <stdlib.h>\n#include <unistd.h>\n#include <sys/wait.h>\n"
    write("bad.c", f"{headers}int main() {{ {body} }}")
    assert said in refused("run bad.c", status=1)
    assert Path("reports").exists() == ("SIG" in said), "only a signal leaves a report"


def test_an_endless_loop_is_stopped():
    write("loop.c", "int main() { for (;;); }")
    assert "still running after 1 s" in refused("run loop.c --timeout 1", status=1)


def test_bad_keys():
    write("text.pem", "not a key")
    assert "not an RSA key" in refused("run rsa --key text.pem")
    run("openssl", "genrsa", "-out", "key.pem", "1024")
    run("openssl", "rsa", "-in", "key.pem", "-pubout", "-out", "public.pem")
    assert "public key, which cannot decrypt" in refused("run rsa --key public.pem")


def test_an_input_is_never_overwritten():
    write("out/result.csv", "mine")
    assert "would be overwritten" in refused("run aes --input out/result.csv --out out")
    assert "would be overwritten" in refused(
        "run aes --input out/result.csv --output out/../out/result.csv"
    )
    assert Path("out/result.csv").read_text() == "mine"


def test_a_bad_machine_file_names_the_key():
    write("m.toml", 'D11 = "1K,1,32"')
    assert "m.toml: `D11` is not a known key. Did you mean D1?" in refused(
        "run aes --machine m.toml"
    )
    write("m.toml", "")
    assert "m.toml is empty" in refused("run aes --machine m.toml")


def test_a_file_as_people_type_it_in_any_locale():
    write("größe.toml", 'd1 = "1k, 2, 32"\n[Policy]\nReplacement = "FIFO"')
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    write("s.toml", 'title = "Größe"\ntarget = "copy"')
    assert profile("study s.toml", env=ascii_only).stdout.startswith("Größe")
    machine = measured("copy --machine größe.toml")["machine"]
    assert (machine["D1"]["size"], machine["policy"]["replacement"]) == (1024, "fifo")


def test_a_missing_tool_names_its_package():
    assert "sudo apt install valgrind" in refused("run aes", env=path_without("valgrind"))
