/*
 * Counts the calls that graphs replay, which pass the host by. The caller sorts calls into cells.
 * A graph gets a tiny kernel for each cell that it uses, beside its other work, which adds that
 * cell's calls to a word of pinned memory. So nothing is kept for a graph once it is captured.
 */
#ifndef LAMPREY_CORE_REPLAYS_H
#define LAMPREY_CORE_REPLAYS_H

#include "plugin/core/order.h"

enum { LAMPREY_REPLAY_CELLS = 288, LAMPREY_REPLAY_NODES = 16 };

/* Any thread may read it, also after the team's end. */
struct lamprey_replay_counts {
    _Atomic uint64_t captured[LAMPREY_REPLAY_CELLS];
    _Atomic uint64_t replayed[LAMPREY_REPLAY_CELLS];
    _Atomic int references;
};

/* Starts zeroed, and then counts nothing. The caller serialises it, as it does the order. */
struct lamprey_replays {
    struct lamprey_replay_counts *counts;
    CUdeviceptr counts_on_gpu;
    CUfunction kernel;
    uint32_t in_batch[LAMPREY_REPLAY_CELLS];
    /* The newest, so that a graph's later calls can be added to them. */
    struct lamprey_replay_node {
        CUgraphNode handle;
        cuuint64_t capture;
        unsigned cell;
        uint32_t calls;
    } nodes[LAMPREY_REPLAY_NODES];
    unsigned nodes_made;
};

/* Both need the team's context. End whatever the outcome, once no graph holds our kernels. */
CUresult lamprey_replays_start(struct lamprey_replays *replays);
void lamprey_replays_end(struct lamprey_replays *replays);

/* A reference, or NULL if nothing is counted. The release accepts NULL. */
struct lamprey_replay_counts *lamprey_replays_share(const struct lamprey_replays *replays);
void lamprey_replays_release(struct lamprey_replay_counts *counts);

/* Adds a call to the team's batch. */
static inline void lamprey_replays_note(struct lamprey_replays *replays, unsigned cell) {
    if (replays->counts != NULL)
        replays->in_batch[cell]++;
}

/* Right after the order's leave: if the batch was captured, has the graph count it. */
void lamprey_replays_capture(struct lamprey_replays *replays, struct lamprey_order *order);

void lamprey_replays_forget_batch(struct lamprey_replays *replays);

#endif
