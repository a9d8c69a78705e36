/*
 * The operations that a team is given at one time: a single call, or its share of a group. As in
 * NCCL, they start after all of their streams and hold all of them up. Any context may be current.
 *
 * Add the streams, open, launch our calls while others enqueue theirs, then close.
 */
#ifndef LAMPREY_CORE_BATCH_H
#define LAMPREY_CORE_BATCH_H

#include "plugin/core/call.h"
#include "plugin/core/order.h"

struct lamprey_team;

struct lamprey_batch {
    CUstream *streams; /* distinct; the first one leads */
    size_t count;
    size_t capacity;
    bool opened;
    CUstream runner; /* the stream of our calls: the lead, or a side stream */
};

/* Room for the usual batch, so that a call need not allocate. False when out of memory. */
bool lamprey_batch_reserve(struct lamprey_batch *batch);

CUresult lamprey_batch_add_stream(struct lamprey_team *team, CUstream stream);

/* With `fork`, our calls run beside the other operations, and neither waits for the other. */
CUresult lamprey_batch_open(struct lamprey_team *team, bool fork);

/* Both of those, for a single call. */
CUresult lamprey_batch_open_on(struct lamprey_team *team, CUstream stream);

/* `algorithm` is the call's route under the plan's limits. */
CUresult lamprey_batch_launch(struct lamprey_team *team, enum lamprey_algorithm algorithm,
                              const struct lamprey_call *call);

/* Leaves the batch empty, whether or not it was opened. */
CUresult lamprey_batch_close(struct lamprey_team *team);

#endif
