void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]) {
    for (int top = 0; top < rows; top += 8)
        for (int left = 0; left < cols; left += 8)
            for (int i = top; i < top + 8 && i < rows; i++)
                for (int j = left; j < left + 8 && j < cols; j++)
                    B[j][i] = A[i][j];
}
