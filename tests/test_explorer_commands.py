"""The command that a sweep's page gives for a point counts what the sweep counted there."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import missrate
from support import ROOT, profile, result, write

RELEASED = ROOT / "tests/released"
AES = "aes --bytes 256"
WALK = """
    #include <stdlib.h>
    #include <string.h>
    volatile int cells[4096], others[512];
    static void helper(int n) { for (int i = 0; i < n; i++) others[i * 7 % 512]++; }
    __attribute__((noinline)) void walk(int n) {
        for (int i = 0; i < n; i++) cells[i * STEP % 4096]++;
        helper(n);
    }
    int main(int argc, char **argv) {
        walk(atoi(argv[1]) + strlen(argv[argc - 1]) + (getenv("MORE") ? atoi(getenv("MORE")) : 0));
    }
"""
OF_D1 = {"Dr", "Dw", "D1mr", "D1mw"}


def points(folder="out"):
    """Each one's command, or why it has none, and its counts."""
    page = Path(folder, "report.html").read_text()
    data = json.loads(re.search(r'(?s)data-widget="sweep".*?json">(.*?)</script>', page)[1])
    found = []
    for variant_at, machine_at, _, counts in data["rows"]:
        variant, machine = data["variants"][str(variant_at)], data["machines"][machine_at]
        command = variant.get("obstacle") or machine.get("obstacle")
        command = command or f"{variant['start']} {machine['options']} {variant['end']}".strip()
        named = zip((event for event, _ in data["events"]), counts, strict=True)
        found.append((command, {event: count for event, count in named if count is not None}))
    return found


def counted_by(command):
    name, verb, *words = shlex.split(command)
    assert name == "profile"
    quick = "--no-perf" if verb == "run" else ""
    return [
        each["counts"] for each in result(f"{verb} {quick} --out again", *words)["measurements"]
    ]


def check_holds(counts, again, command, stated=None):
    """A point has the counts of what was swept, and a run of its command has all of the point's."""
    swept_by = {"--predictor": {"Bc", "Bcm"}, "--I1": {"Ir", "I1mr"}}
    others = [events for option, events in swept_by.items() if option in command]
    stated = stated or (others[0] if others else OF_D1)
    assert stated <= counts.keys(), command
    assert counts.items() <= again.items(), command


def check(point, stated=None):
    command, counts = point
    (again,) = counted_by(command)
    check_holds(counts, again, command, stated)
    return command


def swept(line, *more):
    profile(f"sweep --out out {line}", *more)
    return points()


@pytest.mark.parametrize(
    ("line", "command"),
    [
        (
            "aes --impl ttable,bytewise --bytes 64,256 --seed 2,3 --size 1K,2K --assoc 2 --line 64",
            "run aes --impl bytewise --bytes 256 --seed 3 --D1 2K,2,64",
        ),
        (
            f"{AES} --cache I1 --size 256,512 --assoc full --line 32 --D1 1K,1,32",
            "run aes --bytes 256 --D1 1K,1,32 --I1 512,16,32",
        ),
        (
            f"{AES} --cache L2 --machine small --inclusion inclusive --size 32K,64K --assoc 4 "
            "--line 64",
            "sweep aes --bytes 256 --machine small --inclusion inclusive "
            "--cache L2 --size 64K --assoc 4 --line 64",
        ),
        (
            f"{AES} --cache LL --D1 256,1,64 --policy fifo --size 1K,2K --assoc 4 --line 64",
            "sweep aes --bytes 256 --D1 256,1,64 --replacement fifo "
            "--cache LL --size 2K --assoc 4 --line 64",
        ),
        (
            f"{AES} --policy random --random-seed 7 --no-write-allocate --write-through "
            "--size 512,1K --assoc 4 --line 16",
            "run aes --bytes 256 --replacement random --random-seed 7 --write-through "
            "--no-write-allocate --D1 1K,4,16",
        ),
        (f"{AES} --size 64 --assoc 1 --line 16,64", "run aes --bytes 256 --D1 64,1,64"),
        (
            "rsa --bits 256 --predictor bimodal:4..5 --predictor gshare:6:2..3 --btb 16,2",
            "run rsa --bits 256 --predictor gshare:6:3 --btb 16,2",
        ),
    ],
)
def test_a_kernels_point_is_measured_again(line, command):
    assert check(swept(line)[-1]) == f"profile {command}"


