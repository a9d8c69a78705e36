/* A communicator's calls run in issue order, whichever streams and graphs they are on. */
#include <stdlib.h>

#include "tests/scenarios/job.h"

enum { DELAY_US = 20000, SMALL_COUNT = 1000 };

/* Holds `stream` up on every other rank, so that the ranks disagree on which stream is ready. */
static void delay_if(int parity, CUstream stream) {
    if (world.rank % 2 == parity)
        gpu_delay(stream, DELAY_US);
}

static void check_two_streams(struct job *job, CUstream first, CUstream second) {
    struct sample samples[] = {job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED)};
    delay_if(0, first);
    delay_if(1, second);
    job_all_reduce(job, &samples[0], first);
    job_all_reduce(job, &samples[1], second);
    /* The second call's end implies the first's. */
    MUST(cu.StreamSynchronize(second));
    job_finish(job, samples, LENGTH(samples));
}

/* Ours, NCCL's, ours: each on another stream, and each reading what the last one wrote. */
static void check_order_with_delegated(struct job *job, CUstream other) {
    struct sample chain = job_chain(SMALL_COUNT);
    /* NCCL connects its ranks in its first call, which would hide a missing wait. */
    for (int round = 0; round < 2; round++) {
        sample_fill(&chain);
        gpu_delay(job->stream, DELAY_US);
        job_all_reduce(job, &chain, job->stream);
        delay_if(round, other);
        /* All ranks hold the same sum by now, so the maximum changes it only if it runs early. */
        MUST(ncclAllReduce(chain.input, chain.output, chain.count, chain.type, ncclMax, job->comm,
                           other));
        job->delegated++;
        job_all_reduce(job, &chain, job->stream);
        MUST(cu.StreamSynchronize(job->stream));
        MUST(cu.StreamSynchronize(other));
        sample_verify(&chain, 2);
    }
    sample_destroy(&chain);
}

static void check_ours_waits_for_delegated(struct job *job, CUstream other) {
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    struct sample small = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED);
    gpu_delay(other, 5 * DELAY_US);
    job_all_reduce(job, &large, other);
    job_all_reduce(job, &small, job->stream);
    job_finish(job, (struct sample[]){large, small}, 2);
}

static void check_destroyed_streams(struct job *job) {
    enum { CALLS = 3 };
    struct sample chain = job_chain(SMALL_COUNT);
    for (int call = 0; call < CALLS; call++) {
        CUstream brief = gpu_new_stream();
        if (call == 0)
            delay_if(0, brief);
        job_all_reduce(job, &chain, brief);
        if (call == CALLS - 1)
            MUST(cu.StreamSynchronize(brief));
        MUST(cu.StreamDestroy(brief));
    }
    sample_verify(&chain, CALLS);
    sample_destroy(&chain);
}

void scenario_streams(void) {
    struct job job = job_open();
    CUstream other = gpu_new_stream();
    check_two_streams(&job, job.stream, other);
    check_two_streams(&job, NULL, CU_STREAM_PER_THREAD);
    check_order_with_delegated(&job, other);
    check_ours_waits_for_delegated(&job, other);
    check_destroyed_streams(&job);
    MUST(cu.StreamDestroy(other));
    job_close(&job);
}

static CUgraphExec capture_calls(struct job *job, const struct sample *sample, int calls) {
    gpu_begin_capture(job->stream);
    for (int call = 0; call < calls; call++)
        job_all_reduce(job, sample, job->stream);
    return gpu_end_capture(job->stream);
}

/* One call in a graph flips a bank at each replay, which eager calls in between must follow. */
static void check_replays_among_eager_calls(struct job *job) {
    struct sample samples[] = {job_sample(ncclFloat16, SMALL_COUNT + 1, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED)};
    CUgraphExec graph = capture_calls(job, &samples[0], 1);
    for (int replay = 0; replay < 10 * scenario_effort; replay++) {
        samples[0].seed++;
        sample_fill(&samples[0]);
        MUST(cu.GraphLaunch(graph, job->stream));
        if (replay % 3 == 0)
            job_all_reduce(job, &samples[1], job->stream);
        MUST(cu.StreamSynchronize(job->stream));
        sample_verify(&samples[0], 1);
    }
    MUST(cu.GraphExecDestroy(graph));
    job_finish(job, samples, LENGTH(samples));
}

