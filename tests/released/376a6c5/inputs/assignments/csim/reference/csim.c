#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct line {
    uint64_t number;    /* of the line in memory: its tag and its set together */
    uint64_t last_used; /* 0 while it is empty */
};

static struct line *cache;
static int set_bits, ways, line_bits;
static long hits, misses, evictions;

static void access_address(uint64_t address) {
    static uint64_t now;
    uint64_t number = address >> line_bits;
    struct line *set = cache + number % (1ul << set_bits) * ways, *oldest = set;
    now++;
    for (struct line *line = set; line < set + ways; line++) {
        if (line->last_used && line->number == number) {
            hits++;
            line->last_used = now;
            return;
        }
        if (line->last_used < oldest->last_used)
            oldest = line;
    }
    misses++;
    if (oldest->last_used)
        evictions++;
    *oldest = (struct line){number, now};
}

int main(int argc, char **argv) {
    FILE *trace = NULL;
    for (int option; (option = getopt(argc, argv, "s:E:b:t:")) != -1;) {
        if (option == 's')
            set_bits = atoi(optarg);
        else if (option == 'E')
            ways = atoi(optarg);
        else if (option == 'b')
            line_bits = atoi(optarg);
        else if (option == 't')
            trace = fopen(optarg, "r");
    }
    cache = calloc((size_t)ways << set_bits, sizeof *cache);
    if (!trace || !cache)
        return 1;

    char kind;
    uint64_t address;
    while (fscanf(trace, " %c %" SCNx64 ",%*d", &kind, &address) == 2) {
        if (kind != 'I')
            access_address(address);
        if (kind == 'M')
            access_address(address);
    }
    printf("hits:%ld misses:%ld evictions:%ld\n", hits, misses, evictions);
    return 0;
}
