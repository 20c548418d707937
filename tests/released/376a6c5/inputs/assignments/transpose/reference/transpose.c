/* A line holds eight ints, and equal offsets in A and B share a set. */

#define READ_FOUR(from, at, step, w, x, y, z)                                                      \
    (w = from[at], x = from[(at) + (step)], y = from[(at) + 2 * (step)],                           \
     z = from[(at) + 3 * (step)])
#define WRITE_FOUR(to, at, step, w, x, y, z)                                                       \
    (to[at] = w, to[(at) + (step)] = x, to[(at) + 2 * (step)] = y, to[(at) + 3 * (step)] = z)

/* Eight rows fit in the cache. A whole line of A is read before B is touched, since on the
 * diagonal the two evict each other. */
static void side_32(const int *a, int *b) {
    int p, q, r, s, t, u, v, w;
    for (int j = 0; j < 32; j += 8) {
        for (int i = 0; i < 32; i++) {
            READ_FOUR(a, 32 * i + j, 1, p, q, r, s);
            READ_FOUR(a, 32 * i + j + 4, 1, t, u, v, w);
            WRITE_FOUR(b, 32 * j + i, 32, p, q, r, s);
            WRITE_FOUR(b, 32 * (j + 4) + i, 32, t, u, v, w);
        }
    }
}

/* One 8 x 8 tile where only four rows fit. A's top right quarter waits in B's top right, whose
 * lines are loaded anyway, and moves down when those lines are next written. */
static void tile_of_64(const int *a, int *b) {
    int p, q, r, s, t, u, v, w;
    for (int k = 0; k < 4; k++) {
        READ_FOUR(a, 64 * k, 1, p, q, r, s);
        READ_FOUR(a, 64 * k + 4, 1, t, u, v, w);
        WRITE_FOUR(b, k, 64, p, q, r, s);
        WRITE_FOUR(b, k + 4, 64, t, u, v, w);
    }
    for (int k = 0; k < 4; k++) {
        READ_FOUR(a, 64 * 4 + k, 64, p, q, r, s);
        READ_FOUR(b, 64 * k + 4, 1, t, u, v, w);
        WRITE_FOUR(b, 64 * k + 4, 1, p, q, r, s);
        WRITE_FOUR(b, 64 * (k + 4), 1, t, u, v, w);
    }
    for (int k = 4; k < 8; k++) {
        READ_FOUR(a, 64 * k + 4, 1, p, q, r, s);
        WRITE_FOUR(b, 64 * 4 + k, 64, p, q, r, s);
    }
}

void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]) {
    enum { TILE = 17 };
    if (rows == 32 && cols == 32) {
        side_32(A[0], B[0]);
    } else if (rows == 64 && cols == 64) {
        for (int i = 0; i < 64; i += 8)
            for (int j = 0; j < 64; j += 8)
                tile_of_64(&A[i][j], &B[j][i]);
    } else {
        for (int top = 0; top < rows; top += TILE)
            for (int left = 0; left < cols; left += TILE)
                for (int i = top; i < top + TILE && i < rows; i++)
                    for (int j = left; j < left + TILE && j < cols; j++)
                        B[j][i] = A[i][j];
    }
}
