"""Carries out a piece of advice on a C source, from its printed words alone.

What the words spell out is edited in. For the rest, a source says how it is indexed with macros,
which get their numbers from the words:

    PAD(name)           bytes after each row or element; 0 at first
    GAP(name, bytes)    bytes after every so many; 0 at first
    SKIP(name)          unused bytes at its start; 0 at first
    APART(name, bytes)  from one thread's part to the next; `bytes` at first
    CURED               1 once any advice is carried out
"""

import re

from support import measured, write

PRELUDE = """#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#define FOR(i, n) for (long i = 0; i < (n); i++)
#define BLOCK(type, count) ((type *)malloc(sizeof(type) * (count)))
#define PAD(name) 0
#define GAP(name, bytes) 0
#define SKIP(name) 0
#define APART(name, bytes) bytes
#define CURED 0
volatile long sink __attribute__((aligned(64)));
static unsigned seed = 1;
static unsigned draw(void) { return (seed = seed * 1664525 + 1013904223) >> 8; }
#define ON_THREADS(body) pthread_t t[3]; \\
    FOR(k, 3) { pthread_create(t + k, 0, body, (void *)k); } FOR(k, 3) pthread_join(t[k], 0);
__attribute__((noinline)) void work(void);
int main(void) { work(); }
"""
UNSIMULATED = r"If the work can be done in another order|If the blocks from|If this branch"


def write_program(source):
    return write("p.cpp" if "new " in source else "p.c", PRELUDE + source)


def counted(source, options):
    found = measured(f"{write_program(source)} --opt O1 --function work {options}")
    return found["counts"]["D1mr"] + found["counts"]["D1mw"], found


def carried_out(change, source):
    """Words that no rule here knows are an error."""
    lines = (PRELUDE + source).splitlines()

    def pointer_at(site):
        return re.search(r"(\w+) = ", lines[int(site[1]) - 1])[1]

    change = re.sub(r"the block from p\.c(?:pp)?:(\d+)", pointer_at, change)
    change = re.sub(r"^To align the records of \w+, ", "", change)
    source = source.replace("CURED", "1")
    if re.match(UNSIMULATED, change):
        return source
    for clause in re.split(r", and (?=declare|allocate|write)", change):
        matches = ((re.fullmatch(words, clause), edit) for words, edit in RULES.items())
        found, edit = next((pair for pair in matches if pair[0]), (None, None))
        assert found, f"There is no rule for: {clause}"
        source = edit(source, *found.groups())
    return source


def replaced(source, pattern, replacement):
    edited, times = re.subn(pattern, replacement, source)
    assert times, f"The source has no {pattern}"
    return edited


def number(text):
    return text.replace(",", "")


def fields_between(source, struct, additions):
    for field, before, after in re.findall(r"`(.*?)` between (\w+) and (\w+)", additions):
        pattern = rf"({struct} \{{[^}}]*\b{before};)( \w+ {after};)"
        source = replaced(source, pattern, rf"\1 {field}\2")
    return source


def declared_with(source, names, attribute):
    for name in re.split(", | and ", names):
        source = replaced(source, rf"(volatile [\w ]+ {name}(\[[^]]*\])?);", rf"\1 {attribute};")
    return source


def allocated_with(source, alignment, zeroing):
    aligned = rf"aligned_alloc({alignment}, (\1) * (\2));"
    if zeroing:
        aligned = rf"memset({aligned[:-1]}, 0, (\1) * (\2));"
        return replaced(source, r"calloc\((.*), (.*)\);", aligned)
    return replaced(source, r"malloc\((.*) \* (.*)\);", aligned)


def split(source, name, hot):
    """The array is of `struct item`, and is declared on a line of its own."""
    declared = re.search(r"struct item \{ (.*); \};", source)
    fields = {re.search(r" (\w+)", text)[1]: text for text in declared[1].split("; ")}
    cold = [field for field in fields if field not in hot.split(", ")]
    structs = "".join(
        f"struct {struct} {{ {'; '.join(fields[field] for field in some)}; }};"
        for struct, some in (("item", hot.split(", ")), ("rest", cold))
    )
    array = re.search(rf".*struct item \*?{name}\b.*", source)[0]
    other = re.sub(rf"\b{name}\b", "others", array).replace("item", "rest")
    source = source.replace(declared[0], structs).replace(array, f"{array}\n{other}")
    return re.sub(rf"\b{name}(\[\w+\]\.({'|'.join(cold)})\b)", r"others\1", source)


RULES = {
    r"Pad each (?:row|element) of (\w+) by (\d+) bytes": lambda source, name, by: replaced(
        source, rf"PAD\({name}\)", by
    ),
    r"Leave (\d+) unused bytes after every ([\d,]+) bytes of (\w+)": (
        lambda source, by, every, name: replaced(source, rf"GAP\({name}, {number(every)}\)", by)
    ),
    r"Make (\w+) ([\d,]+) bytes longer, and leave its first \2 bytes unused": (
        lambda source, name, by: replaced(source, rf"SKIP\({name}\)", number(by))
    ),
    r"Put the threads' parts of (\w+) ([\d,]+) bytes apart": lambda source, name, apart: replaced(
        source, rf"APART\({name}, \d+\)", number(apart)
    ),
    r"Add `(.*)` at the end of (struct \w+)": lambda source, field, struct: replaced(
        source, rf"({struct} \{{[^}}]*)", rf"\1{field} "
    ),
    r"In (struct \w+), put (.*)": fields_between,
    r"[Dd]eclare (?:each of )?(.*) with `(.*)`": declared_with,
    r"move the first to the block's start, or to a multiple of \d+ bytes after that": (
        lambda source: replaced(source, r"\(raw \+ \d+\)", "raw")
    ),
    r"write `(.*)` before the name of struct (\w+) \(in C\+\+17 or later\)": (
        lambda source, alignment, name: replaced(
            source, f"struct {name} ", f"struct {alignment} {name} "
        )
    ),
    r"allocate the block with `aligned_alloc\((\d+), bytes\)`( and zero it with `memset`)?": (
        allocated_with
    ),
    r"Split (\w+) into one array of (.*) and another of its other fields": split,
}
