/* Long series of sums, each with new data and checked on the GPU, while the ranks drift apart. */
#include "tests/gpu/soak.h"

#include <malloc.h>
#include <stdlib.h>

#include "tests/gpu/kernels.h"
#include "tests/gpu/scenarios.h"
#include "tests/scenarios/job.h"

/* A series runs once eagerly, and for the rest as a graph. */
enum { SERIES_CALLS = 2000, THREADS = 256, MOST_BLOCKS = 16, BUFFER_BYTES = JOB_MAX_BYTES + 256 };

static const ncclDataType_t types[SOAK_TYPES] = {
    [SOAK_F32] = ncclFloat32, [SOAK_F16] = ncclFloat16,    [SOAK_BF16] = ncclBfloat16,
    [SOAK_F64] = ncclFloat64, [SOAK_I8] = ncclInt8,        [SOAK_I32] = ncclInt32,
    [SOAK_I64] = ncclInt64,   [SOAK_E4M3] = ncclFloat8e4m3};

struct regimen {
    int series;
    int rounds; /* of each series */
    uint32_t calls_per_delay;
    size_t (*choose_bytes)(unsigned *seed, int call);
};

struct soak {
    struct job job;
    const struct regimen *regimen;
    CUfunction step;
    CUfunction next_round;
    CUdeviceptr tally;
    CUdeviceptr buffers; /* an input and an output, for odd calls and for even ones */
    int types;           /* that this GPU reduces */
};

static void run_step(const struct soak *soak, struct soak_buffer result, struct soak_buffer input) {
    struct soak_step_args args = {result,     input,       (void *)(uintptr_t)soak->tally,
                                  world.rank, world.ranks, soak->regimen->calls_per_delay};
    const size_t blocks = lamprey_smaller(1 + (result.count + input.count) / THREADS, MOST_BLOCKS);
    test_launch((struct test_launch){soak->step, soak->job.stream, blocks, THREADS, 0, false},
                (void *[]){&args});
}

/* Each rank chooses for itself whether a buffer is aligned. */
static void *place(const struct soak *soak, int buffer, size_t element, unsigned *own_seed) {
    return (char *)(uintptr_t)soak->buffers + (size_t)buffer * BUFFER_BYTES +
           (rand_r(own_seed) % 16 == 0 ? element : 0);
}

static void issue_series(struct soak *soak, unsigned seed) {
    unsigned own_seed = seed * LAMPREY_MAX_RANKS + (unsigned)world.rank;
    struct soak_buffer result = {0};
    test_launch((struct test_launch){soak->next_round, soak->job.stream, 1, 1, 0, false},
                (void *[]){&soak->tally});
    for (int call = 0; call < SERIES_CALLS; call++) {
        const enum soak_type type = rand_r(&seed) % soak->types;
        const size_t element = number_bytes(types[type]);
        const size_t count = lamprey_divide_up(soak->regimen->choose_bytes(&seed, call), element);
        const struct soak_buffer input = {place(soak, call % 2, element, &own_seed), count,
                                          rand_r(&seed), type};
        run_step(soak, result, input);
        result = input;
        if (rand_r(&own_seed) % 2 == 0)
            result.data = place(soak, 2 + call % 2, element, &own_seed);
        MUST(ncclAllReduce(input.data, result.data, count, types[type], ncclSum, soak->job.comm,
                           soak->job.stream));
        soak->job.fast++;
    }
    run_step(soak, result, (struct soak_buffer){0});
}

static void run_series(struct soak *soak, unsigned seed) {
    issue_series(soak, seed);
    gpu_begin_capture(soak->job.stream);
    issue_series(soak, seed);
    CUgraphExec graph = gpu_end_capture(soak->job.stream);
    for (int round = 1; round < soak->regimen->rounds; round++)
        MUST(cu.GraphLaunch(graph, soak->job.stream));
    MUST(cu.StreamSynchronize(soak->job.stream));
    MUST(cu.GraphExecDestroy(graph));
}

static void check_tally(const struct soak *soak, int series) {
    struct soak_tally tally;
    gpu_copy((uintptr_t)&tally, soak->tally, sizeof tally);
    REQUIRE(
        tally.wrong == 0 && tally.checked == 1ULL * series * soak->regimen->rounds * SERIES_CALLS,
        "rank %d has %llu wrong elements in %llu calls", world.rank, tally.wrong, tally.checked);
}

static int64_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static void run(const struct regimen *regimen) {
    /* The driver's pools have their size by then. A leak of a byte a call exceeds the slack. */
    enum { SETTLED_SERIES = 3, SLACK_BYTES = 4 << 20 };
    const bool has_fp8 = test_gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
    struct soak soak = {job_open(), regimen, test_kernel("soak_step"),
                        test_kernel("soak_next_round"), .types = SOAK_TYPES - !has_fp8};
    MUST(cu.MemAlloc(&soak.buffers, (size_t)4 * BUFFER_BYTES));
    MUST(cu.MemAlloc(&soak.tally, sizeof(struct soak_tally)));
    MUST(cu.MemsetD8Async(soak.tally, 0, sizeof(struct soak_tally), soak.job.stream));
    job_warm_up(&soak.job);

    int64_t heap = 0;
    int64_t free_on_gpu = 0;
    for (int series = 1; series <= regimen->series; series++) {
        run_series(&soak, (unsigned)series);
        check_tally(&soak, series);
        if (series == SETTLED_SERIES) {
            free_on_gpu = world_free_gpu_bytes();
            heap = heap_bytes();
        }
    }
    const int64_t lost_on_gpu = free_on_gpu - world_free_gpu_bytes();
    REQUIRE(lost_on_gpu < SLACK_BYTES && heap_bytes() - heap < SLACK_BYTES,
            "the GPU lost %lld bytes, and the heap grew by %lld", (long long)lost_on_gpu,
            (long long)(heap_bytes() - heap));
    MUST(cu.MemFree(soak.buffers));
    MUST(cu.MemFree(soak.tally));
    job_close(&soak.job);
}

/* Spread evenly over the powers of two up to 16 KiB; one in 32 goes on to every other algorithm. */
static size_t random_bytes(unsigned *seed, int call) {
    (void)call;
    const size_t most = rand_r(seed) % 32 == 0 ? JOB_MAX_BYTES : (size_t)2 << rand_r(seed) % 14;
    return 1 + (size_t)rand_r(seed) % most;
}

/* Ten million calls. */
void scenario_soak(void) {
    run(&(struct regimen){50, 100, 1024, random_bytes});
}

/* Large and tiny calls in turn, and then those on either side of an algorithm's limit. */
static size_t cycling_bytes(unsigned *seed, int call) {
    static const size_t cycle[] = {64 << 10, 16, 16, 16, 64 << 10};
    static const size_t limits[] = {32 << 10, 128 << 10, 256 << 10, 384 << 10, 512 << 10};
    return call < SERIES_CALLS / 2 ? cycle[call % LENGTH(cycle)]
                                   : limits[rand_r(seed) % LENGTH(limits)] + rand_r(seed) % 2;
}

/* A hundred thousand calls, with a delay on every rank before each. */
void scenario_racing_peers(void) {
    run(&(struct regimen){5, 10, 1, cycling_bytes});
}
