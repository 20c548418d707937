/* Adds each column of the matrix to its place in sums. Make it miss the cache less. */
void column_sums(int n, int matrix[n][n], int sums[n]) {
    for (int column = 0; column < n; column++)
        for (int row = 0; row < n; row++)
            sums[column] += matrix[row][column];
}
