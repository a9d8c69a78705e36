/* Times one kind of call. All ranks call these together. */
#ifndef LAMPREY_TOOLS_TIMING_H
#define LAMPREY_TOOLS_TIMING_H

#include "tools/measure/trial.h"
#include "tools/support/direct.h"

struct timer {
    CUstream stream;
    CUfunction empty;
    CUfunction copy;
    CUdeviceptr copied; /* two buffers for the kernel between calls */
    int most_runs;
    CUevent events[MOST_RUNS + 1];
};

/* An all-reduce, or an empty kernel where `sample` is NULL. */
struct workload {
    const struct sample *sample;
    ncclComm_t comm;
    lamprey_team_t team; /* instead of that, or NULL */
    bool is_zero_copy;   /* the sample then lies in the team's buffer */
    enum mode mode;
    int calls; /* in each run */
    int runs;
    size_t issued; /* all-reduces, counted as the plugin counts them */
};

void timer_open(struct timer *timer, int most_runs);
void timer_close(struct timer *timer);

struct figure timer_measure(const struct timer *timer, struct workload *workload);

double timer_now_us(void);

#endif
