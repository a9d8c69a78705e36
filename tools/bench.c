/* Times fp32 all-reduces on stock NCCL and through the plugin, and checks each result. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/support/require.h"
#include "tools/support/sample.h"
#include "tools/support/stats.h"
#include "tools/support/world_mpi.h"

enum { CALLS = 200, WARM_UPS = 2, REPEATS = 11, STOCK = 0, LAMPREY = 1, SIDES = 2 };

static const size_t sizes[] = {8,         128,       2 << 10, 8 << 10, 32 << 10, 128 << 10,
                               256 << 10, 512 << 10, 1 << 20, 2 << 20, 4 << 20};
enum { SIZES = sizeof sizes / sizeof sizes[0] };

struct side {
    __typeof__(ncclAllReduce) *all_reduce;
    ncclComm_t comm;
    CUstream stream;
    double graph[SIZES];
    double eager[SIZES];
    size_t calls[SIZES];
};

static ncclResult_t imported_all_reduce(const void *input, void *output, size_t count,
                                        ncclDataType_t type, ncclRedOp_t op, ncclComm_t comm,
                                        cudaStream_t stream) {
    return ncclAllReduce(input, output, count, type, op, comm, stream);
}

static void enqueue_calls(struct side *side, const struct sample *sample, int size) {
    for (int call = 0; call < CALLS; call++)
        MUST(side->all_reduce(sample->input, sample->output, sample->count, sample->type, ncclSum,
                              side->comm, side->stream));
    side->calls[size] += CALLS;
}

static int compare_doubles(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The median time of a call on the slowest rank, in microseconds. A null graph means eager. */
static double measure(struct side *side, struct sample *sample, int size, CUgraphExec graph) {
    CUevent start;
    CUevent end;
    MUST(cu.EventCreate(&start, CU_EVENT_DEFAULT));
    MUST(cu.EventCreate(&end, CU_EVENT_DEFAULT));
    sample->seed++;
    sample_fill(sample);

    double times[WARM_UPS + REPEATS];
    for (int repeat = 0; repeat < WARM_UPS + REPEATS; repeat++) {
        world_barrier();
        /* An untimed replay lines the ranks up, so that their skew at the start is not counted. */
        if (graph != NULL)
            MUST(cu.GraphLaunch(graph, side->stream));
        MUST(cu.EventRecord(start, side->stream));
        if (graph != NULL)
            MUST(cu.GraphLaunch(graph, side->stream));
        else
            enqueue_calls(side, sample, size);
        MUST(cu.EventRecord(end, side->stream));
        MUST(cu.EventSynchronize(end));
        float milliseconds;
        MUST(cu.EventElapsedTime(&milliseconds, start, end));
        times[repeat] = world_mpi_max(1000.0 * milliseconds / CALLS);
    }
    sample_verify(sample, 1);
    MUST(cu.EventDestroy(start));
    MUST(cu.EventDestroy(end));
    qsort(times + WARM_UPS, REPEATS, sizeof times[0], compare_doubles);
    return times[WARM_UPS + REPEATS / 2];
}

static void measure_size(struct side *sides, int size) {
    struct sample sample = {.type = ncclFloat32,
                            .count = sizes[size] / sizeof(float),
                            .values = SAMPLE_WHOLE,
                            .ranks = world.ranks,
                            .rank = world.rank};
    sample_create(&sample);
    for (struct side *side = sides; side < sides + SIDES; side++) {
        side->eager[size] = measure(side, &sample, size, NULL);
        gpu_begin_capture(side->stream);
        enqueue_calls(side, &sample, size);
        CUgraphExec graph = gpu_end_capture(side->stream);
        side->graph[size] = measure(side, &sample, size, graph);
        MUST(cu.GraphExecDestroy(graph));
    }
    sample_destroy(&sample);
}

static void print_heading(void) {
    CUdevice device;
    char gpu[128];
    int version;
    MUST(cu.CtxGetDevice(&device));
    MUST(cu.DeviceGetName(gpu, sizeof gpu, device));
    MUST(ncclGetVersion(&version));
    printf("%d ranks on %s, NCCL %d.%d.%d, fp32 sum\n", world.ranks, gpu, version / 10000,
           version / 100 % 100, version % 100);
    if (world.gpus < world.ranks)
        printf("The ranks share %d GPU%s, so these are not multi-GPU figures.\n", world.gpus,
               world.gpus == 1 ? "" : "s");
    printf("Microseconds per call on the slowest rank, median of %d runs of %d calls.\n", REPEATS,
           CALLS);
    fflush(stdout);
}

static void print_table(const struct side *sides, size_t max_bytes) {
    printf("\n%9s  %-26s  %-26s\n", "", "   in a graph", "   eager");
    printf("%9s  %8s %8s %8s  %8s %8s %8s  %s\n", "bytes", "NCCL", "Lamprey", "speed-up", "NCCL",
           "Lamprey", "speed-up", "served by");
    for (int size = 0; size < SIZES; size++) {
        const struct side *stock = &sides[STOCK];
        const struct side *ours = &sides[LAMPREY];
        printf("%9zu  %8.2f %8.2f %7.2fx  %8.2f %8.2f %7.2fx  %s\n", sizes[size],
               stock->graph[size], ours->graph[size], stock->graph[size] / ours->graph[size],
               stock->eager[size], ours->eager[size], stock->eager[size] / ours->eager[size],
               sizes[size] <= max_bytes ? "Lamprey" : "NCCL");
    }
    printf("Every result was checked, and none was wrong.\n");
}

int main(void) {
    world_mpi_start();
    if (world.rank == 0)
        print_heading();

    /* Settings are read for each communicator, and dlsym gives NCCL's own, unwrapped function. */
    struct side sides[SIDES] = {
        [STOCK] = {.all_reduce = (__typeof__(ncclAllReduce) *)dlsym(RTLD_DEFAULT, "ncclAllReduce")},
        [LAMPREY] = {.all_reduce = imported_all_reduce}};
    setenv("LAMPREY_STATS", "1", 1);
    sides[LAMPREY].comm = world_new_comm(true);
    setenv("LAMPREY_STATS", "0", 1);
    setenv("LAMPREY_DISABLE", "1", 1);
    sides[STOCK].comm = world_new_comm(true);
    for (int side = 0; side < SIDES; side++)
        sides[side].stream = gpu_new_stream();

    for (int size = 0; size < SIZES; size++)
        measure_size(sides, size);

    MUST(ncclCommDestroy(sides[STOCK].comm));
    const struct stats stats = stats_from_destroying(sides[LAMPREY].comm);
    size_t eligible = 0;
    for (int size = 0; size < SIZES && sizes[size] <= stats.max_bytes; size++)
        eligible += sides[LAMPREY].calls[size];
    REQUIRE(stats.fast > 0 && stats.fast == eligible,
            "the plugin did not serve its %zu calls, so there is nothing to compare:\n%s", eligible,
            stats.line);
    if (world.rank == 0)
        print_table(sides, stats.max_bytes);
    world_mpi_stop();
    return 0;
}
