"""A heap block has a type only if the program's own pointer to that block has it."""

import pytest

import support
from support import measured, write

BLOCKS = """
    #include <stdlib.h>
    #include <time.h>
    struct body { long x, y, z, mass; };
    typedef struct { long a, b, c, d; } same_size;
    struct text { long length, room; int letters[]; };
    same_size *volatile global;
    struct { int count; struct body *volatile items; } world;
    __attribute__((noinline)) void *xmalloc(size_t size) {
        void *block = malloc(size);
        if (!block) abort();
        return block;
    }
    #define WALK(block) for (int at = 0; at < 1 << 16; at += 64) (void)((volatile char *)(block))[at]
    __attribute__((noinline)) void walk(void *block, struct timespec *time) { WALK(block); }
    int main(void) {
        struct body *local = malloc(1 << 16); WALK(local);
        global = malloc(1 << 16); WALK(global);
        world.items = malloc(1 << 16); WALK(world.items);
        struct body *wrapped = xmalloc(1 << 16); WALK(wrapped);
        int *plain = malloc(1 << 16); WALK(plain);
        struct text *header = malloc(1 << 16); WALK(header);
        walk(malloc(1 << 16), 0);
    }
"""
TYPES = {16: "struct body", 17: "same_size", 18: "struct body", 19: "struct body"}


def types_by_line(options):
    usage = measured(f"{options} --explain")["explanation"]["usage"]
    return {
        int(name.rpartition(":")[2]): block["struct"]
        for name, block in usage.items()
        if block["struct"]
    }


@pytest.mark.parametrize("options", ["--opt O0", "--opt O0 --arch 32", "--opt O0 --cc clang"])
def test_each_block_has_its_own_pointers_type_or_none(options):
    write("blocks.c", BLOCKS)
    assert types_by_line(f"blocks.c {options}") == TYPES


def test_an_optimised_program_of_a_newer_compiler_has_no_wrong_type():
    write("blocks.c", BLOCKS)
    found = types_by_line(f"blocks.c --cc {support.newer_compiler()}")
    assert found.items() <= TYPES.items()
    assert {17, 18} <= found.keys()


@pytest.mark.parametrize("is_newer", [False, True])
def test_a_vector_has_its_elements_type_and_no_other(is_newer):
    write(
        "vectors.cpp",
        """
        #include <vector>
        struct Body { volatile long x, y; };
        int main(int count, char **) {
            std::vector<Body> bodies(4096 * count);
            std::vector<int> cells(16384 * count);
            for (int round = 0; round < 12; round++)
                for (int at = 0; at < 4096; at += 4) bodies[at].x += cells[4 * at];
        }
        """,
    )
    compiler = support.newer_compiler() if is_newer else "gcc"
    assert types_by_line(f"vectors.cpp --cc {compiler}") == {4: "struct Body"}


def test_a_block_in_the_place_of_a_freed_one_does_not_inherit_its_type():
    write(
        "reuse.c",
        """
        #include <pthread.h>
        #include <stdlib.h>
        struct pair { long left, right; } *volatile pair;
        static inline __attribute__((always_inline)) void *get(int size) { return malloc(size); }
        void *add(void *at) { for (int i = 0; i < 1000; i++) ++*(volatile long *)at; return 0; }
        int main(void) {
            pair = get(16), free(pair);
            long *counts = get(16);
            pthread_t other;
            pthread_create(&other, 0, add, counts), add(counts + 1), pthread_join(other, 0);
        }
        """,
    )
    worst = measured("reuse.c --cores 2")["multicore"]["lines"][0]
    assert worst["counts"]["false_sharing"] > 100
    assert worst["holder"] is None
