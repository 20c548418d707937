/* The buffer of records, and the pipe that it is emptied into. */
#include "tool.h"

#include "pub_tool_libcfile.h"

/* Valgrind's own: moves a descriptor to where the program can neither see nor close it. */
extern Int VG_(safe_fd)(Int);

static record buffer[MOST_FRAME_WORDS];
static record *open_frame = buffer;
static ULong counted_instructions, earlier_instructions;
/* Nothing before the function's first entry is sent, which is what makes its caches cold. */
static Bool started;

record *cursor = buffer + 1;
record *const nearly_full = buffer + MOST_FRAME_WORDS - MOST_BLOCK_RECORDS;
ULong instructions;
Bool counting;

static void write_all(const void *bytes, Int length) {
    while (length > 0 && options.descriptor >= 0) {
        Int written = VG_(write)(options.descriptor, bytes, length);
        if (written <= 0) {
            VG_(fmsg)("the simulator stopped reading the trace\n");
            VG_(exit)(1);
        }
        bytes = (const char *)bytes + written, length -= written;
    }
}

static void close_frame(void) {
    struct frame header = {counting ? FRAME_COUNTED : FRAME_UNCOUNTED, cursor - open_frame - 1};
    VG_(memcpy)(open_frame, &header, sizeof header);
    open_frame = started ? cursor : buffer;
    cursor = open_frame + 1;
}

void channel_open(void) {
    options.descriptor = VG_(safe_fd)(options.descriptor);
    started = counting = options.functions == 0;
}

static void write_buffer(void) {
    close_frame();
    write_all(buffer, (open_frame - buffer) * sizeof(record));
    open_frame = buffer;
    cursor = buffer + 1;
}

/* Unlike a limit on time, this one ends an endless loop at the same point on every computer. */
void channel_flush(void) {
    if (options.most_instructions &&
        earlier_instructions + instructions > (ULong)options.most_instructions)
        guard_refuse("instruction", options.most_instructions);
    write_buffer();
}

void channel_set_counting(Bool on) {
    if (on == counting)
        return;
    if (cursor >= nearly_full)
        write_buffer();
    else
        close_frame();
    counted_instructions += counting ? instructions : 0;
    earlier_instructions += instructions;
    instructions = 0;
    counting = on;
    started = True;
}

/* Goes ahead of the records still in the buffer. */
void channel_send(enum frame_type type, const ULong *words, UInt count) {
    struct frame header = {type, count};
    write_all(&header, sizeof header);
    write_all(words, count * sizeof *words);
}

void channel_close(void) {
    channel_set_counting(False);
    write_buffer();
    channel_send(FRAME_END, &counted_instructions, 1);
}

/* A forked child must not write into its parent's trace. */
void channel_abandon(ThreadId thread) {
    VG_(close)(options.descriptor);
    options.descriptor = -1;
}
