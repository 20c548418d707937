/* The sieve of Eratosthenes. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int n, count = 0;
    if (scanf("%d", &n) != 1)
        return 1;
    char *composite = calloc(n + 1, 1);
    for (long prime = 2; prime <= n; prime++) {
        if (composite[prime])
            continue;
        count++;
        for (long multiple = prime * prime; multiple <= n; multiple += prime)
            composite[multiple] = 1;
    }
    printf("%d\n", count);
    return 0;
}
