/* Captured calls keep their order among each other and among eager ones. */
#include <malloc.h>
#include <stdlib.h>

#include "tests/scenarios/job.h"

enum { SMALL_COUNT = 1000 };

/* One call in a graph changes bank at each replay, which eager calls in between must follow. */
static void check_replays_among_eager_calls(struct job *job) {
    struct sample samples[] = {job_sample(ncclFloat16, SMALL_COUNT + 1, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED)};
    CUgraphExec graph = job_capture(job, &samples[0], 1);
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
        CUgraphExec graph = job_capture(job, &chain, 3);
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
    job_delay_if(0, job->stream);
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
    CUgraphExec second = job_capture(job, &chain, 1);
    gpu_begin_capture(job->stream);
    if (with_allocation) {
        CUdeviceptr memory;
        MUST(cu.MemAllocAsync(&memory, 256, job->stream));
        MUST(cu.MemFreeAsync(memory, job->stream));
    }
    job_all_reduce(job, &chain, job->stream);
    gpu_delay(job->stream, JOB_DELAY_US);
    job_all_reduce(job, &chain, job->stream);
    CUgraphExec first = gpu_end_capture(job->stream);

    job_delay_if(0, other);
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

static void check_two_delayed_graphs(struct job *job, CUstream other) {
    struct sample samples[] = {job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED)};
    CUgraphExec first = job_capture(job, &samples[0], 1);
    CUgraphExec second = job_capture(job, &samples[1], 1);
    job_delay_if(0, other);
    job_delay_if(1, job->stream);
    MUST(cu.GraphLaunch(first, other));
    MUST(cu.GraphLaunch(second, job->stream));
    job_finish(job, samples, LENGTH(samples));
    MUST(cu.GraphExecDestroy(first));
    MUST(cu.GraphExecDestroy(second));
}

static void make_and_drop_graphs(struct job *job, struct sample *sample, int graphs) {
    for (int i = 0; i < graphs; i++) {
        CUgraphExec graph = job_capture(job, sample, 1);
        sample->seed++;
        sample_fill(sample);
        MUST(cu.GraphLaunch(graph, job->stream));
        MUST(cu.StreamSynchronize(job->stream));
        MUST(cu.GraphExecDestroy(graph));
        sample_verify(sample, 1);
    }
}

static void do_nothing(void *unused) {
    (void)unused;
}

/*
 * Driver 580 never frees some 200 bytes for each launched graph that holds a user object, as NCCL's
 * graphs and ours must. This measures that with no all-reduce in the graphs.
 */
static int64_t heap_lost_by_the_driver(CUstream stream, const struct sample *sample, int graphs) {
    const int64_t before = (int64_t)mallinfo2().uordblks;
    for (int i = 0; i < graphs; i++) {
        CUstreamCaptureStatus state;
        CUgraph captured;
        CUuserObject object;
        gpu_begin_capture(stream);
        MUST(cu.MemsetD8Async((uintptr_t)sample->output, 0, 1, stream));
        MUST(cu.StreamGetCaptureInfo(stream, &state, NULL, &captured, NULL, NULL));
        MUST(cu.UserObjectCreate(&object, NULL, do_nothing, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
        MUST(cu.GraphRetainUserObject(captured, object, 1, 0));
        MUST(cu.UserObjectRelease(object, 1));
        CUgraphExec graph = gpu_end_capture(stream);
        MUST(cu.GraphLaunch(graph, stream));
        MUST(cu.StreamSynchronize(stream));
        MUST(cu.GraphExecDestroy(graph));
    }
    return (int64_t)mallinfo2().uordblks - before;
}

static void check_dropped_graphs_leave_nothing(struct job *job) {
    /* The driver's own caches come and go by this much. */
    enum { HEAP_SLACK = 64 << 10 };
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_ROUNDED);
    make_and_drop_graphs(job, &sample, 2 * scenario_effort);
    heap_lost_by_the_driver(job->stream, &sample, scenario_effort);
    const int64_t by_driver = heap_lost_by_the_driver(job->stream, &sample, 10 * scenario_effort);
    const int64_t gpu_before = world_free_gpu_bytes();
    const int64_t heap_before = (int64_t)mallinfo2().uordblks;
    make_and_drop_graphs(job, &sample, 10 * scenario_effort);
    const long long gpu_growth = gpu_before - world_free_gpu_bytes();
    const long long heap_growth = (int64_t)mallinfo2().uordblks - heap_before - by_driver;
    REQUIRE(scenario_on_stock || (gpu_growth <= 0 && heap_growth < HEAP_SLACK),
            "GPU memory grew by %lld bytes, and the heap by %lld more than the driver explains",
            gpu_growth, heap_growth);
    sample_destroy(&sample);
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
    check_two_delayed_graphs(&job, other);
    check_dropped_graphs_leave_nothing(&job);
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
