/* Adds up each column of an image, and prints the largest sum. */
#include <stdio.h>

#define SIDE 1024
int image[SIDE][SIDE];
int sums[SIDE];

void fill_image(void) {
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            image[row][column] = (row * column) % 251;
}

__attribute__((noinline)) void sum_columns(void) {
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            sums[column] += image[row][column];
}

int main(void) {
    fill_image();
    sum_columns();
    int largest = 0;
    for (int column = 0; column < SIDE; column++)
        if (sums[column] > largest)
            largest = sums[column];
    printf("%d\n", largest);
}
