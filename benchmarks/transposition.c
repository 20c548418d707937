/* Every write misses. With a side of 128 they are conflicts, which --explain tries to pad away. */
volatile int A[SIDE][SIDE], B[SIDE][SIDE];

int main(void) {
    for (int pass = 0; pass < PASSES; pass++)
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                B[j][i] = A[i][j];
}
