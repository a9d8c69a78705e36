/* Errors of our own, which the program gets as NCCL's. Safe from any thread. */
#ifndef LAMPREY_NCCL_FAILURE_H
#define LAMPREY_NCCL_FAILURE_H

#include "plugin/nccl/comm.h"

/*
 * ncclSuccess unless the team has failed on some rank, and then the same error for good, until the
 * program revokes or aborts the communicator. Accepts NULL.
 */
ncclResult_t lamprey_failure_of(struct lamprey_comm *comm);

/* That error, or else `otherwise`. */
ncclResult_t lamprey_failure_or(struct lamprey_comm *comm, ncclResult_t otherwise);

/* That error before a launch, which a call that was cut short also forbids. Needs the team. */
ncclResult_t lamprey_failure_before_launch(struct lamprey_comm *comm);

/* For an all-reduce that cannot be served, for want of a team or else for this reason. */
ncclResult_t lamprey_failure_if_insisting(struct lamprey_comm *comm, const char *reason);

#endif
