#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "plugin/core/hash.h"
#include "tests/support/standin/nccl/comm.h"

static size_t count_nodes(const struct ncclComm *comm) {
    const char *host = getenv("NCCL_HOSTID");
    uint64_t hosts[EXCHANGE_MAX_RANKS];
    exchange_gather(comm->exchange, host != NULL ? lamprey_hash(0, host, strlen(host)) : 0, hosts);
    /* The tests keep a host's ranks together. */
    size_t nodes = 1;
    for (int rank = 1; rank < comm->ranks; rank++)
        nodes += hosts[rank] != hosts[rank - 1];
    return nodes;
}

static void take_abort_flag(ncclComm_t comm, const struct ncclComm *parent) {
    if (parent != NULL && parent->shares) {
        comm->abort_flag = parent->abort_flag;
        comm->pinned_abort_flag = parent->pinned_abort_flag;
        comm->abort_flag_users = parent->abort_flag_users;
    } else {
        comm->abort_flag = calloc(1, sizeof *comm->abort_flag);
        comm->abort_flag_users = calloc(1, sizeof *comm->abort_flag_users);
        /* Not through the function whose faults tests inject for the plugin. */
        MUST(cu.MemAllocHost((void **)&comm->pinned_abort_flag, sizeof *comm->pinned_abort_flag));
    }
    REQUIRE(comm->abort_flag_users != NULL, "out of memory");
    ++*comm->abort_flag_users;
}

static void start_driver(void) {
    struct lamprey_reason why;
    REQUIRE(gpu_start(&why) > 0, "no stand-in driver");
}

static void find_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
}

/* `name` tells apart communicators that have the same id. `parent` and `config` may be NULL. */
static ncclComm_t new_comm(uint64_t id, uint64_t name, int ranks, int rank,
                           const struct ncclComm *parent, const ncclConfig_t *config) {
    find_driver();
    ncclComm_t comm = calloc(1, sizeof *comm);
    REQUIRE(comm != NULL, "out of memory");
    *comm = (struct ncclComm){.id = id, .rank = rank, .ranks = ranks};
    comm->blocking = config != NULL ? config->blocking != 0 : parent == NULL || parent->blocking;
    comm->shares = config != NULL && config->splitShare == 1;
    MUST(cu.CtxGetCurrent(&comm->context));
    MUST(cu.CtxGetDevice(&comm->device));
    take_abort_flag(comm, parent);
    comm->exchange = exchange_open(name, ranks, rank);
    tuner_load(comm, count_nodes(comm));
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
    *comm = new_comm(id, words[1], nranks, rank, NULL, config);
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
    struct local_rank locals[EXCHANGE_MAX_RANKS];
    ncclUniqueId id;
    find_driver();
    MUST(ncclGetUniqueId(&id));
    for (int rank = 0; rank < ndev; rank++) {
        locals[rank] = (struct local_rank){0, &comm[rank], id, ndev, rank, devlist[rank]};
        MUST(pthread_create(&locals[rank].thread, NULL, init_local_rank, &locals[rank]));
    }
    for (int rank = 0; rank < ndev; rank++)
        pthread_join(locals[rank].thread, NULL);
    return ncclSuccess;
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm,
                           ncclConfig_t *config) {
    uint64_t colors[EXCHANGE_MAX_RANKS];
    uint64_t keys[EXCHANGE_MAX_RANKS];
    exchange_gather(comm->exchange, (uint64_t)color, colors);
    exchange_gather(comm->exchange, (uint64_t)key * EXCHANGE_MAX_RANKS + (uint64_t)comm->rank,
                    keys);
    int ranks = 0;
    int rank = 0;
    for (int peer = 0; peer < comm->ranks; peer++) {
        ranks += colors[peer] == (uint64_t)color;
        rank += colors[peer] == (uint64_t)color && keys[peer] < keys[comm->rank];
    }
    const uint64_t id =
        lamprey_hash_word(lamprey_hash_word(comm->id, ++comm->children), (uint64_t)color);
    *newcomm = color != NCCL_SPLIT_NOCOLOR ? new_comm(id, id, ranks, rank, comm, config) : NULL;
    return ncclSuccess;
}

/* As in NCCL, the child's id does not depend on who is excluded. */
ncclResult_t ncclCommShrink(ncclComm_t comm, int *excludeRanksList, int excludeRanksCount,
                            ncclComm_t *newcomm, ncclConfig_t *config, int shrinkFlags) {
    if (shrinkFlags == NCCL_SHRINK_ABORT)
        await_gpu(comm);
    uint64_t name = comm->id;
    int rank = comm->rank;
    for (int i = 0; i < excludeRanksCount; i++) {
        name ^= UINT64_C(1) << excludeRanksList[i];
        rank -= excludeRanksList[i] < comm->rank;
    }
    *newcomm = new_comm(comm->id + 1, name, comm->ranks - excludeRanksCount, rank, NULL, config);
    return ncclSuccess;
}

ncclResult_t ncclCommGetUniqueId(ncclComm_t comm, ncclUniqueId *uniqueId) {
    const uint64_t words[] = {~comm->id, ~comm->id};
    memcpy(uniqueId, words, sizeof words);
    return ncclSuccess;
}

ncclResult_t ncclCommGrow(ncclComm_t comm, int nRanks, const ncclUniqueId *uniqueId, int rank,
                          ncclComm_t *newcomm, ncclConfig_t *config) {
    if (comm == NULL)
        return ncclCommInitRankConfig(newcomm, nRanks, *uniqueId, rank, config);
    *newcomm = new_comm(~comm->id, ~comm->id, nRanks, comm->rank, NULL, config);
    return ncclSuccess;
}
