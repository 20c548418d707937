/* The buffer of frames, and the pipe that it is emptied into. */
#include "tool.h"

enum { PROGRESS_STEP = 1 << 24 };

static record buffer[MOST_FRAME_WORDS];
static record *open_frame = buffer; /* the header of the frame that generated code is filling */
static ULong counted_instructions, counting_since, told_instructions;
static Bool started;
/* tool.h describes them. Their frames are gone once the buffer is written. */
static struct mark {
    record *frame;
    ULong instructions, counted;
} mark, held;

/* With --follow: the frames that say what is where. A child inherits its parent's translations and
 * memory, so its simulator must be told all of that again. */
static record *history;
static SizeT history_words, history_room;

record *cursor = buffer + 1;
record *const nearly_full = buffer + MOST_FRAME_WORDS - MOST_BLOCK_WORDS;
ULong instructions, counting;

static void write_all(const void *bytes, SizeT length) {
    while (length > 0 && options.descriptor >= 0) {
        Int written = VG_(write)(options.descriptor, bytes, VG_MIN(length, sizeof buffer));
        if (written <= 0) {
            VG_(fmsg)("the simulator stopped reading the trace\n");
            VG_(exit)(1);
        }
        bytes = (const char *)bytes + written, length -= written;
    }
}

static void close_frame(enum frame_type type) {
    struct frame header = {type, cursor - open_frame - 1};
    VG_(memcpy)(open_frame, &header, sizeof header);
    open_frame = cursor++;
}

static void close_recording(void) {
    if (started && cursor > open_frame + 1)
        close_frame(options.recording == RECORD_BLOCKS ? FRAME_BLOCKS : FRAME_ACCESSES);
    cursor = open_frame + 1;
}

static void write_buffer(void) {
    write_all(buffer, (open_frame - buffer) * sizeof(record));
    mark.frame = held.frame = NULL;
    open_frame = buffer;
    cursor = buffer + 1;
}

/* runner/missrate/tools/progress.py adds these lines up. */
void channel_tell_progress(void) {
    if (options.guard || instructions - told_instructions < PROGRESS_STEP)
        return;
    VG_(umsg)("tracer: ran %llu more\n", instructions - told_instructions);
    told_instructions = instructions;
}

/* Unlike a limit on time, this one ends an endless loop at the same point on every computer. */
void channel_flush(void) {
    if (options.most_instructions && instructions > (ULong)options.most_instructions)
        refuse("instruction", options.most_instructions);
    close_recording();
    write_buffer();
}

static void remember(const record *frame, SizeT words) {
    if (history_words + words > history_room) {
        history_room = 2 * (history_words + words);
        history = VG_(realloc)("history", history, history_room * sizeof(record));
    }
    VG_(memcpy)(history + history_words, frame, words * sizeof(record));
    history_words += words;
}

/* Leaves room for a whole translation, since generated code may be what called it. */
void channel_send(enum frame_type type, const ULong *words, UInt count) {
    close_recording();
    if (cursor + count >= nearly_full)
        channel_flush();
    VG_(memcpy)(cursor, words, count * sizeof *words);
    cursor += count;
    close_frame(type);
    if (options.follow && type != FRAME_COUNTING && type != FRAME_END)
        remember(open_frame - count - 1, count + 1);
}

void channel_start(void) {
    if (!mark.frame)
        close_recording();
    started = True;
}

ULong channel_counted(void) {
    return counted_instructions + (counting ? instructions - counting_since : 0);
}

void channel_mark(void) {
    if (!held.frame)
        channel_flush();
    channel_send(FRAME_COUNTING, &counting, 1);
    mark = (struct mark){open_frame - 2, instructions, channel_counted()};
    if (mark.counted == 0)
        held = mark;
}

void channel_hold(void) {
    held = mark;
}

Bool channel_take_back(void) {
    if (mark.counted != held.counted && !held.frame)
        return False;
    for (record *at = held.frame; at && at < mark.frame; at += 1 + ((struct frame *)at)->words)
        if (((struct frame *)at)->type == FRAME_COUNTING)
            at[1] = False;
    mark.counted = held.counted;
    return True;
}

void channel_end_mark(Bool counts_as_now) {
    if (mark.frame && counts_as_now) {
        mark.frame[1] = counting;
        counted_instructions = mark.counted, counting_since = mark.instructions;
    }
    mark.frame = NULL;
}

void channel_set_counting(Bool on) {
    if (on == counting)
        return;
    if (on)
        follow_on_counting();
    if (counting)
        counted_instructions += instructions - counting_since;
    counting_since = instructions;
    counting = on;
    channel_send(FRAME_COUNTING, &counting, 1);
}

/* Returns the instructions that were counted. */
ULong channel_close(void) {
    options.most_instructions = 0;
    channel_set_counting(False);
    channel_send(FRAME_END, &counted_instructions, 1);
    write_buffer();
    return counted_instructions;
}

/* For a forked child. What is in the buffer is its parent's work, which the parent will send. */
void channel_start_again(void) {
    open_frame = buffer;
    cursor = buffer + 1;
    counted_instructions = 0;
    mark = held = (struct mark){0};
    counting_since = told_instructions = instructions;
    write_all(history, history_words * sizeof(record));
    channel_send(FRAME_COUNTING, &counting, 1);
}

void channel_announce_running(UInt thread, Bool is_new) {
    static UInt last;
    if (options.calls && (is_new || thread != last || SCHEDULES))
        channel_send(FRAME_MARKER, (ULong[]){RUNS, last = thread, is_new}, 3);
}
