/* Walks the matrix in the order in which it is stored. */
void column_sums(int n, int matrix[n][n], int sums[n]) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            sums[column] += matrix[row][column];
}
