/*
 * The stand-in's libnccl.so.2: enough of NCCL to load a tuner, keep groups, make and end
 * communicators, and do the delegated work on the host. It orders nothing across streams, so any
 * order that tests see is the plugin's. STANDIN_NCCL_VERSION sets the release that it claims to be,
 * and under STANDIN_NCCL_NO_MEMORY a resume fails before it meets the peers.
 */
#ifndef LAMPREY_STANDIN_NCCL_COMM_H
#define LAMPREY_STANDIN_NCCL_COMM_H

#include "include/nccl_tuner_abi.h"
#include "tests/support/later_nccl.h"
#include "tests/support/standin/nccl/exchange.h"
#include "tools/support/gpu.h"
#include "tools/support/require.h"

enum { MAX_OPERATIONS = 64 };

struct operation {
    /* For a suspend or a resume, all ranks meet on idle GPUs. */
    enum { ENQUEUED, SUSPENDING, RESUMING, NOTHING } kind;
    struct exchange_job job;
    ncclComm_t comm;
    CUstream stream;
};

struct queue {
    struct operation operations[MAX_OPERATIONS];
    int count;
};

struct ncclComm {
    uint64_t id;
    int rank;
    int ranks;
    CUdevice device;
    CUcontext context;
    bool blocking;
    bool shares; /* with its children */
    bool has_transferred;
    bool is_revoked;
    bool is_suspended;
    uint64_t children;
    /* As in NCCL, side by side, and the same in communicators that share resources. */
    uint32_t *abort_flag;
    uint32_t *pinned_abort_flag;
    int *abort_flag_users;
    struct exchange *exchange;
    /* A non-blocking communicator launches these only after it has been polled a few times. */
    struct queue unlaunched;
    int polls_left;
    void *tuner_library;
    const struct nccl_abi_tuner_v5 *tuner;
    const struct nccl_abi_tuner_v4 *old_tuner;
    void *tuner_context;
};

void tuner_load(ncclComm_t comm, size_t nodes);
/* About an all-reduce. An error fails the call. */
ncclResult_t tuner_consult(const struct ncclComm *comm);
void tuner_unload(ncclComm_t comm);

/* Adds to the open group, or runs as a group of its own. An `error` spoils the group instead. */
ncclResult_t submit(const struct operation *operation, ncclResult_t error);

/* Waits for the work of the communicator's GPU, as cudaFree does. */
void await_gpu(ncclComm_t comm);

#endif
