/* Suspending and ending a communicator. */
#include <poll.h>
#include <stdlib.h>

#include "tests/support/standin/nccl/comm.h"

void await_gpu(ncclComm_t comm) {
    CUcontext popped;
    MUST(cu.CtxPushCurrent(comm->context));
    MUST(cu.CtxSynchronize());
    MUST(cu.CtxPopCurrent(&popped));
}

ncclResult_t ncclCommSuspend(ncclComm_t comm, int flags) {
    return submit(
        &(struct operation){.kind = flags == NCCL_SUSPEND_MEM ? SUSPENDING : NOTHING, .comm = comm},
        ncclSuccess);
}

ncclResult_t ncclCommResume(ncclComm_t comm) {
    return submit(&(struct operation){.kind = RESUMING, .comm = comm},
                  getenv("STANDIN_NCCL_NO_MEMORY") != NULL ? ncclUnhandledCudaError : ncclSuccess);
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
    return submit(&(struct operation){.kind = NOTHING, .comm = comm}, ncclSuccess);
}

ncclResult_t ncclCommRevoke(ncclComm_t comm, int revokeFlags) {
    if (revokeFlags != 0)
        return ncclInvalidArgument;
    comm->is_revoked = true;
    return ncclCommFinalize(comm);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    tuner_unload(comm);
    if (--*comm->abort_flag_users == 0) {
        MUST(cu.MemFreeHost(comm->pinned_abort_flag));
        free(comm->abort_flag);
        free(comm->abort_flag_users);
    }
    exchange_close(comm->exchange);
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    await_gpu(comm);
    /* The sleep that NCCL's proxy thread begins after it has seen the abort. */
    poll(NULL, 0, 500);
    return ncclCommDestroy(comm);
}
