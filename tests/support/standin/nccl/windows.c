/* Symmetric windows, which change nothing here. STANDIN_NCCL_NO_WINDOWS refuses them. */
#include <stdlib.h>

#include "tests/support/standin/nccl/comm.h"

ncclResult_t ncclMemAlloc(void **ptr, size_t size) {
    return cu.MemAlloc((CUdeviceptr *)ptr, size) == CUDA_SUCCESS ? ncclSuccess
                                                                 : ncclUnhandledCudaError;
}

ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void *buff, size_t size, ncclWindow_t *win,
                                    int winFlags) {
    (void)comm, (void)size, (void)winFlags;
    *win = getenv("STANDIN_NCCL_NO_WINDOWS") == NULL ? buff : NULL;
    return ncclSuccess;
}

ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win) {
    (void)comm, (void)win;
    return ncclSuccess;
}
