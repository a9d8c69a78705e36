/* Wrappers of the calls that poll, stop or end a communicator. */
#include "plugin/nccl/api.h"
#include "plugin/nccl/registry.h"
#include "plugin/nccl/shrink.h"

enum { SHRINK_ABORT = 0x01 };

/* NCCL stops its kernels through a private flag, then waits for streams that ours hold up. */
static void stop_kernels(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    if (comm != NULL)
        lamprey_comm_stop(comm);
    lamprey_comm_release(comm);
}

/* False while NCCL has yet to launch an earlier call. */
static bool settle(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    const bool settled = comm == NULL || lamprey_comm_settle(comm);
    lamprey_comm_release(comm);
    return settled;
}

ncclResult_t lamprey_wrap_CommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    const ncclResult_t result = lamprey_nccl.CommGetAsyncError(comm, state);
    /* Once the program hears of success, it may use the stream: our join must be there by then. */
    if (result == ncclSuccess && *state == ncclSuccess && !settle(comm))
        *state = ncclInProgress;
    return result;
}

ncclResult_t lamprey_wrap_CommDestroy(ncclComm_t comm) {
    /* A communicator that was never used learns its rank here, for its line of statistics. */
    settle(comm);
    return lamprey_nccl.CommDestroy(comm);
}

ncclResult_t lamprey_wrap_CommAbort(ncclComm_t comm) {
    stop_kernels(comm);
    return lamprey_nccl.CommAbort(comm);
}

ncclResult_t lamprey_wrap_CommRevoke(ncclComm_t comm, int flags) {
    /* NCCL refuses any other flags, and carries on. */
    if (flags == 0)
        stop_kernels(comm);
    return lamprey_nccl.CommRevoke(comm, flags);
}

ncclResult_t lamprey_wrap_CommShrink(ncclComm_t comm, int *excluded, int count, ncclComm_t *child,
                                     void *config, int flags) {
    if ((flags & SHRINK_ABORT) != 0)
        stop_kernels(comm);
    struct lamprey_comm *parent = lamprey_registry_find(comm);
    const bool noted =
        parent == NULL || excluded == NULL || lamprey_shrink_leave_note(parent, excluded, count);
    lamprey_comm_release(parent);
    return noted ? lamprey_nccl.CommShrink(comm, excluded, count, child, config, flags)
                 : ncclSystemError;
}
