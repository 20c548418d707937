/* Turns the image a quarter to the left. */
void rotate(int side, const unsigned image[side][side], unsigned turned[side][side]) {
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            turned[side - 1 - column][row] = image[row][column];
}
