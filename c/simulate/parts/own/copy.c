/* Loads a copy of a user's part. The loader gives one copy a file, so each gets its own file. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "own.h"

enum { MOST_PRINTED = 4000, LARGEST_LIBRARY = 1 << 30 };

static ssize_t print_some(void *unused, const char *text, size_t length) {
    static atomic_size_t printed;
    size_t before = atomic_fetch_add(&printed, length);
    if (before <= MOST_PRINTED)
        fwrite(text, 1, MIN(length, MOST_PRINTED - before), stderr);
    if (before <= MOST_PRINTED && before + length > MOST_PRINTED)
        fputs("\n(The part printed more, which is left out.)\n", stderr);
    return length;
}

static char *unescaped(const char *text) {
    char *plain = present(strdup(text)), *end = plain;
    for (; *text; text++, end++) {
        *end = *text;
        if (*text == '%' && sscanf(text + 1, "%2hhx", (unsigned char *)end) == 1)
            text += 2;
    }
    *end = 0;
    return plain;
}

/* It stays open, or the next would get the same name, and so the same copy. */
static int new_file_like(const char *path) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    int original = open(path, O_RDONLY), file = syscall(SYS_memfd_create, "part", 0);
    if (original < 0 || file < 0 || sendfile(file, original, NULL, LARGEST_LIBRARY) < 0)
        err(1, "cannot copy %s", path);
    close(original);
    return file;
}

struct copy copy_load(const struct description *part) {
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d",
             new_file_like(unescaped(text_of(part, "library"))));
    struct copy copy = {text_of(part, "name"), dlopen(path, RTLD_NOW)};
    if (!copy.library)
        errx(1, "cannot load a part: %s", dlerror());
    FILE *output = present(fopencookie(NULL, "w", (cookie_io_functions_t){.write = print_some}));
    setbuf(output, NULL);
    void (*print_to)(FILE *) = dlsym(copy.library, "missrate_print_to");
    print_to(output);
    return copy;
}