def test_a_run_has_the_first_levels_evictions_under_their_plain_name():
    options = "--cache LL --pass-writes --D1 256,1,64 --size 1K,2K --assoc 4 --line 64"
    command, counts = swept(f"{AES} {options}")[-1]
    for event in ("evictions", "writebacks", "writethroughs"):
        counts[event] = counts.pop(f"D1_{event}")
    assert check((command, counts)).startswith("profile run")


def test_a_program_keeps_its_odd_name_its_flags_and_its_swept_argument():
    write("it's a walk.c", WALK)
    found = swept(
        "--size 1K --assoc 2 --line 64 --opt O0,O1 --cflags '-DSTEP={N} -Wall' --env MORE=9",
        *("it's a walk.c", "--", "64..128", '$HOME "x" </script>'),
    )
    assert len({counts["Ir"] for _, counts in found}) == 4
    assert check(found[-1]).endswith("""-- 128 '$HOME "x" </script>'""")


def test_one_of_several_files_functions_and_values_is_chosen():
    for name, step in (("a.c", "3"), ("b.c", "17")):
        write(name, WALK.replace("STEP", step))
    found = swept(
        "a.c,b.c --size 512 --assoc 1 --line 32 --function main,walk --only cells "
        "--param n=50,90 -- {n} 1,2"
    )
    assert check(found[-1]) == (
        "profile run b.c --param n=90 --only cells --function walk --D1 512,1,32 -- '{n}' 1,2"
    )


def test_functions_stay_together_where_one_changed_the_build():
    write("a.c", WALK.replace("STEP", "3"))
    command, counts = swept("a.c --size 512 --assoc 1 --line 32 --function walk,helper -- 50")[0]
    again, _ = counted_by(command)
    check_holds(counts, again, command)


def test_a_trace_is_read_again_with_its_machine_file():
    write("my trace.txt", "".join(f"{n % 2} {n * n * 12 % 4096:x}\n" for n in range(500)))
    write("my board.toml", '[policy]\nreplacement = "fifo"\n')
    options = "--trace din --machine 'my board.toml' --size 128,256 --assoc 2,full --line 8"
    check(swept(f"'my trace.txt' {options}")[-1])


def test_own_parts_are_named_by_their_paths():
    Path("parts").mkdir()
    shutil.copy(next(ROOT.glob("templates/**/fifo.c")), "parts/mine.c")
    found = swept(f"{AES} --policy parts/mine.c --size 512,1K --assoc 4 --line 64")
    assert "--replacement parts/mine.c " in check(found[-1])


def test_a_sweep_from_python_gives_a_command_too():
    missrate.sweep(
        write("a.c", WALK),
        args=[[40, 80], "two words"],
        cflags=["-DSTEP=(2 + 3)"],
        env={"MORE": 5},
        I1={"size": "1K", "ways": 2, "line": 64},
        write_allocate=False,
        size=[512, 1024],
        assoc=2,
        line=64,
        out="out",
    )
    check(points()[-1], OF_D1)


def test_a_released_result_gives_a_command_too():
    shutil.copy(RELEASED / "inputs/walk.asm", ".")
    profile("report --out out", RELEASED / "sweep")
    assert check(points()[0]) == "profile run walk.asm --D1 256,1,32"


def changed_release(change):
    stored = json.loads((RELEASED / "sweep/result.json").read_text())
    change(stored)
    write("old/result.json", json.dumps(stored))
    profile("report old --out out")
    return points()[0][0]


def test_a_released_machine_files_policy_stays_with_the_swept_level():
    def to_i1(stored):
        stored["grid"]["level"] = "I1"
        stored["request"] |= {"cache": "I1", "machine": "board.toml"}
        for each in stored["measurements"]:
            machine = each["machine"]
            machine |= {"I1": machine["D1"], "D1": machine["I1"], "policy_level": "I1"}
            machine["policy"]["replacement"] = "fifo"
            each["counts"]["I1mr"] = 3

    command = changed_release(to_i1)
    assert "board.toml" not in command
    assert re.fullmatch("profile sweep .* --replacement fifo .* --cache I1 .*", command)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda stored: stored["request"].clear(), "does not record"),
        (lambda stored: stored.update(command="missrate.load('walk.asm')"), "does not record"),
        (lambda stored: stored["request"].update(from_a_later_release=1), "does not record"),
        (lambda stored: stored["request"].update(stdin="/dev/fd/63"), "a pipe"),
        (lambda stored: stored["request"].update(words=["other.asm"]), "which of its files"),
    ],
)
def test_no_command_is_better_than_a_wrong_one(change, reason):
    assert reason in changed_release(change)
