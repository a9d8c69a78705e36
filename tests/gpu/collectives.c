/* Every collective that we only pass on reaches NCCL with its arguments intact. */
#include "tests/gpu/scenarios.h"

#include "tests/scenarios/job.h"

enum { SHARE = 3, MAX_COUNT = 8 * SHARE, ROOT = 1 };

struct buffers {
    struct job *job;
    void *input;
    void *output;
};

static float input_of(int rank, int index) {
    return (float)(100 * rank + index);
}

static float gathered(int index) {
    return input_of(index / SHARE, index % SHARE);
}

static float exchanged(int index) {
    return input_of(index / SHARE, world.rank * SHARE + index % SHARE);
}

static float roots(int index) {
    return input_of(ROOT, index);
}

static float scattered(int index) {
    return input_of(ROOT, world.rank * SHARE + index);
}

static float greatest(int index) {
    return input_of(world.ranks - 1, index);
}

static float greatest_share(int index) {
    return greatest(world.rank * SHARE + index);
}

/* Compares the first `count` outputs, then clears them for the next call. */
static void expect(const struct buffers *buffers, int count, float (*expected)(int index)) {
    float values[MAX_COUNT];
    const float cleared[MAX_COUNT] = {-1};
    MUST(cu.StreamSynchronize(buffers->job->stream));
    gpu_copy((uintptr_t)values, (uintptr_t)buffers->output, sizeof values);
    gpu_copy((uintptr_t)buffers->output, (uintptr_t)cleared, sizeof cleared);
    for (int i = 0; i < count; i++)
        REQUIRE(values[i] == expected(i), "rank %d: element %d is %g, not %g", world.rank, i,
                values[i], expected(i));
}

static void check_plain_forms(const struct buffers *buffers) {
    void *input = buffers->input;
    void *output = buffers->output;
    ncclComm_t comm = buffers->job->comm;
    CUstream stream = buffers->job->stream;
    const int all = world.ranks * SHARE;
    const bool is_root = world.rank == ROOT;

    MUST(ncclAllGather(input, output, SHARE, ncclFloat32, comm, stream));
    expect(buffers, all, gathered);
    MUST(ncclAlltoAll(input, output, SHARE, ncclFloat32, comm, stream));
    expect(buffers, all, exchanged);
    MUST(ncclBroadcast(input, output, SHARE, ncclFloat32, ROOT, comm, stream));
    expect(buffers, SHARE, roots);
    MUST(ncclBcast(is_root ? input : output, SHARE, ncclFloat32, ROOT, comm, stream));
    expect(buffers, is_root ? 0 : SHARE, roots);
    MUST(ncclGather(input, output, SHARE, ncclFloat32, ROOT, comm, stream));
    expect(buffers, is_root ? all : 0, gathered);
    MUST(ncclScatter(input, output, SHARE, ncclFloat32, ROOT, comm, stream));
    expect(buffers, SHARE, scattered);
    MUST(ncclReduce(input, output, SHARE, ncclFloat32, ncclMax, ROOT, comm, stream));
    expect(buffers, is_root ? SHARE : 0, greatest);
    MUST(ncclReduceScatter(input, output, SHARE, ncclFloat32, ncclMax, comm, stream));
    expect(buffers, SHARE, greatest_share);
}

#ifdef NCCL_COLLCONFIG_INITIALIZER
#pragma weak ncclAllReduceConfig
#pragma weak ncclBroadcastConfig

static float summed(int index) {
    return (input_of(0, index) + greatest(index)) * (float)world.ranks / 2;
}

/* An all-reduce with a configuration is NCCL's, and one without is ours. */
static void check_configured_forms(const struct buffers *buffers) {
    const ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
    struct job *job = buffers->job;
    MUST(ncclBroadcastConfig(buffers->input, buffers->output, SHARE, ncclFloat32, ROOT, job->comm,
                             job->stream, &config));
    expect(buffers, SHARE, roots);
    for (int configured = 0; configured < 2; configured++) {
        MUST(ncclAllReduceConfig(buffers->input, buffers->output, SHARE, ncclFloat32, ncclSum,
                                 job->comm, job->stream, configured ? &config : NULL));
        expect(buffers, SHARE, summed);
    }
    job->fast++;
    job->delegated++;
}
#endif

void scenario_other_collectives(void) {
    struct job job = job_open();
    job_warm_up(&job);
    struct sample memory = job_sample(ncclFloat32, MAX_COUNT, SAMPLE_WHOLE);
    const struct buffers buffers = {&job, memory.input, memory.output};
    float inputs[MAX_COUNT];
    for (int i = 0; i < MAX_COUNT; i++)
        inputs[i] = input_of(world.rank, i);
    gpu_copy((uintptr_t)buffers.input, (uintptr_t)inputs, sizeof inputs);

    check_plain_forms(&buffers);
#ifdef NCCL_COLLCONFIG_INITIALIZER
    if (ncclAllReduceConfig != NULL)
        check_configured_forms(&buffers);
#endif
    sample_destroy(&memory);
    job_warm_up(&job);
    job_close(&job);
}
