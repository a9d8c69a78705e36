#include "tools/support/world.h"

#include "tools/support/gpu.h"
#include "tools/support/require.h"

struct world world;

void world_take_gpu(void) {
    struct lamprey_reason why;
    world.gpus = gpu_start(&why);
    REQUIRE(world.gpus > 0, "%s", why.text);
    gpu_use(world.rank % world.gpus);
}

int64_t world_free_gpu_bytes(void) {
    size_t free_bytes;
    size_t total;
    world_barrier();
    MUST(cu.MemGetInfo(&free_bytes, &total));
    world_barrier();
    return (int64_t)free_bytes;
}

ncclResult_t world_await(ncclComm_t comm, ncclResult_t result) {
    while (result == ncclInProgress)
        MUST(ncclCommGetAsyncError(comm, &result));
    return result;
}

ncclUniqueId world_new_id(void) {
    ncclUniqueId id;
    if (world.rank == 0)
        MUST(ncclGetUniqueId(&id));
    world_broadcast(&id, sizeof id);
    return id;
}

ncclComm_t world_new_comm(bool blocking) {
    const ncclUniqueId id = world_new_id();
    ncclComm_t comm;
    if (blocking) {
        MUST(ncclCommInitRank(&comm, world.ranks, id, world.rank));
        return comm;
    }
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    const ncclResult_t started =
        ncclCommInitRankConfig(&comm, world.ranks, id, world.rank, &config);
    MUST(world_await(comm, started));
    return comm;
}
