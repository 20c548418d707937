/* Fills A, calls your transpose, and prints B. Arguments: rows, columns, and a seed, or - to
 * read A from standard input.
 *
 * Without the C library and with the optimiser, a class is graded in half the time. Your own code
 * is not optimised. */
#pragma GCC optimize("O2")

enum { MOST = 256 };

/* Each starts on a line, and they are 262,144 bytes apart. */
int A[MOST * MOST] __attribute__((aligned(4096)));
int B[MOST * MOST] __attribute__((aligned(4096)));

void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]);
long missrate_read(void *bytes, long length);
long missrate_write(const void *bytes, long length);

static int number(const char *digits) {
    int value = 0;
    while (*digits)
        value = 10 * value + (*digits++ - '0');
    return value;
}

/* Moves each of the eight hex digits into a byte of its own, and then makes all eight letters. */
static unsigned long in_hex(unsigned value) {
    const unsigned long each = 0x0101010101010101;
    unsigned long digits = value;
    digits = (digits | digits << 16) & 0x0000ffff0000ffff;
    digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
    digits = (digits | digits << 4) & 0x0f * each;
    unsigned long above_nine = (digits + 6 * each) >> 4 & each;
    return __builtin_bswap64(digits + '0' * each + ('a' - '9' - 1) * above_nine);
}

static void print_row(const int *row, int length) {
    struct __attribute__((packed)) {
        unsigned long digits;
        char after;
    } line[MOST];
    for (int i = 0; i < length; i++) {
        line[i].digits = in_hex(row[i]);
        line[i].after = ' ';
    }
    line[length - 1].after = '\n';
    missrate_write(line, length * sizeof *line);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int rows = number(argv[1]), cols = number(argv[2]);
    if (argv[3][0] == '-') {
        long bytes = rows * cols * sizeof *A;
        if (missrate_read(A, bytes) != bytes)
            return 2;
    } else {
        unsigned random = number(argv[3]);
        for (int i = 0; i < rows * cols; i++)
            A[i] = random = random * 1664525 + 1013904223;
    }

    transpose(rows, cols, (int(*)[cols])A, (int(*)[rows])B);

    for (int i = 0; i < cols; i++)
        print_row(B + i * rows, rows);
    return 0;
}
