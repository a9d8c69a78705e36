/* All that is measured at one rank count. It lies in shared memory, and rank 0 fills it in. */
#ifndef LAMPREY_TOOLS_TRIAL_H
#define LAMPREY_TOOLS_TRIAL_H

#include "plugin/core/tuning.h"
#include "tools/command/options.h"

/* Each has processes of its own, since NCCL reads its variables once. */
enum contender {
    STOCK_NCCL,
    BEST_NCCL,
    LAMPREY,
    FORCED, /* plus an enum lamprey_algorithm */
    DIRECT_CALL = FORCED + LAMPREY_ALGORITHMS,
    ZERO_COPY, /* in the processes of the direct call */
    CONTENDERS
};

/* Microseconds per call on the slowest rank, over the runs. All are 0 if it was not measured. */
struct figure {
    double median;
    double p99;
    double host; /* the median time spent issuing it, when eager */
    int runs;
};

struct series {
    struct figure calls[LAMPREY_TYPES][TIMED_MODES][MOST_LISTED]; /* by place in the sizes */
    size_t served; /* calls on each rank, by the plugin's count */
    bool is_deterministic;
    struct lamprey_limits limits; /* as the plugin reported them */
};

struct trial {
    int ranks;
    int gpus;             /* that the ranks use */
    unsigned outside_mps; /* a bit for each rank that has shared a GPU without it */
    int nccl;
    enum lamprey_link link;
    char gpu[LAMPREY_GPU_NAME_BYTES];
    struct series series[CONTENDERS];
    struct figure empty_kernel[TIMED_MODES];
    /* What the plugin adds to a rank's later communicators. */
    double setup_ms;
    double setup_mib;
    char step[128]; /* what rank 0 began last */
};

/* The trials that are complete. */
struct results {
    const struct options *options;
    const struct trial *trials;
    int count;
};

#endif
