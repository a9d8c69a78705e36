#include "plugin/core/plan.h"

enum { HOPPER = 9 };

static size_t tile_bytes(const struct lamprey_algorithm_traits *traits) {
    return (size_t)traits->threads * LAMPREY_PACK_BYTES;
}

/* How many tiles of a message each slot holds: two-shot deals them out among the ranks. */
static size_t tiles_per_slot(const struct lamprey_algorithm_traits *traits, int ranks,
                             size_t bytes) {
    return lamprey_divide_up(bytes, tile_bytes(traits) * (traits->is_two_shot ? (size_t)ranks : 1));
}

static void add_region(struct lamprey_plan *plan, enum lamprey_algorithm algorithm) {
    const struct lamprey_algorithm_traits *traits = &lamprey_algorithms[algorithm];
    struct lamprey_region *region = &plan->regions[algorithm];
    region->slot_bytes =
        tiles_per_slot(traits, plan->ranks, plan->limits.bytes[algorithm]) * tile_bytes(traits);
    region->offset = plan->scratch_bytes;
    region->bytes = LAMPREY_CONTROL_BYTES + region->slot_bytes * traits->banks * plan->ranks;
    plan->scratch_bytes += region->bytes;
}

void lamprey_plan_make(int ranks, int generation, const struct lamprey_limits *limits,
                       struct lamprey_plan *plan) {
    *plan =
        (struct lamprey_plan){.limits = *limits, .ranks = ranks, .has_fp8 = generation >= HOPPER};
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        if (limits->bytes[algorithm] != 0)
            add_region(plan, algorithm);
}

unsigned lamprey_plan_blocks(const struct lamprey_plan *plan, enum lamprey_algorithm algorithm,
                             enum lamprey_type type, size_t bytes) {
    const struct lamprey_algorithm_traits *traits = &lamprey_algorithms[algorithm];
    const size_t sent = bytes * lamprey_algorithm_spread(algorithm, type);
    const size_t most = traits->is_lamport ? LAMPREY_LAMPORT_BLOCKS : LAMPREY_BARRIER_BLOCKS;
    return (unsigned)lamprey_smaller(tiles_per_slot(traits, plan->ranks, sent),
                                     LAMPREY_BLOCKS_FOR(most, plan->ranks));
}
