/* The scratch and the grids that a team's limits call for. */
#ifndef LAMPREY_CORE_PLAN_H
#define LAMPREY_CORE_PLAN_H

#include "plugin/core/limits.h"

struct lamprey_region {
    size_t slot_bytes;
    size_t offset; /* within a rank's scratch */
    size_t bytes;  /* 0 when the algorithm is unused */
};

/* Made only from what all ranks agreed on, so equal on all of them. */
struct lamprey_plan {
    struct lamprey_limits limits;
    struct lamprey_region regions[LAMPREY_ALGORITHMS];
    size_t scratch_bytes;
    int ranks;
    unsigned room; /* see struct lamprey_hardware */
    bool has_fp8;  /* NCCL refuses to reduce fp8 before Hopper, and so must we */
};

/* The least that any of a team's GPUs offers. */
struct lamprey_hardware {
    int generation; /* the major compute capability */
    unsigned room;  /* for this many of a rank's blocks */
};

struct lamprey_grid {
    unsigned blocks;
    unsigned threads;
};

/* The room on a GPU that `sharers` ranks of the team run on. */
unsigned lamprey_plan_room(int multiprocessors, int sharers);

void lamprey_plan_make(int ranks, struct lamprey_hardware hardware,
                       const struct lamprey_limits *limits, struct lamprey_plan *plan);

struct lamprey_grid lamprey_plan_grid(const struct lamprey_plan *plan,
                                      enum lamprey_algorithm algorithm, enum lamprey_type type,
                                      size_t bytes);

/* Whether two such grids may wait on a GPU together. */
bool lamprey_plan_is_small(const struct lamprey_plan *plan, struct lamprey_grid grid);

#endif
