// Every way to enter and leave a function.
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <pthread.h>

#define APART extern "C" __attribute__((noinline, noipa))

static volatile long sink;
static char from[5000], to[5000];
static jmp_buf saved;

APART void spend(long turns) {
    while (turns--)
        sink = sink + 1;
}

APART long fib(long n) {
    long sum = n < 2 ? n : fib(n - 1) + fib(n - 2);
    spend(1);
    return sum;
}

APART void odd(long n);

APART void even(long n) {
    if (n)
        odd(n - 1);
    spend(10);
    sink = 0;
}

APART void odd(long n) {
    if (n)
        even(n - 1);
    sink = 0;
}

APART void tail() {
    spend(300);
}

APART void throws(int depth) {
    if (depth == 0)
        throw 1;
    throws(depth - 1);
    sink = 0;
}

APART void catches() {
    try {
        throws(3);
    } catch (int) {
        spend(100);
    }
    sink = 0;
}

APART void leaps() {
    spend(50);
    longjmp(saved, 1);
}

APART void lands() {
    if (!setjmp(saved))
        leaps();
    spend(70);
    sink = 0;
}

APART void handler(int) {
    sink = 0;
}

APART void copies(size_t bytes) {
    memcpy(to, from, bytes);
    sink = 0;
}

APART void *worker(void *) {
    spend(200000);
    return nullptr;
}

int main() {
    pthread_t threads[2];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, worker, nullptr);
    signal(SIGUSR1, handler), raise(SIGUSR1);
    fib(10), even(9), tail(), catches(), lands(), copies(100), copies(200);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
}
