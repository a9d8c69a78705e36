/* A small sum and a large one under mpirun, for ways of linking and tuning NCCL. */
#include "tools/support/require.h"
#include "tools/support/sample.h"
#include "tools/support/world_mpi.h"

int main(void) {
    static const size_t counts[] = {1000, 1 << 20};
    world_mpi_start();
    ncclComm_t comm = world_new_comm(true);
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        struct sample sample = {
            .type = ncclFloat32, .count = counts[i], .ranks = world.ranks, .rank = world.rank};
        sample_create(&sample);
        MUST(sample_all_reduce(&sample, comm, NULL));
        sample_verify(&sample, 1);
        sample_destroy(&sample);
    }
    MUST(ncclCommDestroy(comm));
    world_mpi_stop();
    return 0;
}
