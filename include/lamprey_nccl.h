/* A fallback on the caller's own NCCL, static or shared. liblamprey itself links none. */
#ifndef LAMPREY_NCCL_H
#define LAMPREY_NCCL_H

#include <nccl.h>

#include "lamprey.h"

/* A lamprey_fallback_t whose context is an ncclComm_t, blocking or not. */
static inline int lamprey_nccl_fallback(void *context, const void *input, void *output,
                                        size_t count, lamprey_type_t type, lamprey_op_t op,
                                        lamprey_stream_t stream) {
    ncclComm_t comm = (ncclComm_t)context;
    ncclResult_t result =
        ncclAllReduce(input, output, count, (ncclDataType_t)type, (ncclRedOp_t)op, comm, stream);
    /* The team's next call must come after it on the stream. */
    while (result == ncclInProgress) {
        const ncclResult_t asked = ncclCommGetAsyncError(comm, &result);
        if (asked != ncclSuccess)
            return (int)asked;
    }
    return (int)result;
}

/* `comm` has the team's ranks, and outlives the team's calls. */
static inline lamprey_status_t lamprey_team_use_nccl(lamprey_team_t team, ncclComm_t comm) {
    lamprey_info_t info;
    int ranks = 0;
    info.size = sizeof info;
    const lamprey_status_t status = lamprey_team_info(team, &info);
    if (status != LAMPREY_SUCCESS)
        return status;
    if (comm == NULL || ncclCommCount(comm, &ranks) != ncclSuccess || ranks != info.ranks)
        return lamprey_fail(LAMPREY_ERROR_ARGUMENT,
                            "the NCCL communicator is not ready, or its size is not the team's");
    return lamprey_team_set_fallback(team, lamprey_nccl_fallback, comm);
}

/*
 * The config's flags that this NCCL allows. Before 2.30.7, its symmetric kernels are dependent
 * launches that never wait.
 */
static inline uint64_t lamprey_nccl_flags(void) {
    int version = 0;
    return ncclGetVersion(&version) == ncclSuccess && version >= 23007 ? LAMPREY_EARLY_LAUNCH : 0;
}

#endif
