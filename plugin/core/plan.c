#include "plugin/core/plan.h"

#include <limits.h>

enum {
    HOPPER = 9,
    WARP_THREADS = 32,
    /* Ahead of the regions, for the count of calls and the mark of an abandoned zero-copy call. */
    HEADER_BYTES = 2048,
    /* Four multiprocessors' worth. */
    SMALL_GRID_THREADS = 4096,
    /* About 4 us of NVLink. At 4 and 8 ranks it gives limits among the engines' published ones. */
    SECOND_SHOT_BYTES = 1536 << 10,
};

static size_t tile_bytes(const struct lamprey_algorithm_traits *traits) {
    return (size_t)traits->threads * LAMPREY_PACK_BYTES;
}

/* How many tiles of a message each slot holds: two-shot deals them out among the ranks. */
static size_t tiles_per_slot(const struct lamprey_algorithm_traits *traits, int ranks,
                             size_t bytes) {
    return lamprey_divide_up(bytes, tile_bytes(traits) * (traits->is_two_shot ? (size_t)ranks : 1));
}

static void add_region(struct lamprey_plan *plan, enum lamprey_algorithm algorithm,
                       size_t largest_message, size_t slots) {
    const struct lamprey_algorithm_traits *traits = &lamprey_algorithms[algorithm];
    struct lamprey_region *region = &plan->regions[algorithm];
    region->slot_bytes = tiles_per_slot(traits, plan->ranks, largest_message) * tile_bytes(traits);
    region->offset = plan->scratch_bytes;
    region->bytes = LAMPREY_CONTROL_BYTES + region->slot_bytes * slots;
    plan->scratch_bytes += region->bytes;
}

/*
 * All ranks but one may be waiting while that one still runs a matrix product, whose blocks need
 * empty multiprocessors, several of them side by side. Ours are spread one to each, and get half.
 */
unsigned lamprey_plan_room(int multiprocessors, int sharers) {
    if (sharers < 2)
        return UINT_MAX;
    const int room = multiprocessors / 2 / (sharers - 1);
    return room > 1 ? (unsigned)room : 1;
}

void lamprey_plan_make(int ranks, struct lamprey_hardware hardware,
                       const struct lamprey_limits *limits, struct lamprey_plan *plan) {
    *plan = (struct lamprey_plan){.limits = *limits,
                                  .ranks = ranks,
                                  .room = hardware.room,
                                  .scratch_bytes = HEADER_BYTES,
                                  .has_fp8 = hardware.generation >= HOPPER};
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        if (limits->bytes[algorithm] != 0)
            add_region(plan, algorithm, limits->bytes[algorithm],
                       (size_t)lamprey_algorithms[algorithm].banks * ranks);
}

void lamprey_plan_add_buffer(struct lamprey_plan *plan, size_t bytes, enum lamprey_link link) {
    if (bytes != 0 && link != LAMPREY_LINK_PCIE) {
        add_region(plan, LAMPREY_ZERO_COPY_ONE_SHOT, 0, 0);
        if (lamprey_plan_zero_copy(plan, bytes) == LAMPREY_ZERO_COPY_TWO_SHOT)
            add_region(plan, LAMPREY_ZERO_COPY_TWO_SHOT, bytes, 1);
    }
    plan->buffer_offset = plan->scratch_bytes;
    plan->buffer_bytes = bytes;
    /* A message's last pack is pulled whole. */
    plan->scratch_bytes += lamprey_divide_up(bytes, LAMPREY_PACK_BYTES) * LAMPREY_PACK_BYTES;
}

/* A second shot must save more bytes than a link moves during its barrier and its round trip. */
enum lamprey_algorithm lamprey_plan_zero_copy(const struct lamprey_plan *plan, size_t bytes) {
    const size_t ranks = (size_t)plan->ranks;
    const size_t saved = bytes * (ranks - 1) * (ranks - 2) / ranks;
    const size_t limit = plan->limits.bytes[LAMPREY_BARRIER_ONE_SHOT];
    return ranks == 2 || bytes <= limit || (limit != 0 && saved <= SECOND_SHOT_BYTES)
               ? LAMPREY_ZERO_COPY_ONE_SHOT
               : LAMPREY_ZERO_COPY_TWO_SHOT;
}

/* A thread's work grows with the rank count, so fewer keep the links just as full. */
static size_t tiles_per_turn(const struct lamprey_plan *plan,
                             const struct lamprey_algorithm_traits *traits) {
    const size_t most = traits->is_lamport ? LAMPREY_LAMPORT_TILES : LAMPREY_BARRIER_TILES;
    return lamprey_smaller(plan->ranks > 4 ? most / 2 : most,
                           (size_t)plan->room * (LAMPREY_MOST_THREADS / traits->threads));
}

struct lamprey_grid lamprey_plan_grid(const struct lamprey_plan *plan,
                                      enum lamprey_algorithm algorithm, enum lamprey_type type,
                                      size_t bytes) {
    const struct lamprey_algorithm_traits *traits = &lamprey_algorithms[algorithm];
    const size_t sent = bytes * lamprey_algorithm_spread(algorithm, type);
    const size_t tiles =
        lamprey_smaller(tiles_per_slot(traits, plan->ranks, sent), tiles_per_turn(plan, traits));
    /* Starting early, as a small grid can, outweighs blocks of twice the width. */
    const bool can_be_small = traits->is_lamport && tiles * traits->threads <= SMALL_GRID_THREADS &&
                              tiles <= (size_t)plan->room / 2 * 2;
    const size_t most_blocks = can_be_small ? plan->room / 2 : plan->room;
    if (tiles <= most_blocks)
        return (struct lamprey_grid){(unsigned)tiles, traits->threads};
    const size_t warps = tiles * traits->threads / WARP_THREADS;
    const size_t width = lamprey_divide_up(warps, most_blocks);
    return (struct lamprey_grid){(unsigned)lamprey_divide_up(warps, width),
                                 (unsigned)width * WARP_THREADS};
}

bool lamprey_plan_is_small(const struct lamprey_plan *plan, struct lamprey_grid grid) {
    return grid.blocks <= plan->room / 2 && grid.blocks * grid.threads <= SMALL_GRID_THREADS;
}
