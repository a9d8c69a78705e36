/* A rank that does not come: every wait is explained and can be ended, and nothing passes for a
 * sum. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tests/scenarios/trouble.h"
#include "tools/support/overhear.h"

/* More than two rounds of the plugin's watch. */
enum { WATCHED_US = 500000 };

static void abort_job(struct job *job) {
    trouble_abort(job);
    MUST(cu.StreamDestroy(job->stream));
}

static void require_no_call_is_taken(struct job *job, ncclResult_t expected) {
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    const size_t counts[] = {1, JOB_LARGE_COUNT};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        large.count = counts[i];
        REQUIRE(sample_all_reduce(&large, job->comm, job->stream) == expected, "a call was taken");
    }
    REQUIRE(ncclSend(large.input, 1, ncclFloat32, 0, job->comm, job->stream) == expected,
            "a send was taken");
    sample_destroy(&large);
}

static void check_timeout(const char *algorithm, ncclDataType_t type) {
    struct job job = trouble_open(algorithm, "LAMPREY_TIMEOUT", "2s");
    struct sample samples[] = {job_describe(type, 10007, SAMPLE_WHOLE),
                               job_describe(type, 1001, SAMPLE_WHOLE)};
    samples[0].in_place = true;
    samples[1].output_shift = 1;
    for (size_t i = 0; i < LENGTH(samples); i++)
        sample_create(&samples[i]);
    CUgraphExec graph = job_capture(&job, &samples[1], 1);
    world_barrier();
    overhear_begin();
    if (world.rank != 0) {
        job_all_reduce(&job, &samples[0], job.stream);
        MUST(cu.GraphLaunch(graph, job.stream));
        MUST(cu.StreamSynchronize(job.stream));
        trouble_require_spoilt(&samples[0]);
        trouble_require_spoilt(&samples[1]);
    }
    trouble_await_error(job.comm, ncclSystemError);
    require_no_call_is_taken(&job, ncclSystemError);
    MUST(cu.GraphExecDestroy(graph));
    world_barrier();
    abort_job(&job);
    trouble_require_said("has failed: LAMPREY_TIMEOUT ran out while rank ");
    sample_destroy(&samples[0]);
    sample_destroy(&samples[1]);
}

void scenario_timeout(void) {
    check_timeout("lamport-one-shot", ncclFloat16);
    check_timeout("lamport-one-shot", ncclInt8);
    check_timeout("lamport-two-shot", ncclFloat32);
    check_timeout("barrier-one-shot", ncclFloat64);
    check_timeout("barrier-two-shot", ncclBfloat16);
}

/* Rank 0 leaves while the others wait for it in a graph, whose replay the host never sees. */
void scenario_rank_leaves(void) {
    struct job job = job_open();
    job_warm_up(&job);
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    CUgraphExec graph = job_capture(&job, &sample, 3);
    MUST(cu.GraphLaunch(graph, job.stream));
    MUST(cu.StreamSynchronize(job.stream));
    overhear_begin();
    if (world.rank != 0)
        MUST(cu.GraphLaunch(graph, job.stream));
    MUST(cu.GraphExecDestroy(graph));
    if (world.rank == 0)
        abort_job(&job);
    world_barrier();
    if (world.rank != 0) {
        const int64_t left = lamprey_clock_ms();
        trouble_await_error(job.comm, ncclRemoteError);
        REQUIRE(!trouble_is_timed() || lamprey_clock_ms() - left <= 2000, "the error came late");
        usleep(WATCHED_US);
        REQUIRE(cu.StreamQuery(job.stream) == CUDA_ERROR_NOT_READY, "the wait ended by itself");
    }
    world_barrier();
    if (world.rank != 0) {
        abort_job(&job);
        trouble_require_spoilt(&sample);
    }
    trouble_require_said(world.rank == 0 ? "fast=4 "
                                         : "waits for it in call 5 (sum of 500 f32, 2000 bytes)");
    sample_destroy(&sample);
}

/* Rank 0 destroys the communicator long before the others, who wait for nothing. */
void scenario_early_leaver(void) {
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    world_barrier();
    job_all_reduce(&job, &sample, job.stream);
    job_finish(&job, &sample, 1);
    if (world.rank != 0) {
        ncclResult_t state;
        overhear_begin();
        sleep(2);
        MUST(ncclCommGetAsyncError(job.comm, &state));
        const char *said = overhear_end();
        REQUIRE(state == ncclSuccess && said[0] == '\0', "error %d: %s", state, said);
    }
    job_close(&job);
}

void scenario_paused_rank(void) {
    struct job job = job_open();
    job_warm_up(&job);
    struct sample sample = job_sample(ncclBfloat16, 300, SAMPLE_ROUNDED);
    pid_t paused = getpid();
    world_broadcast(&paused, sizeof paused);
    world_barrier();
    overhear_begin();
    if (world.rank == 0)
        raise(SIGSTOP);
    job_all_reduce(&job, &sample, job.stream);
    if (world.rank == 1) {
        sleep(scenario_effort == 1 ? 15 : 60);
        kill(paused, SIGCONT);
    }
    job_finish(&job, &sample, 1);
    if (world.rank == 0)
        REQUIRE(overhear_end()[0] == '\0', "the paused rank complained");
    else
        trouble_require_said(
            "rank %d has waited 10 s for rank 0 in call 2 (sum of 300 bf16, 600 bytes)",
            world.rank);
    job_warm_up(&job);
    job_close(&job);
}
