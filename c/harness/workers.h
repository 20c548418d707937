/* Threads for a kernel that starts its own. */
#ifndef WORKERS_H
#define WORKERS_H

#include "kernel.h"

enum { MOST_WORKERS = 64 };

/* As many as the job's last option says, or if that is 0, one for each core. */
unsigned worker_count(const struct job *job);

/* Calls work(0) to work(count - 1), each on a thread of its own, and waits for them all. The caller
 * is worker 0, so a single worker starts no thread. */
void run_workers(unsigned count, void (*work)(unsigned worker));

#endif
