#include "tools/support/world_mpi.h"

#include <mpi.h>

void world_mpi_start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    world_take_gpu();
}

void world_mpi_stop(void) {
    MPI_Finalize();
}

void world_broadcast(void *data, size_t bytes) {
    MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

void world_gather(const void *own, size_t bytes, void *all) {
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

void world_barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}
