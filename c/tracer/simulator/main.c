/* Reads a trace from standard input, simulates what the plan asks for, and prints JSON.
 * The traced program can write to the same memory as the tool, so no frame is trusted. */
#include <stdio.h>

#include "detail.h"
#include "regions.h"
#include "sweep.h"

enum { EXIT_PARTIAL_TRACE = 3 };

static void read_exactly(void *into, size_t bytes) {
    if (fread(into, 1, bytes, stdin) != bytes)
        errx(EXIT_PARTIAL_TRACE, "the trace ends early");
}

int main(int argc, char **argv) {
    static record words[MOST_FRAME_WORDS + 4];
    if (argc < 2)
        errx(2, "the arguments are listed in plan.h");
    read_plan(argv + 1);
    bool sweeping = plan.point_count > 0;
    sweeping ? sweep_start() : detail_start();

    struct frame frame;
    do {
        read_exactly(&frame, sizeof frame);
        if (frame.words > MOST_FRAME_WORDS || frame.type > FRAME_END)
            errx(EXIT_PARTIAL_TRACE, "the trace is damaged");
        bool has_records = frame.type == FRAME_COUNTED || frame.type == FRAME_UNCOUNTED;
        record *into = sweeping && has_records ? sweep_room(frame.words) : words;
        read_exactly(into, frame.words * sizeof *into);

        if (has_records)
            (sweeping ? sweep_take : detail_take)(into, frame.words, frame.type == FRAME_COUNTED);
        else if (frame.type == FRAME_ENTRY && plan.linked_entry)
            load_offset = words[0] - plan.linked_entry;
        else if (frame.type == FRAME_STACK || frame.type == FRAME_LIBRARY)
            regions_add(frame.type == FRAME_STACK ? REGION_STACK : REGION_LIBRARIES, words[0],
                        words[1]);
        else if (frame.type == FRAME_SITE && !sweeping) {
            words[MAX(frame.words, 2)] = 0;
            detail_name_site(words[0], words[1], (const char *)(words + 2));
        }
    } while (frame.type != FRAME_END);

    printf("{\"instructions\": %llu", words[0]);
    sweeping ? sweep_finish() : detail_finish();
    puts("}");
}
