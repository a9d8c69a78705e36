/* The processes of one job. See world_mpi.h and world_fork.h. */
#ifndef LAMPREY_TOOLS_WORLD_H
#define LAMPREY_TOOLS_WORLD_H

#include <nccl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct world {
    int rank;
    int ranks;
    int gpus; /* that this process sees */
};

extern struct world world;

/* From rank 0 to all. */
void world_broadcast(void *data, size_t bytes);
void world_barrier(void);

/* Gives every rank each rank's `bytes` bytes. */
void world_gather(const void *own, size_t bytes, void *all);

/* Gives each rank a GPU of its own while there are enough. Call once rank and ranks are set. */
void world_take_gpu(void);

/* Of this rank's GPU, while all ranks stand still. */
int64_t world_free_gpu_bytes(void);

/* The same on all ranks. */
ncclUniqueId world_new_id(void);

/* A communicator of all ranks, ready for use. */
ncclComm_t world_new_comm(bool blocking);

/* Waits out ncclInProgress, and returns the outcome. */
ncclResult_t world_await(ncclComm_t comm, ncclResult_t result);

#endif
