/* LAMPREY_DETERMINISTIC and LAMPREY_REQUIRE: nothing depends on size or on timing. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/scenarios/trouble.h"
#include "tools/support/overhear.h"

static const char *const insisting[] = {"LAMPREY_DETERMINISTIC", "LAMPREY_REQUIRE"};

static void reduce_in_pieces(struct job *job, const struct sample *sample) {
    MUST(sample_all_reduce(sample, job->comm, job->stream));
    job->fast++;
}

/* The reference is reduced in rank order, so equal bits show that size made no difference. */
void scenario_deterministic(void) {
    job_configure("auto");
    setenv("LAMPREY_MAX_BYTES", "20001", 1);
    setenv("LAMPREY_DETERMINISTIC", "1", 1);
    setenv("NCCL_ALGO", "Ring", 1);
    struct job job = job_adopt(world_new_comm(true));
    unsetenv("LAMPREY_DETERMINISTIC");
    unsetenv("NCCL_ALGO");

    const size_t scale = (size_t)scenario_effort;
    struct sample samples[] = {job_describe(ncclFloat32, 10001 * scale, SAMPLE_ROUNDED),
                               job_describe(ncclBfloat16, 30007 * scale, SAMPLE_ROUNDED),
                               job_describe(ncclInt8, 40000, SAMPLE_ROUNDED),
                               job_describe(ncclFloat64, 2501, SAMPLE_ROUNDED)};
    samples[1].in_place = world.rank == 0;
    samples[1].input_shift = world.rank % 2;
    samples[3].op = ncclAvg;
    for (size_t i = 0; i < LENGTH(samples); i++)
        sample_create(&samples[i]);

    if (world.rank == 0)
        MUST(ncclGroupStart());
    reduce_in_pieces(&job, &samples[0]);
    reduce_in_pieces(&job, &samples[1]);
    if (world.rank == 0)
        MUST(ncclGroupEnd());
    gpu_begin_capture(job.stream);
    reduce_in_pieces(&job, &samples[2]);
    reduce_in_pieces(&job, &samples[3]);
    CUgraphExec graph = gpu_end_capture(job.stream);
    MUST(cu.GraphLaunch(graph, job.stream));
    job_finish(&job, samples, LENGTH(samples));
    MUST(cu.GraphExecDestroy(graph));
    job_close(&job);
}

/* Without either, this first call would go to NCCL; see scenario_late_rank. */
static void check_late_rank(const char *name) {
    struct job job = job_open_with("auto", name, "1");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    world_barrier();
    if (world.rank == 1)
        usleep(1500000);
    job_all_reduce(&job, &sample, job.stream);
    job_finish(&job, &sample, 1);
    job_close(&job);
}

static void *abort_soon(void *comm) {
    usleep(300000);
    MUST(ncclCommAbort(comm));
    return NULL;
}

/* Rank 0 makes no call, and each of the others is aborted by a thread of its own. */
static void check_abort_of_the_first_wait(const char *name) {
    struct job job = job_open_with("auto", name, "1");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    pthread_t aborter;
    if (world.rank != 0) {
        MUST(pthread_create(&aborter, NULL, abort_soon, job.comm));
        const ncclResult_t result = sample_all_reduce(&sample, job.comm, job.stream);
        REQUIRE(result == ncclInvalidUsage, "the aborted call returned %d", result);
        MUST(pthread_join(aborter, NULL));
    }
    world_barrier();
    if (world.rank == 0)
        MUST(ncclCommAbort(job.comm));
    MUST(cu.StreamDestroy(job.stream));
    sample_destroy(&sample);
}

enum absence { UNHOOKED, GONE };

static void check_absent_rank(const char *name, enum absence absence) {
    struct job job = job_open_with("auto", name, "1");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    __typeof__(ncclAllReduce) *all_reduce =
        world.rank == 0 ? UNWRAPPED(ncclAllReduce) : ncclAllReduce;
    const bool leaves = world.rank == 0 && absence == GONE;
    overhear_begin();
    if (!leaves) {
        const ncclResult_t result = all_reduce(sample.input, sample.output, sample.count,
                                               sample.type, ncclSum, job.comm, job.stream);
        REQUIRE(result == (absence == GONE ? ncclRemoteError : ncclInvalidUsage),
                "rank %d's call returned %d", world.rank, result);
    }
    MUST(ncclCommAbort(job.comm));
    if (absence == UNHOOKED)
        trouble_require_said("%s is set, but on a rank the program's calls do not reach", name);
    else
        trouble_require_said(leaves ? "fast=0" : "has exited or ended the communicator");
    MUST(cu.StreamDestroy(job.stream));
    sample_destroy(&sample);
}

/* Rank 1 makes its first call only once it has what rank 0 sends in the group of its own. */
static void check_first_call_beside_a_send(const char *name) {
    struct job job = job_open_with("auto", name, "1");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    struct sample letter = job_sample(ncclFloat32, 1, SAMPLE_WHOLE);
    if (world.rank == 1) {
        MUST(ncclRecv(letter.output, 1, ncclFloat32, 0, job.comm, job.stream));
        MUST(cu.StreamSynchronize(job.stream));
    }
    MUST(ncclGroupStart());
    if (world.rank == 0)
        MUST(ncclSend(letter.input, 1, ncclFloat32, 1, job.comm, job.stream));
    job_all_reduce(&job, &sample, job.stream);
    MUST(ncclGroupEnd());
    job_finish(&job, &sample, 1);
    sample_destroy(&letter);
    job_close(&job);
}

void scenario_first_call_waits(void) {
    for (size_t i = 0; i < LENGTH(insisting); i++) {
        check_late_rank(insisting[i]);
        check_first_call_beside_a_send(insisting[i]);
        check_abort_of_the_first_wait(insisting[i]);
        check_absent_rank(insisting[i], UNHOOKED);
        check_absent_rank(insisting[i], GONE);
    }
}

void scenario_required(void) {
    struct job job = job_open_with("auto", "LAMPREY_REQUIRE", "1");
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    job_all_reduce(&job, &large, job.stream);
    job_warm_up(&job);
    sample_verify(&large, 1);
    job_close(&job);

    if (world.rank == 1)
        setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", 1);
    job = job_open_with("auto", "LAMPREY_REQUIRE", "1");
    unsetenv("NCCL_LAUNCH_ORDER_IMPLICIT");
    overhear_begin();
    REQUIRE(sample_all_reduce(&large, job.comm, job.stream) == ncclInvalidUsage, "it went to NCCL");
    trouble_require_said("LAMPREY_REQUIRE is set, but the communicator is not accelerated: "
                         "NCCL_LAUNCH_ORDER_IMPLICIT");
    job_close(&job);
    sample_destroy(&large);
}
