/* Fills an image, calls your rotate, and prints a checksum of each row of the result. Arguments:
 * the side, and a seed, or - to read the image from standard input. It has no C library, and so
 * starts sooner. */
enum { MOST = 256 };

/* Each starts on a page. */
unsigned image[MOST * MOST] __attribute__((aligned(4096)));
unsigned turned[MOST * MOST] __attribute__((aligned(4096)));

void rotate(int side, const unsigned image[side][side], unsigned turned[side][side]);
long missrate_read(void *bytes, long length);
long missrate_write(const void *bytes, long length);

static int number(const char *digits) {
    int value = 0;
    while (*digits)
        value = 10 * value + (*digits++ - '0');
    return value;
}

static void print_checksum(const unsigned *row, int length) {
    unsigned long sum = 0;
    for (int i = 0; i < length; i++)
        sum = (sum + row[i]) * 0x9e3779b97f4a7c15;
    char line[17];
    for (int i = 0; i < 16; i++)
        line[i] = "0123456789abcdef"[sum >> (60 - 4 * i) & 15];
    line[16] = '\n';
    missrate_write(line, sizeof line);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    int side = number(argv[1]);
    if (argv[2][0] == '-') {
        long bytes = side * side * sizeof *image;
        if (missrate_read(image, bytes) != bytes)
            return 2;
    } else {
        unsigned random = number(argv[2]);
        for (int i = 0; i < side * side; i++)
            image[i] = random = random * 1664525 + 1013904223;
    }

    rotate(side, (void *)image, (void *)turned);

    for (int i = 0; i < side; i++)
        print_checksum(turned + i * side, side);
    return 0;
}
