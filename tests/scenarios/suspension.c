/* Suspending a communicator, and resuming it. */
#include <stdlib.h>

#include "tests/scenarios/job.h"
#include "tests/support/later_nccl.h"

/* Even ranks make the call in a group. */
static void set_suspended(const struct job *job, bool suspended) {
    const bool grouped = world.rank % 2 == 0;
    if (grouped)
        MUST(ncclGroupStart());
    const ncclResult_t result =
        suspended ? ncclCommSuspend(job->comm, NCCL_SUSPEND_MEM) : ncclCommResume(job->comm);
    MUST(world_await(job->comm, grouped ? ncclGroupEnd() : result));
}

static void check_graph_survives(bool blocking) {
    struct job job = job_open_as(blocking);
    struct sample samples[] = {job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclInt32, JOB_SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, JOB_MAX_BYTES / 4, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE)};
    for (size_t i = 0; i < LENGTH(samples); i++)
        job_all_reduce(&job, &samples[i], job.stream);
    MUST(cu.StreamSynchronize(job.stream));
    /* Relaxed, since a non-blocking communicator works on a thread of its own. */
    MUST(cu.StreamBeginCapture(job.stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (size_t i = 0; i < LENGTH(samples); i++)
        job_all_reduce(&job, &samples[i], job.stream);
    CUgraphExec graph = gpu_end_capture(job.stream);

    for (int round = 0; round < 2; round++) {
        /* Suspending must wait for this replay. */
        gpu_delay(job.stream, world.rank == round ? 50000 : 0);
        MUST(cu.GraphLaunch(graph, job.stream));
        set_suspended(&job, true);
        for (size_t i = 0; i < LENGTH(samples); i++) {
            sample_verify(&samples[i], 1);
            samples[i].seed++;
            sample_fill(&samples[i]);
        }
        set_suspended(&job, false);
    }
    MUST(cu.GraphLaunch(graph, job.stream));
    job_finish(&job, samples, LENGTH(samples));
    MUST(cu.GraphExecDestroy(graph));
    job_warm_up(&job);
    job_close(&job);
}

/* Before any other call, with calls that NCCL refuses or ignores, and with no resume at the end. */
static void check_odd_orders(void) {
    struct job job = job_open();
    set_suspended(&job, true);
    REQUIRE(ncclCommSuspend(job.comm, NCCL_SUSPEND_MEM) == ncclInvalidUsage, "suspended twice");
    set_suspended(&job, false);
    job_warm_up(&job);
    MUST(ncclCommSuspend(job.comm, 0));
    job_warm_up(&job);
    set_suspended(&job, true);
    job_close(&job);
}

void scenario_suspend(void) {
    check_graph_survives(true);
    check_graph_survives(false);
    check_odd_orders();
}

/* Even ranks put the resume and the next sum in one group. */
void scenario_sum_in_a_resumes_group(void) {
    const bool grouped = world.rank % 2 == 0;
    for (int blocking = 0; blocking < 2; blocking++) {
        struct job job = job_open_as(blocking);
        job_warm_up(&job);
        struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
        set_suspended(&job, true);
        if (grouped)
            MUST(ncclGroupStart());
        MUST(world_await(job.comm, ncclCommResume(job.comm)));
        job_all_reduce(&job, &sample, job.stream);
        if (grouped)
            MUST(world_await(job.comm, ncclGroupEnd()));
        job_finish(&job, &sample, 1);
        job_close(&job);
    }
}

static int64_t bytes_freed_by_suspending(struct job *job) {
    const int64_t before = world_free_gpu_bytes();
    set_suspended(job, true);
    const int64_t after = world_free_gpu_bytes();
    set_suspended(job, false);
    return after - before;
}

void scenario_suspend_frees_memory(void) {
    enum { LIMIT = 4 << 20 };
    job_configure("barrier-one-shot");
    setenv("LAMPREY_MAX_BYTES", "0", 1);
    struct job bare = job_adopt(world_new_comm(true));
    const int64_t by_nccl = bytes_freed_by_suspending(&bare);
    job_close(&bare);

    setenv("LAMPREY_MAX_BYTES", "4M", 1);
    struct job job = job_adopt(world_new_comm(true));
    job_warm_up(&job);
    const int64_t by_us = bytes_freed_by_suspending(&job) - by_nccl;
    /* Each rank on this GPU has at least two banks with a slot for every rank. */
    const int64_t neighbours = world.ranks > world.gpus ? world.ranks / world.gpus : 1;
    const int64_t scratch = neighbours * 2 * world.ranks * LIMIT;
    REQUIRE(by_us >= scratch, "%lld bytes came back, of %lld", (long long)by_us,
            (long long)scratch);
    job_warm_up(&job);
    job_close(&job);
}
