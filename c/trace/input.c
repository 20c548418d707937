#include "input.h"

#define LARGEST_COPY (4ull << 30)

size_t input_read(struct input *input, void *into, size_t bytes) {
    size_t got = fread(into, 1, bytes, input->file);
    if (ferror(input->file))
        err(1, "cannot read the trace");
    if (input->copy && (input->copied += got) > LARGEST_COPY)
        errx(EXIT_BAD_INPUT, "Belady's optimum must hold the whole run, and is limited to a trace "
                             "of 4 GiB. Give the program less work");
    if (input->copy && fwrite(into, 1, got, input->copy) != got)
        err(1, "cannot keep the trace in the temporary folder");
    return got;
}

void input_keep(struct input *input) {
    if (input->file == stdin && !(input->copy = tmpfile()))
        err(1, "cannot keep the trace in the temporary folder");
}

void input_rewind(struct input *input) {
    if (input->copy)
        input->file = input->copy;
    input->copy = NULL;
    if (fseek(input->file, 0, SEEK_SET))
        err(1, "cannot keep the trace in the temporary folder");
}
