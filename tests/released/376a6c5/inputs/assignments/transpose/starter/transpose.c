/* B = the transpose of A. This is correct; make it miss the cache less. */
void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < cols; j++)
            B[j][i] = A[i][j];
}
