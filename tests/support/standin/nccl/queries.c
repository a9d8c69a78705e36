#include <stdlib.h>
#include <string.h>

#include "tests/support/standin/nccl/comm.h"

ncclResult_t ncclCommQueryProperties(ncclComm_t comm, void *properties);
ncclResult_t ncclFromTheFuture(void);

ncclResult_t pncclGetVersion(int *version) {
    const char *text = getenv("STANDIN_NCCL_VERSION");
    *version = text != NULL ? (int)strtol(text, NULL, 10) : 23203;
    return ncclSuccess;
}

ncclResult_t ncclGetVersion(int *version) __attribute__((alias("pncclGetVersion")));

/* A function that the plugin has never heard of. */
ncclResult_t ncclFromTheFuture(void) {
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclSuccess ? "no error" : "an error of the stand-in";
}

ncclResult_t ncclCommCount(const ncclComm_t comm, int *count) {
    *count = comm->ranks;
    return ncclSuccess;
}

ncclResult_t ncclCommUserRank(const ncclComm_t comm, int *rank) {
    /* As in NCCL, through an import that a preloaded library takes over. */
    ncclResult_t state;
    MUST(ncclCommGetAsyncError(comm, &state));
    *rank = comm->rank;
    return state == ncclSuccess ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclCommCuDevice(const ncclComm_t comm, int *device) {
    *device = comm->device;
    return ncclSuccess;
}

ncclResult_t ncclCommQueryProperties(ncclComm_t comm, void *properties) {
    enum { HASH_OFFSET = 56 };
    memcpy((char *)properties + HASH_OFFSET, &comm->id, sizeof comm->id);
    return ncclSuccess;
}
