"""The comment for a pull request, and the manual's recipe for CI."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import missrate
from missrate.model.result import Caveat
from missrate.report.document import Sentences, all_blocks
from missrate.report.formats.markdown_text import bullets
from support import PROFILE, ROOT, profile, run, write
from test_gates import counted

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
BLUR = """
    int image[128][128];
    __attribute__((noipa)) void blur(void) {
        for (int i = 0; i < 128; i++)
            for (int j = 0; j < 128; j++)
                ((volatile int *)image[i])[j] += 1;
    }
"""


def pieces(markdown):
    """What a parser finds in each paragraph, item and cell."""
    return [token.children for token in MARKDOWN.parse(markdown) if token.type == "inline"]


def as_read(markdown):
    return ["".join(piece.content for piece in some) for some in pieces(markdown)]


def test_the_verdict_comes_first_and_the_library_gives_the_same():
    counted("before", {"blur": 100, "edge": 900, "same": 5})
    counted("after", {"blur": 600, "edge": 900, "same": 5})
    gates = "edge:Ir=0,blur:Ir=5%"
    printed = profile(
        f"compare before after --format markdown --fail-above {gates}", status=1
    ).stdout
    assert printed == missrate.compare("before", "after", fail_above=gates).markdown()
    read = as_read(printed)
    assert read[0] == "FAILED: 1 of 2 limits exceeded"
    assert read[1].startswith("FAILED: Ir of blur") and read[2].startswith("Passed: Ir of edge")
    table = "|".join(read)
    assert "|instructions (simulated)|1,005|1,505|+49.75%|" in table
    assert "|Function, own cost|Instructions|blur|+500|Line|Instructions|a.cpp:1|+500|" in table
    assert "Obtained with cachegrind (imported)." in table and "nothing was run again" in table
    assert profile("compare before before --format markdown").stdout.startswith("### No gate")
    with pytest.raises(missrate.InputError, match="Only `compare`"):
        missrate.load("before").markdown()


def test_names_stay_text():
    names = [
        "operator|(A<int>, B*)",
        "memcpy@GLIBC @team",
        "{lambda()#12}",
        "a`b``<img src=x>",
        "__x__",
    ]
    before, after = (counted(f"@old #{n}", dict.fromkeys(names, n)) for n in (1, 2))
    comment = missrate.compare(before, after, fail_above=[f"{n}:Ir=0" for n in names]).markdown()
    read = as_read(comment)
    assert {"operator|", "memcpy@GLIBC @team", "{lambda#12}", "a`b``<>", "__x__"} <= set(read)
    assert all(any(f"Ir of {name} (own" in text for text in read) for name in names)
    for piece in (piece for some in pieces(comment) for piece in some):
        assert piece.type == "code_inline" or not re.search("[@#<|]", piece.content)


@given(
    st.lists(st.sampled_from([*"a1 .:-+*_`\\|<>[]()!&;#@~$=\n", "www.a.b", "GH-1", "://"])).map(
        "".join
    )
)
def test_any_sentence_reads_as_it_was_written(text):
    sentence = " ".join(f"A {text}".split())[:500].strip()
    (found,) = pieces(bullets([sentence]))
    assert "".join(piece.content for piece in found) == sentence
    assert {piece.type for piece in found} <= {"text", "code_inline"}
    assert not any(re.search(r"[@#$]|://|GH-1", p.content) for p in found if p.type == "text")


def test_every_warning_of_the_page_is_in_the_comment():
    before, after = (missrate.load(ROOT / "tests/released/run") for _ in range(2))
    after.result.tools["valgrind"] = "9.9"
    after.result.measurements[0].caveats = [Caveat(kind="clock", text="It read the clock.")]
    report = missrate.compare(before, after, fail_above="Ir=0")
    read = as_read(report.markdown())
    assert read[0].endswith("but the sides were measured differently")
    assert "After: It read the clock." in read
    assert any(text.startswith("The tools differ: valgrind") for text in read)
    warnings = [b for b in all_blocks(report.page.sections) if isinstance(b, Sentences)]
    assert warnings and {text for block in warnings for text in block.sentences} <= set(read)


def test_a_comment_is_bounded():
    names = [f"f{n}_{'|`' * 400}" for n in range(60)]
    before, after = (missrate.load(counted(f"p{n}", dict.fromkeys(names, n))) for n in (1, 2))
    after.result.measurements[0].caveats = [Caveat(kind="a", text=name * 9) for name in names]
    comment = missrate.compare(before, after, fail_above=[f"{n}:Ir=0" for n in names]).markdown()
    assert len(comment) < 45_000 and comment.startswith("### FAILED: 60 of 60")
    assert re.search(r"has \d+ more verdicts.*has \d+ more notes", comment, re.DOTALL)


@pytest.mark.parametrize("kind", ["sweep", "bench", "leaks", "study", "grade", "imported"])
def test_every_kind_of_result_has_a_comment(kind):
    stored = ROOT / "tests/released" / kind
    assert "### No gate was set\n" in missrate.compare(stored, stored).markdown()


def test_the_manual_s_recipe():
    (recipe,) = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text())
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=0"]

    def commit(source):
        write("src/blur.c", source)
        run(*git, "add", "src")
        run(*git, "commit", "-m", "Change blur")

    def check():
        path = f"{Path(PROFILE).parent}:{os.environ['PATH']}"
        argv = ["sh", write("compare.sh", recipe), "main"]
        done = subprocess.run(
            argv, env=os.environ | {"PATH": path}, capture_output=True, check=False
        )
        assert len(run(*git, "worktree", "list").splitlines()) == 1
        return done.returncode, as_read(Path("reports/comment.md").read_text())

    run(*git, "init", "-b", "main")
    write("src/main.c", "void blur(void);\nint main(void) { blur(); }\n")
    commit(BLUR)
    run(*git, "switch", "-c", "request")
    commit("    /* A comment moves the lines. */" + BLUR)
    status, read = check()
    assert (status, read[0]) == (
        0,
        "Passed: 0 of 2 limits exceeded",
    ) and "No count changed." in read

    commit(BLUR.replace("image[i])[j]", "image[j])[i]"))
    status, read = check()
    assert status == 1 and read[0].startswith("FAILED") and "differently" not in read[0]
    # By rows each of 1,024 lines misses once, and by columns each of 128 * 128 accesses does.
    was, now = re.search(
        r"blur \(with its callees\) went from (\S+) to (\S+)", " ".join(read)
    ).groups()
    assert [int(n.replace(",", "")) for n in (was, now)] == pytest.approx([1024, 16384], abs=3)
    assert "blur" in read and "main" not in read
    assert any(text.startswith("src/blur.c:5 (edited)") for text in read)
