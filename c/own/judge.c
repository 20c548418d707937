/* Scores a graded predictor from outside its sandbox. Reads "ADDRESS TAKEN" lines, asks about one
 * branch at a time, and prints how many were answered and how many wrongly. An outcome goes out
 * only with the next question, so none is in the sandbox before its guess has come back. */
#define _GNU_SOURCE
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "question.h"

enum { QUESTIONS = 3, GUESSES = 4 };

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    struct question question = {.processor = sched_getcpu()};
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(question.processor, &one);
    sched_setaffinity(0, sizeof one, &one);

    uint64_t answered = 0, wrong = 0;
    unsigned taken;
    unsigned char guess;
    while (scanf("%" SCNx64 " %u", &question.address, &taken) == 2) {
        if (write(QUESTIONS, &question, sizeof question) < 0 || read(GUESSES, &guess, 1) != 1)
            break;
        answered++;
        wrong += (guess != 0) != taken;
        question.last_was_taken = taken;
    }
    printf("%" PRIu64 " %" PRIu64 "\n", answered, wrong);
}
