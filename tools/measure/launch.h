/* Starts the ranks of a trial: all of them, or under mpirun this process's one. */
#ifndef LAMPREY_TOOLS_LAUNCH_H
#define LAMPREY_TOOLS_LAUNCH_H

#include "tools/measure/trial.h"

struct launcher {
    const struct options *options;
    struct list ranks; /* the counts to try */
    int gpus;
    bool is_under_mpirun;
    int own_rank; /* 0 in the process that reports */
    int world_file;
};

/* Exits with a message if nothing can run. This process never uses CUDA, so that it can fork. */
struct launcher launcher_open(const struct options *options);

/* Runs the contenders that the command needs. False after a failure or a signal. */
bool launcher_run(const struct launcher *launcher, int ranks, struct trial *trial);

#endif
