/* Routing: which algorithm serves which size, and the scratch that this takes. */
#ifndef LAMPREY_CORE_PLAN_H
#define LAMPREY_CORE_PLAN_H

#include "plugin/core/call.h"
#include "plugin/core/links.h"
#include "plugin/core/settings.h"

struct lamprey_region {
    size_t max_bytes; /* the largest message; 0 when the algorithm is unused */
    size_t slot_bytes;
    size_t offset; /* within a rank's scratch */
    size_t bytes;
};

/* Made only from what all ranks agreed on, so equal on all of them. */
struct lamprey_plan {
    struct lamprey_region regions[LAMPREY_ALGORITHMS];
    size_t max_bytes;
    size_t scratch_bytes;
    int ranks;
    bool has_fp8; /* NCCL refuses to reduce fp8 before Hopper, and so must we */
};

/* `generation` is the lowest major compute capability in the team. */
void lamprey_plan_make(int ranks, int generation, enum lamprey_link link,
                       const struct lamprey_settings *settings, struct lamprey_plan *plan);

/* For 1 to plan->max_bytes bytes. */
enum lamprey_algorithm lamprey_plan_route(const struct lamprey_plan *plan, enum lamprey_type type,
                                          size_t bytes);

unsigned lamprey_plan_threads(enum lamprey_algorithm algorithm);
unsigned lamprey_plan_blocks(const struct lamprey_plan *plan, enum lamprey_algorithm algorithm,
                             size_t bytes);

#endif
