"""Advice for data that is not one plain array, carried out from its printed words alone.

The sources are indexed with macros, which are 0 at first and get their numbers from the words:

    TAIL            unused bytes at the end of each block
    MORE, START(k)  bytes that each staggered array gains, and where the k-th then starts
    GAPS(offset)    unused bytes below the part of an arena that started there
    PAD             bytes after each row of 512 bytes within a block
    SPLIT           1 once the structs are split; the words must name the fields of `struct hot`
"""

import re

import pytest

from literal_advice import counted

UNCHANGED = {"TAIL": 0, "MORE": 0, "START(k)": 0, "GAPS(offset)": 0, "PAD": 0, "SPLIT": 0}
SMALL = "--D1 4K,2,64"
NAMES = "abcdefghmnop"
SIDE_BY_SIDE = " + ".join(f"{name}[i + START({k}) / 4]" for k, name in enumerate(NAMES))
ITEMS = """
    struct item { double x; char name[80]; double vx; };
    #if SPLIT
    struct hot { double x; double vx; }; struct cold { char name[80]; };
    #define T struct hot
    #define AND_THE_REST(n) sink += !BLOCK(struct cold, n)
    #else
    #define T struct item
    #define AND_THE_REST(n) 0
    #endif
"""
MOVE_ITEMS = "FOR(r, 4) FOR(k, 3) FOR(i, N) p[k][i].x += p[k][i].vx;"

# The kind of advice, how it begins, the options, and a source.
FAULTY = {
    "aligned columns": ("shift", "Stagger the 12 blocks from", "", """
        volatile float *column[12];
        void work(void) {
            FOR(k, 12) column[k] = (float *)((char *)aligned_alloc(4096, 8192 + MORE) + START(k));
            FOR(i, 2048) FOR(k, 12) sink += column[k][i]; }"""),
    "mapped columns of two sizes": ("shift", "Stagger the 4 blocks from", SMALL, """
        volatile int *column[4];
        void work(void) {
            FOR(k, 4) column[k] = (int *)(BLOCK(char, (k % 2 ? 200000 : 300000) + MORE) + START(k));
            FOR(i, 20000) FOR(k, 4) sink += column[k][i]; }"""),
    "rows that malloc rounds up to 1,024": ("pad-rows", "Add 64 unused bytes", "", """
        volatile int *row[300]; char *label[300];
        void work(void) {
            FOR(i, 300) { row[i] = (int *)BLOCK(char, 972 + TAIL);
                label[i] = BLOCK(char, 20); }
            FOR(j, 243) FOR(i, 300) row[i][j] = 1; }"""),
    "a vector of rows": ("pad-rows", "Add 64 unused bytes", "", """
        #include <vector>
        using Grid = std::vector<std::vector<double>>;
        void work(void) {
            Grid &grid = *new Grid(64, std::vector<double>(510 + TAIL / 8));
            FOR(r, 2) FOR(j, 510) FOR(i, 64) sink += grid[i][j]; }"""),
    "matrices from one function": ("pad-rows", "Leave 64 unused bytes after every 512 bytes of each of the 2", SMALL, """
        enum { ROW = 128 + PAD / 4 };
        __attribute__((noinline)) int *matrix(void) { return BLOCK(int, 16 * ROW); }
        void work(void) { volatile int *a = matrix(), *b = matrix();
            FOR(r, 9) FOR(j, 128) FOR(i, 16) sink += a[i * ROW + j];
            FOR(r, 9) FOR(j, 128) FOR(i, 16) sink += b[i * ROW + j]; }"""),
    "a tile of a matrix": ("pad-rows", "Leave 64 unused bytes after every 512 bytes", SMALL, """
        enum { ROW = 128 + PAD / 4 };
        void work(void) { volatile int *m = BLOCK(int, 128 * ROW);
            FOR(r, 200) FOR(i, 16) FOR(j, 16) sink += m[i * ROW + j]; }"""),
    "an arena that is cleared": ("shift", "Leave 64 unused bytes before each", SMALL, """
        #define AT(offset) ((volatile int *)(arena + (offset) + GAPS(offset)))
        void work(void) {
            char *arena = BLOCK(char, 40960 + GAPS(40960));
            FOR(i, 10240) ((volatile int *)arena)[i] = 0;
            FOR(r, 5) FOR(i, 2048) AT(0)[i] = AT(8192)[i] + AT(20480)[i] + AT(30720)[i]; }"""),
    "a global arena, through a table": ("shift", "Leave 64 unused bytes before each", SMALL, """
        char arena[53248 + GAPS(53248)];
        long offset[] = {0, 8192, 16384, 24576, 32768, 45056};
        volatile int *column[6];
        void work(void) {
            FOR(k, 6) column[k] = (int *)(arena + offset[k] + GAPS(offset[k]));
            FOR(r, 3) FOR(i, 1536) FOR(k, 6) sink += column[k][i]; }"""),
    "twelve globals": ("shift", "Stagger a, b, c, d, e, f, g, h, m, n, o and p:", "", f"""
        volatile int {", ".join(f"{name}[4096 + MORE / 4]" for name in NAMES)};
        void work(void) {{ FOR(i, 4096) sink += {SIDE_BY_SIDE}; }}"""),
    "aligned globals": ("shift", "Stagger a, b, c and d:", SMALL, """
        _Alignas(4096) volatile int a[4096 + MORE / 4], b[4096 + MORE / 4], c[4096 + MORE / 4], d[4096 + MORE / 4];
        #define AT(array, k) array[i + START(k) / 4]
        void work(void) { FOR(i, 4096) AT(a, 0) = AT(b, 1) + AT(c, 2) + AT(d, 3); }"""),
    "blocks from four lines": ("shift", "Stagger the blocks from", SMALL, """
        #define ARRAY(k) (int *)(BLOCK(char, 200000 + MORE) + START(k))
        void work(void) {
            volatile int *a = ARRAY(0);
            volatile int *b = ARRAY(1);
            volatile int *c = ARRAY(2);
            volatile int *d = ARRAY(3);
            FOR(i, 20000) a[i] = b[i] + c[i] + d[i]; }"""),
    "structs behind a global": ("split-struct", "Split each of the 3 blocks", "", ITEMS + f"""
        enum {{ N = 3000 }}; volatile T *p[3];
        void work(void) {{
            FOR(k, 3) p[k] = BLOCK(T, N), AND_THE_REST(N);
            {MOVE_ITEMS} }}"""),
    "structs behind a block": ("split-struct", "Split each of the 3 blocks", SMALL, ITEMS + f"""
        enum {{ N = 900 }}; volatile T **p;
        void work(void) {{
            p = BLOCK(volatile T *, 3);
            FOR(k, 3) p[k] = BLOCK(T, N), AND_THE_REST(N);
            {MOVE_ITEMS} }}"""),
}  # fmt: skip

