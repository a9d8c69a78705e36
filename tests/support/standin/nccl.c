/*
 * The stand-in's libnccl.so.2: enough of NCCL to load a tuner, keep groups and do the delegated
 * work on the host. It orders nothing across streams, so any order that tests see is the plugin's.
 *
 * STANDIN_NCCL_VERSION and STANDIN_NCCL_NODES set what it tells the tuner.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "include/nccl_tuner_abi.h"
#include "tests/support/standin/exchange.h"
#include "tools/support/gpu.h"
#include "tools/support/require.h"

/* nccl.h has no prototypes for these. */
ncclResult_t ncclGroupStart(void); /* NOLINT(readability-redundant-declaration) */
ncclResult_t ncclGroupEnd(void);   /* NOLINT(readability-redundant-declaration) */
ncclResult_t ncclCommQueryProperties(ncclComm_t comm, void *properties);

enum { MAX_OPERATIONS = 64, MAX_RANKS = 16 };

struct operation {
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
    bool has_transferred;
    struct exchange *exchange;
    /* A non-blocking communicator launches these only after it has been polled a few times. */
    struct queue unlaunched;
    int polls_left;
    void *tuner_library;
    const struct nccl_abi_tuner_v5 *tuner;
    void *tuner_context;
};

static _Thread_local struct {
    int depth;
    ncclResult_t error;
    struct queue queue;
} group;

static int setting(const char *name, int fallback) {
    const char *text = getenv(name);
    return text != NULL ? (int)strtol(text, NULL, 10) : fallback;
}

ncclResult_t ncclGetVersion(int *version) {
    *version = setting("STANDIN_NCCL_VERSION", 23203);
    return ncclSuccess;
}

LAMPREY_PRINTF(5)
static void logger(int level, unsigned long subsystems, const char *file, int line,
                   const char *format, ...) {
    (void)level, (void)subsystems, (void)file, (void)line;
    if (getenv("NCCL_DEBUG") == NULL)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "NCCL INFO %s\n", text);
}

static void load_tuner(ncclComm_t comm) {
    const char *name = getenv("NCCL_TUNER_PLUGIN");
    if (name == NULL)
        return;
    char file[256];
    snprintf(file, sizeof file, "libnccl-tuner-%s.so", name);
    comm->tuner_library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(comm->tuner_library != NULL, "%s", dlerror());
    const size_t nodes = (size_t)setting("STANDIN_NCCL_NODES", 1);
    int version;
    ncclGetVersion(&version);
    if (version < 22803) {
        const struct nccl_abi_tuner_v2 *old = dlsym(comm->tuner_library, "ncclTunerPlugin_v4");
        MUST(old->init((size_t)comm->ranks, nodes, logger, &comm->tuner_context));
        return;
    }
    comm->tuner = dlsym(comm->tuner_library, "ncclTunerPlugin_v5");
    MUST(comm->tuner->init(&comm->tuner_context, comm->id, (size_t)comm->ranks, nodes, logger, NULL,
                           NULL));
}

/* `name` tells apart communicators that have the same id. */
static ncclComm_t new_comm(uint64_t id, uint64_t name, int ranks, int rank, bool blocking) {
    struct lamprey_reason why;
    REQUIRE(cu.Init != NULL || gpu_start(&why) > 0, "no stand-in driver");
    ncclComm_t comm = calloc(1, sizeof *comm);
    REQUIRE(comm != NULL, "out of memory");
    *comm = (struct ncclComm){.id = id, .rank = rank, .ranks = ranks, .blocking = blocking};
    MUST(cu.CtxGetCurrent(&comm->context));
    MUST(cu.CtxGetDevice(&comm->device));
    comm->exchange = exchange_open(name, ranks, rank);
    load_tuner(comm);
    return comm;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
    return getrandom(uniqueId, sizeof *uniqueId, 0) > 0 ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config) {
    uint64_t words[2];
    memcpy(words, &commId, sizeof words);
    /* Under NCCL_COMM_ID, the id is a hash of that address alone. */
    const uint64_t id = getenv("NCCL_COMM_ID") != NULL ? 1 : words[0];
    *comm = new_comm(id, words[1], nranks, rank, config == NULL || config->blocking != 0);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank) {
    return ncclCommInitRankConfig(comm, nranks, commId, rank, NULL);
}

struct local_rank {
    pthread_t thread;
    ncclComm_t *comm;
    ncclUniqueId id;
    int ranks;
    int rank;
    int device;
};

static void *init_local_rank(void *argument) {
    const struct local_rank *local = argument;
    gpu_use(local->device);
    MUST(ncclCommInitRank(local->comm, local->ranks, local->id, local->rank));
    return NULL;
}

ncclResult_t ncclCommInitAll(ncclComm_t *comm, int ndev, const int *devlist) {
    struct lamprey_reason why;
    struct local_rank locals[MAX_RANKS];
    ncclUniqueId id;
    REQUIRE(gpu_start(&why) > 0, "%s", why.text);
    MUST(ncclGetUniqueId(&id));
    for (int rank = 0; rank < ndev; rank++) {
        locals[rank] = (struct local_rank){0, &comm[rank], id, ndev, rank, devlist[rank]};
        MUST(pthread_create(&locals[rank].thread, NULL, init_local_rank, &locals[rank]));
    }
    for (int rank = 0; rank < ndev; rank++)
        pthread_join(locals[rank].thread, NULL);
    return ncclSuccess;
}

