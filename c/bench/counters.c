/* Task clock, core cycles and instructions of this thread in user mode, where Linux offers them. */
#include "timer.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

struct reading {
    uint64_t value, enabled, running;
};

static int descriptors[COUNTERS];
static struct reading before[COUNTERS];

void counters_open(void) {
    static const unsigned events[COUNTERS][2] = {{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
                                                 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
                                                 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}};
    for (int i = 0; i < COUNTERS; i++) {
        struct perf_event_attr event = {
            .size = sizeof event,
            .type = events[i][0],
            .config = events[i][1],
            .exclude_kernel = 1,
            .exclude_hv = 1,
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        };
        descriptors[i] = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    }
}

static bool take(int i, struct reading *reading) {
    return descriptors[i] >= 0 && read(descriptors[i], reading, sizeof *reading) > 0;
}

void counters_start(void) {
    for (int i = COUNTERS; i-- > 0;)
        take(i, &before[i]);
}

void counters_stop(int64_t counts[COUNTERS]) {
    for (int i = 0; i < COUNTERS; i++) {
        struct reading now;
        bool whole =
            take(i, &now) && now.running - before[i].running == now.enabled - before[i].enabled;
        counts[i] = whole ? (int64_t)(now.value - before[i].value) : -1;
    }
}