/* Back to back, each kernel may start early, and must still see the last one's output. */
static void check_captured_chains(struct job *job) {
    static const size_t counts[] = {SMALL_COUNT, 80000, JOB_MAX_BYTES / 4, JOB_LARGE_COUNT};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        struct sample chain = job_chain(counts[i]);
        CUgraphExec graph = capture_calls(job, &chain, 3);
        MUST(cu.GraphLaunch(graph, job->stream));
        MUST(cu.GraphLaunch(graph, job->stream));
        MUST(cu.StreamSynchronize(job->stream));
        sample_verify(&chain, 6);
        MUST(cu.GraphExecDestroy(graph));
        sample_destroy(&chain);
    }
}

static void link_streams(CUstream source, CUstream waiter) {
    CUevent event;
    MUST(cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING));
    MUST(cu.EventRecord(event, source));
    MUST(cu.StreamWaitEvent(waiter, event, CU_EVENT_WAIT_DEFAULT));
    MUST(cu.EventDestroy(event));
}

static void check_forked_capture(struct job *job, CUstream fork) {
    struct sample chain = job_chain(SMALL_COUNT);
    gpu_begin_capture(job->stream);
    link_streams(job->stream, fork);
    delay_if(0, job->stream);
    job_all_reduce(job, &chain, job->stream);
    job_all_reduce(job, &chain, fork);
    job_all_reduce(job, &chain, job->stream);
    link_streams(fork, job->stream);
    CUgraphExec graph = gpu_end_capture(job->stream);
    MUST(cu.GraphLaunch(graph, job->stream));
    MUST(cu.StreamSynchronize(job->stream));
    sample_verify(&chain, 3);
    MUST(cu.GraphExecDestroy(graph));
    sample_destroy(&chain);
}

/* Eager, a graph, another graph and eager again, on alternating streams with no events. */
static void check_graphs_on_two_streams(struct job *job, CUstream other, bool with_allocation) {
    struct sample chain = job_chain(SMALL_COUNT);
    CUgraphExec second = capture_calls(job, &chain, 1);
    gpu_begin_capture(job->stream);
    if (with_allocation) {
        CUdeviceptr memory;
        MUST(cu.MemAllocAsync(&memory, 256, job->stream));
        MUST(cu.MemFreeAsync(memory, job->stream));
    }
    job_all_reduce(job, &chain, job->stream);
    gpu_delay(job->stream, DELAY_US);
    job_all_reduce(job, &chain, job->stream);
    CUgraphExec first = gpu_end_capture(job->stream);

    delay_if(0, other);
    job_all_reduce(job, &chain, other);
    MUST(cu.GraphLaunch(first, job->stream));
    MUST(cu.GraphLaunch(second, other));
    MUST(cu.GraphLaunch(first, job->stream));
    job_all_reduce(job, &chain, other);
    MUST(cu.StreamSynchronize(other));
    sample_verify(&chain, 7);
    MUST(cu.StreamSynchronize(job->stream));
    MUST(cu.GraphExecDestroy(first));
    MUST(cu.GraphExecDestroy(second));
    sample_destroy(&chain);
}

void scenario_graphs(void) {
    struct job job = job_open();
    CUstream other = gpu_new_stream();
    /* First, so that the communicator's first call is inside a global capture. */
    check_replays_among_eager_calls(&job);
    check_captured_chains(&job);
    check_forked_capture(&job, other);
    check_graphs_on_two_streams(&job, other, false);
    check_graphs_on_two_streams(&job, other, true);
    MUST(cu.StreamDestroy(other));
    job_close(&job);
}

void scenario_graphs_without_events(void) {
    setenv("NCCL_GRAPH_MIXING_SUPPORT", "0", 1);
    struct job job = job_open();
    unsetenv("NCCL_GRAPH_MIXING_SUPPORT");
    CUstream other = gpu_new_stream();
    check_replays_among_eager_calls(&job);
    check_forked_capture(&job, other);
    MUST(cu.StreamDestroy(other));
    job_close(&job);
}
