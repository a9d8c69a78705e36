/*
 * The calling thread's NCCL group. Our calls are held back until its outermost end. A peer may
 * issue the same calls ungrouped and in any order that NCCL survives, so there ours and NCCL's are
 * launched side by side and neither waits for the other.
 */
#ifndef LAMPREY_NCCL_GROUP_H
#define LAMPREY_NCCL_GROUP_H

#include "plugin/nccl/request.h"

bool lamprey_group_is_open(void);

/* Holds back an eligible all-reduce. */
ncclResult_t lamprey_group_defer(struct lamprey_comm *comm, const struct lamprey_request *request);

/* Call before handing NCCL an operation. `comm` may be NULL. */
void lamprey_group_note_delegated(struct lamprey_comm *comm, cudaStream_t stream);

/* Says that the operation is a first send to a peer, or a first receive. No-op outside a group. */
void lamprey_group_note_new_connection(void);

/* Says that the next all-reduce can start only once this group has resumed its communicator. */
void lamprey_group_note_resume(void);

/* Call with NCCL's answer to the operation. An error discards the group, as it does in NCCL. */
void lamprey_group_note_result(ncclResult_t result);

/*
 * A call that we refuse fails the group's end too, but the other communicators' calls still run.
 * NCCL would launch its share anyway, and a peer may not have heard of the failure yet. No-op
 * outside a group.
 */
void lamprey_group_note_refusal(ncclResult_t result);

#endif
