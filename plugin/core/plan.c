#include "plugin/core/plan.h"

#include "kernels/args.h"

enum {
    HOPPER = 9,
    BLACKWELL = 10,
    PCIE_MAX_KIB = 32,
    /* Two packs for each thread. Beyond that, polling and clearing outweigh one barrier. */
    LAMPORT_MAX_KIB = 256,
};

/* In KiB, after the limits that inference engines have published for NVLink. */
static const struct limits {
    int most_ranks;
    size_t one_shot;
    size_t one_shot_blackwell;
    size_t two_shot;
} nvlink_limits[] = {
    {2, 2048, 2048, 2048},
    {4, 384, 1024, 2048},
    {LAMPREY_MAX_RANKS, 128, 512, 1024},
};

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

static size_t tile_bytes(enum lamprey_algorithm algorithm) {
    return (size_t)lamprey_plan_threads(algorithm) * LAMPREY_PACK_BYTES;
}

/* How many tiles of a message each slot holds: two-shot deals them out among the ranks. */
static size_t tiles_per_slot(int ranks, enum lamprey_algorithm algorithm, size_t bytes) {
    const size_t shares = algorithm == LAMPREY_BARRIER_TWO_SHOT ? (size_t)ranks : 1;
    return lamprey_divide_up(bytes, tile_bytes(algorithm) * shares);
}

static void add_region(struct lamprey_plan *plan, enum lamprey_algorithm algorithm,
                       size_t max_bytes) {
    struct lamprey_region *region = &plan->regions[algorithm];
    region->max_bytes = max_bytes;
    region->slot_bytes = tiles_per_slot(plan->ranks, algorithm, max_bytes) * tile_bytes(algorithm);
    region->offset = plan->scratch_bytes;
    region->bytes = LAMPREY_CONTROL_BYTES + region->slot_bytes * LAMPREY_BANKS * plan->ranks;
    plan->scratch_bytes += region->bytes;
}

void lamprey_plan_make(int ranks, int generation, enum lamprey_link link,
                       const struct lamprey_settings *settings, struct lamprey_plan *plan) {
    const struct limits *limits = nvlink_limits;
    while (limits->most_ranks < ranks)
        limits++;
    size_t max_bytes = (link == LAMPREY_LINK_PCIE ? PCIE_MAX_KIB : limits->two_shot) << 10;
    if (settings->max_bytes != LAMPREY_AUTO)
        max_bytes = settings->max_bytes;
    const size_t one_shot = smaller(
        (generation >= BLACKWELL ? limits->one_shot_blackwell : limits->one_shot) << 10, max_bytes);

    *plan = (struct lamprey_plan){
        .max_bytes = max_bytes, .ranks = ranks, .has_fp8 = generation >= HOPPER};
    if (settings->algorithm == LAMPREY_AUTO)
        add_region(plan, LAMPREY_LAMPORT_ONE_SHOT,
                   smaller(one_shot, (size_t)LAMPORT_MAX_KIB << 10));
    else
        add_region(plan, (enum lamprey_algorithm)settings->algorithm, max_bytes);
    /* The barriers take what is left, which under a forced Lamport is the integers. */
    if (settings->algorithm == LAMPREY_AUTO || settings->algorithm == LAMPREY_LAMPORT_ONE_SHOT) {
        add_region(plan, LAMPREY_BARRIER_ONE_SHOT, one_shot);
        if (max_bytes > one_shot)
            add_region(plan, LAMPREY_BARRIER_TWO_SHOT, max_bytes);
    }
}

enum lamprey_algorithm lamprey_plan_route(const struct lamprey_plan *plan, enum lamprey_type type,
                                          size_t bytes) {
    enum lamprey_algorithm algorithm = LAMPREY_LAMPORT_ONE_SHOT;
    while (algorithm + 1 < LAMPREY_ALGORITHMS && (bytes > plan->regions[algorithm].max_bytes ||
                                                  !lamprey_algorithm_takes(algorithm, type)))
        algorithm++;
    return algorithm;
}

unsigned lamprey_plan_threads(enum lamprey_algorithm algorithm) {
    return algorithm == LAMPREY_LAMPORT_ONE_SHOT ? LAMPREY_LAMPORT_THREADS
                                                 : LAMPREY_BARRIER_THREADS;
}

unsigned lamprey_plan_blocks(const struct lamprey_plan *plan, enum lamprey_algorithm algorithm,
                             size_t bytes) {
    const size_t most =
        algorithm == LAMPREY_LAMPORT_ONE_SHOT ? LAMPREY_LAMPORT_BLOCKS : LAMPREY_BARRIER_BLOCKS;
    return (unsigned)smaller(tiles_per_slot(plan->ranks, algorithm, bytes), most);
}
