/*
 * Two pipeline stages of two tensor-parallel ranks: NCCL between the stages, Lamprey within them.
 *
 *   nvcc -ccbin mpicxx pipeline.c $(pkg-config --cflags --libs lamprey) -lnccl -o pipeline
 *   mpirun -np 4 ./pipeline
 */
#include <cuda_runtime_api.h>
#include <lamprey_mpi.h>
#include <lamprey_nccl.h>
#include <stdio.h>

enum { WIDTH = 2, HIDDEN = 4096, ROW_BYTES = HIDDEN * sizeof(float), STEPS = 4 };

/* CUDA, NCCL and Lamprey all return 0 for success. */
#define CHECK(call) check((int)(call), #call)

static void check(int status, const char *call) {
    if (status == 0)
        return;
    fprintf(stderr, "%s gave %d. %s\n", call, status, lamprey_last_message());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

struct rank {
    int number;
    ncclComm_t world;
    lamprey_team_t team;
    cudaStream_t stream;
    void *row;
};

static void first_stage(const struct rank *rank, int step) {
    static float partial[HIDDEN];
    for (int i = 0; i < HIDDEN; i++)
        partial[i] = (float)(step + i + rank->number);
    CHECK(cudaMemcpyAsync(rank->row, partial, ROW_BYTES, cudaMemcpyHostToDevice, rank->stream));
    CHECK(lamprey_all_reduce(rank->team, rank->row, rank->row, HIDDEN, LAMPREY_FLOAT32,
                             LAMPREY_OP_SUM, rank->stream));
    CHECK(
        ncclSend(rank->row, HIDDEN, ncclFloat32, rank->number + WIDTH, rank->world, rank->stream));
    CHECK(cudaStreamSynchronize(rank->stream));
}

/* The producer, here a receive, writes straight into the team's buffer, at alternating offsets. */
static void second_stage(const struct rank *rank, int step) {
    static float result[HIDDEN];
    const size_t offset = (size_t)step % 2 * ROW_BYTES;
    void *buffer;
    CHECK(lamprey_team_buffer(rank->team, &buffer));
    CHECK(ncclRecv((char *)buffer + offset, HIDDEN, ncclFloat32, rank->number - WIDTH, rank->world,
                   rank->stream));
    CHECK(lamprey_all_reduce_zero_copy(rank->team, offset, rank->row, HIDDEN, LAMPREY_FLOAT32,
                                       LAMPREY_OP_SUM, rank->stream));
    CHECK(cudaMemcpyAsync(result, rank->row, ROW_BYTES, cudaMemcpyDeviceToHost, rank->stream));
    CHECK(cudaStreamSynchronize(rank->stream));
    for (int i = 0; i < HIDDEN; i++)
        CHECK(result[i] != (float)(4 * (step + i) + 2));
}

int main(int argc, char **argv) {
    struct rank rank;
    int ranks;
    int gpus;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank.number);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2 * WIDTH) {
        fprintf(stderr, "usage: mpirun -np %d %s\n", 2 * WIDTH, argv[0]);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    CHECK(cudaGetDeviceCount(&gpus));
    CHECK(cudaSetDevice(rank.number % gpus));
    CHECK(cudaStreamCreate(&rank.stream));
    CHECK(cudaMalloc(&rank.row, ROW_BYTES));

    ncclUniqueId id;
    if (rank.number == 0)
        CHECK(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(ncclCommInitRank(&rank.world, ranks, id, rank.number));

    const int stage = rank.number / WIDTH;
    MPI_Comm stage_ranks;
    ncclComm_t fallback;
    lamprey_config_t config = LAMPREY_CONFIG_INIT;
    config.max_bytes = ROW_BYTES;
    config.buffer_bytes = (size_t)2 * ROW_BYTES;
    config.flags = lamprey_nccl_flags();
    MPI_Comm_split(MPI_COMM_WORLD, stage, rank.number, &stage_ranks);
    CHECK(lamprey_team_create_mpi(&config, stage_ranks, &rank.team, NULL));
    CHECK(ncclCommSplit(rank.world, stage, rank.number, &fallback, NULL));
    CHECK(lamprey_team_use_nccl(rank.team, fallback));

    for (int step = 0; step < STEPS; step++)
        (stage == 0 ? first_stage : second_stage)(&rank, step);

    lamprey_info_t info = {.size = sizeof info};
    CHECK(lamprey_team_error(rank.team));
    CHECK(lamprey_team_info(rank.team, &info));
    printf("stage %d: fast=%d zero_copy=%d fallback=%d\n", stage, (int)info.fast,
           (int)info.zero_copy, (int)info.fallback);
    CHECK(lamprey_team_destroy(rank.team));
    CHECK(ncclCommDestroy(fallback));
    CHECK(ncclCommDestroy(rank.world));
    MPI_Finalize();
    return 0;
}
