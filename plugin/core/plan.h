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
    struct lamprey_region regions[LAMPREY_ALL_ALGORITHMS];
    size_t buffer_offset; /* of the buffer that the program writes, after all regions */
    size_t buffer_bytes;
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

/* Adds a buffer of at most 1 GiB, and the zero-copy algorithms unless `link` is for pushes only. */
void lamprey_plan_add_buffer(struct lamprey_plan *plan, size_t bytes, enum lamprey_link link);

/* Where the plan has those algorithms: the one for this much of the buffer. */
enum lamprey_algorithm lamprey_plan_zero_copy(const struct lamprey_plan *plan, size_t bytes);

struct lamprey_grid lamprey_plan_grid(const struct lamprey_plan *plan,
                                      enum lamprey_algorithm algorithm, enum lamprey_type type,
                                      size_t bytes);

/* Whether two such grids may wait on a GPU together. */
bool lamprey_plan_is_small(const struct lamprey_plan *plan, struct lamprey_grid grid);

#endif
