/* Errors of our own, which the program gets as NCCL's. Safe from any thread, without the lock. */
#ifndef LAMPREY_NCCL_FAILURE_H
#define LAMPREY_NCCL_FAILURE_H

#include "plugin/nccl/comm.h"

/*
 * ncclSuccess unless the team has failed on some rank, and then the same error for good, until the
 * program revokes or aborts the communicator. Accepts NULL.
 */
ncclResult_t lamprey_failure_of(struct lamprey_comm *comm);

/* For an all-reduce that cannot be served for this reason, when the settings insist on it. */
ncclResult_t lamprey_failure_unserved(struct lamprey_comm *comm, const char *reason);

#endif