SOUND = {
    "six columns in eight ways": """
        volatile int *column[6];
        void work(void) {
            FOR(k, 6) column[k] = aligned_alloc(4096, 16384);
            FOR(r, 3) FOR(i, 4096) FOR(k, 6) sink += column[k][i]; }""",
    "rows of 4,096 bytes, which malloc puts 4,112 apart": """
        volatile int *row[24];
        void work(void) {
            FOR(i, 24) row[i] = BLOCK(int, 1024);
            FOR(j, 1024) FOR(i, 24) sink += row[i][j]; }""",
    "an arena whose arrays are walked in turn": """
        volatile int arena[12 * 4096];
        void work(void) { FOR(r, 2) FOR(k, 12) FOR(i, 4096) sink += arena[(k * 5 % 12) * 4096 + i]; }""",
}


def with_macros(source, macros):
    lines = [
        f"#undef {name.split('(')[0]}\n#define {name} ({value})\n" for name, value in macros.items()
    ]
    return "".join(lines) + source


def macros_from(change):
    """Words that no rule here knows are an error."""
    change = re.sub(r"(?<=\d),(?=\d)", "", change)
    if found := re.fullmatch(
        r"Add (\d+) unused bytes to the end of each of the \d+ blocks .*", change
    ):
        return {"TAIL": found[1]}
    if found := re.fullmatch(r"Leave (\d+) unused bytes after every 512 bytes of .*", change):
        return {"PAD": found[1]}
    if found := re.fullmatch(
        r"Stagger .*: make each (\d+) bytes longer, and leave (\d+) more bytes unused at the start "
        r"of each than of the one before",
        change,
    ):
        return {"MORE": found[1], "START(k)": f"(k) * {found[2]}"}
    if found := re.fullmatch(
        r"Leave (\d+) unused bytes before each of the parts of .* that start (.*) bytes into it",
        change,
    ):
        starts = map(int, re.split(", | and ", found[2]))
        return {"GAPS(offset)": " + ".join(f"((offset) >= {at}) * {found[1]}" for at in starts)}
    assert re.fullmatch(r"Split each of .* into one array of x, vx and another of its .*", change)
    return {"SPLIT": 1}


@pytest.mark.parametrize("name", FAULTY)
def test_the_advice_carried_out_word_for_word_comes_true(name):
    kind, beginning, options, source = FAULTY[name]
    misses, faulty = counted(with_macros(source, UNCHANGED), f"{options} --explain")
    advice = next(piece for piece in faulty["advice"] if piece["kind"] == kind)
    assert advice["change"].startswith(beginning)
    cured, _ = counted(with_macros(source, UNCHANGED | macros_from(advice["change"])), options)
    assert advice["misses_predicted"] == pytest.approx(cured, rel=0.05)
    assert cured < misses / 2
    if kind == "split-struct":
        fields = faulty["explanation"]["usage"][advice["data"]]["fields"]
        count = int(re.search(r"N = (\d+)", source)[1])
        # 4 rounds of 3 blocks: x is read and written, and vx is read.
        by_hand = {"x": 24 * count, "name": 0, "vx": 12 * count}
        assert {field["name"]: field["accesses"] for field in fields} == by_hand


@pytest.mark.parametrize("name", SOUND)
def test_sound_layouts_get_none(name):
    assert counted(SOUND[name], "--explain")[1]["advice"] == []


def test_rows_in_the_holes_of_freed_blocks_are_left_alone():
    """Longer rows would not fit the holes, so nothing says where they would lie."""
    source = """
        volatile int *row[40]; char *volatile old[80];
        void work(void) {
            FOR(i, 80) old[i] = malloc(4080);
            FOR(i, 40) free(old[2 * i]);
            FOR(i, 40) row[i] = malloc(4080);
            FOR(j, 500) FOR(i, 40) sink += row[i][j]; }"""
    misses, found = counted(source, "--explain")
    assert misses > 40 * 500
    assert not {piece["kind"] for piece in found["advice"]} & {"pad-rows", "shift"}
