enum { TILE = 16 }; /* the pixels in a cache line */

/* A tile's rows may all share a set. So each is copied whole to the stack, whose rows do not, and
 * every line of both images is loaded once. */
static void turn_tile(int side, const unsigned *from, unsigned *to) {
    unsigned tile[TILE][TILE];
    for (int row = 0; row < TILE; row++)
        for (int column = 0; column < TILE; column++)
            tile[row][column] = from[row * side + column];
    for (int column = 0; column < TILE; column++, to -= side) {
#pragma GCC unroll 16
        for (int row = 0; row < TILE; row++)
            to[row] = tile[row][column];
    }
}

void rotate(int side, const unsigned image[side][side], unsigned turned[side][side]) {
    int whole = side - side % TILE;
    for (int top = 0; top < whole; top += TILE)
        for (int left = 0; left < whole; left += TILE)
            turn_tile(side, &image[top][left], &turned[side - 1 - left][top]);
    for (int row = 0; row < side; row++)
        for (int column = row < whole ? whole : 0; column < side; column++)
            turned[side - 1 - column][row] = image[row][column];
}
