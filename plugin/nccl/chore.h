/*
 * Our part of a finalize, revoke, suspend or resume, which is due once NCCL has done its own. That
 * is when the call returns, when its group ends, or when a non-blocking communicator is polled.
 */
#ifndef LAMPREY_NCCL_CHORE_H
#define LAMPREY_NCCL_CHORE_H

#include "plugin/nccl/comm.h"

/* Before the call goes to NCCL. */
void lamprey_chore_prepare(struct lamprey_comm *comm, enum lamprey_chore chore);

/* With NCCL's answer to an ungrouped call. Returns what the program should see. */
ncclResult_t lamprey_chore_conclude(struct lamprey_comm *comm, enum lamprey_chore chore,
                                    ncclResult_t answer);

/* For a call that NCCL has accepted into the calling thread's group. */
void lamprey_chore_defer(struct lamprey_comm *comm, enum lamprey_chore chore);

/* Concludes the thread's deferred chores with the outcome of its group. */
ncclResult_t lamprey_chore_end_group(ncclResult_t outcome);

/* The same, but waits for a non-blocking group, so that no chore is left for a poll. */
ncclResult_t lamprey_chore_finish_group(ncclResult_t outcome);

/* Does a chore that is due, without waiting. Returns our side of the communicator's state. */
ncclResult_t lamprey_chore_poll(struct lamprey_comm *comm);

#endif