/* As in NCCL, the child's id does not depend on who is excluded. */
ncclResult_t ncclCommShrink(ncclComm_t comm, int *excludeRanksList, int excludeRanksCount,
                            ncclComm_t *newcomm, ncclConfig_t *config, int shrinkFlags) {
    (void)config, (void)shrinkFlags;
    uint64_t name = comm->id;
    int rank = comm->rank;
    for (int i = 0; i < excludeRanksCount; i++) {
        name ^= UINT64_C(1) << excludeRanksList[i];
        rank -= excludeRanksList[i] < comm->rank;
    }
    *newcomm = new_comm(comm->id + 1, name, comm->ranks - excludeRanksCount, rank, true);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    if (comm->tuner != NULL) {
        MUST(comm->tuner->finalize(comm->tuner_context));
        dlclose(comm->tuner_library);
    }
    exchange_close(comm->exchange);
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    return ncclCommDestroy(comm);
}

ncclResult_t ncclCommCount(const ncclComm_t comm, int *count) {
    *count = comm->ranks;
    return ncclSuccess;
}

ncclResult_t ncclCommUserRank(const ncclComm_t comm, int *rank) {
    *rank = comm->rank;
    return ncclSuccess;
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

static void launch(const struct operation *operation) {
    ncclComm_t comm = operation->comm;
    if (comm->tuner != NULL && operation->job.kind == EXCHANGE_ALL_REDUCE)
        MUST(comm->tuner->get_coll_info(comm->tuner_context, NCCL_ABI_ALL_REDUCE, 0, 1, NULL, 0, 0,
                                        0, NULL));
    CUcontext popped;
    MUST(cu.CtxPushCurrent(comm->context));
    /* As in NCCL, the first send or receive starts only on an idle GPU. */
    if (operation->job.kind != EXCHANGE_ALL_REDUCE && !comm->has_transferred) {
        MUST(cu.CtxSynchronize());
        comm->has_transferred = true;
    }
    MUST(cu.LaunchHostFunc(operation->stream, exchange_run,
                           exchange_keep(comm->exchange, &operation->job)));
    MUST(cu.CtxPopCurrent(&popped));
}

static void append(struct queue *queue, const struct operation *operation) {
    REQUIRE(queue->count < MAX_OPERATIONS, "too many operations in a group");
    queue->operations[queue->count++] = *operation;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
    if (comm->polls_left > 0 && --comm->polls_left == 0) {
        for (int i = 0; i < comm->unlaunched.count; i++)
            launch(&comm->unlaunched.operations[i]);
        comm->unlaunched.count = 0;
    }
    *asyncError = comm->polls_left > 0 ? ncclInProgress : ncclSuccess;
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void) {
    group.depth++;
    return ncclSuccess;
}

static ncclResult_t end_group(bool launches) {
    if (group.depth == 0)
        return ncclInvalidUsage;
    if (--group.depth > 0)
        return ncclSuccess;
    ncclResult_t result = group.error;
    for (int i = 0; launches && group.error == ncclSuccess && i < group.queue.count; i++) {
        const struct operation *operation = &group.queue.operations[i];
        if (operation->comm->blocking) {
            launch(operation);
            continue;
        }
        append(&operation->comm->unlaunched, operation);
        operation->comm->polls_left = 3;
        result = ncclInProgress;
    }
    group.queue.count = 0;
    group.error = ncclSuccess;
    return result;
}

ncclResult_t ncclGroupEnd(void) {
    return end_group(true);
}

ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t *simInfo) {
    simInfo->estimatedTime = (float)group.queue.count;
    return end_group(false);
}

static ncclResult_t enqueue(const struct exchange_job *job, ncclComm_t comm, CUstream stream) {
    group.depth++;
    const bool is_valid = job->type < ncclNumTypes;
    if (!is_valid)
        group.error = ncclInvalidArgument;
    else if (job->count > 0)
        append(&group.queue, &(struct operation){*job, comm, stream});
    const ncclResult_t result = end_group(true);
    return is_valid ? result : ncclInvalidArgument;
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
    return enqueue(&(struct exchange_job){.kind = EXCHANGE_ALL_REDUCE,
                                          .input = sendbuff,
                                          .output = recvbuff,
                                          .count = count,
                                          .type = datatype,
                                          .op = op},
                   comm, stream);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
    return enqueue(&(struct exchange_job){.kind = EXCHANGE_SEND,
                                          .input = sendbuff,
                                          .count = count,
                                          .type = datatype,
                                          .peer = peer},
                   comm, stream);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
    return enqueue(&(struct exchange_job){.kind = EXCHANGE_RECEIVE,
                                          .output = recvbuff,
                                          .count = count,
                                          .type = datatype,
                                          .peer = peer},
                   comm, stream);
}
