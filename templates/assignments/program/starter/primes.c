/* Reads n, and prints how many primes are at most n. Make it take fewer instructions. */
#include <stdio.h>

int main(void) {
    int n, count = 0;
    if (scanf("%d", &n) != 1)
        return 1;
    for (int candidate = 2; candidate <= n; candidate++) {
        int divisor = 2;
        while (divisor * divisor <= candidate && candidate % divisor)
            divisor++;
        count += divisor * divisor > candidate;
    }
    printf("%d\n", count);
    return 0;
}
