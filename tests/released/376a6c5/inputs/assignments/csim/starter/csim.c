#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int set_bits, ways, line_bits;
static long hits, misses, evictions;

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
    if (!trace)
        return 1;

    char kind;
    uint64_t address;
    while (fscanf(trace, " %c %" SCNx64 ",%*d", &kind, &address) == 2) {
        /* Look the address up in your cache, and count what happens. */
    }
    printf("hits:%ld misses:%ld evictions:%ld\n", hits, misses, evictions);
    return 0;
}
