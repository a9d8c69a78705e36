/* Starting, staying off and ending: all ranks make one choice, and none is left waiting. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/scenarios/job.h"
#include "tools/support/overhear.h"

enum { SMALL_COUNT = 500 };

void scenario_unhooked_rank(void) {
    __typeof__(ncclAllReduce) *unwrapped =
        (__typeof__(ncclAllReduce) *)dlsym(RTLD_DEFAULT, "ncclAllReduce");
    struct job job = job_open();
    for (int call = 0; call < 3; call++) {
        struct sample sample = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_WHOLE);
        overhear_begin();
        if (world.rank == 1) {
            MUST(unwrapped(sample.input, sample.output, sample.count, sample.type, ncclSum,
                           job.comm, job.stream));
        } else {
            MUST(sample_all_reduce(&sample, job.comm, job.stream));
            job.delegated++;
        }
        const bool was_told = strstr(overhear_end(), "calls do not reach the plugin") != NULL;
        REQUIRE(was_told == (world.rank == 1 && call == 0), "rank %d, call %d: told is %d",
                world.rank, call, was_told);
        job_finish(&job, &sample, 1);
    }
    const struct stats stats = job_close(&job);
    REQUIRE(strstr(stats.line, "calls do not reach the plugin") != NULL, "%s", stats.line);
}

/* The others give up waiting and delegate the first call, so the late rank must do so too. */
void scenario_late_rank(void) {
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_WHOLE);
    world_barrier();
    if (world.rank == 1)
        sleep(3);
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job.delegated++;
    job_finish(&job, &sample, 1);
    job_warm_up(&job);
    job_close(&job);
}

static void check_one_rank_differs(const char *name, const char *value, const char *reason) {
    job_configure("auto");
    if (world.rank == 1)
        setenv(name, value, 1);
    overhear_begin();
    struct job job = job_adopt(world_new_comm(true));
    const char *said = overhear_end();
    unsetenv(name);
    REQUIRE(strstr(said, "is not accelerated") != NULL && strstr(said, reason) != NULL,
            "rank %d was told: %s", world.rank, said);

    struct sample sample = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_WHOLE);
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job.delegated++;
    job_finish(&job, &sample, 1);
    job_close(&job);
}

void scenario_ranks_differ(void) {
    check_one_rank_differs("LAMPREY_MAX_BYTES", "4K", "LAMPREY_MAX_BYTES differs between ranks");
    check_one_rank_differs("NCCL_P2P_DISABLE", "1", "turns peer access off");
}

static void abort_job(const struct job *job) {
    overhear_begin();
    MUST(ncclCommAbort(job->comm));
    struct stats stats;
    REQUIRE(stats_parse(overhear_end(), &stats) != NULL && stats.fast == job->fast,
            "the calls were not ours");
}

void scenario_abort(void) {
    struct job job = job_open();
    job_warm_up(&job);
    struct sample samples[] = {job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_WHOLE),
                               job_sample(ncclFloat32, 100000, SAMPLE_WHOLE)};
    /* Rank 0 never makes these calls. */
    if (world.rank != 0) {
        for (int call = 0; call < 20; call++)
            job_all_reduce(&job, &samples[call % 2], job.stream);
        usleep(100000);
        REQUIRE(cu.StreamQuery(job.stream) == CUDA_ERROR_NOT_READY, "a sum ended without a rank");
    }
    world_barrier();
    abort_job(&job);
    MUST(cu.StreamSynchronize(job.stream));
    MUST(cu.StreamDestroy(job.stream));
    sample_destroy(&samples[0]);
    sample_destroy(&samples[1]);
}

/* A watchdog can abort while the main thread still has a replay to launch. */
void scenario_replay_after_abort(void) {
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_WHOLE);
    gpu_begin_capture(job.stream);
    job_all_reduce(&job, &sample, job.stream);
    CUgraphExec graph = gpu_end_capture(job.stream);
    abort_job(&job);
    MUST(cu.GraphLaunch(graph, job.stream));
    MUST(cu.StreamSynchronize(job.stream));
    MUST(cu.GraphExecDestroy(graph));
}

/* The even and the odd ranks each shrink the other half away. NCCL gives both children one id. */
void scenario_shrink(void) {
    struct job parent = job_open();
    job_warm_up(&parent);
    int excluded[4];
    int count = 0;
    for (int rank = 1 - world.rank % 2; rank < world.ranks; rank += 2)
        excluded[count++] = rank;
    ncclComm_t comm;
    MUST(ncclCommShrink(parent.comm, excluded, count, &comm, NULL, 0));
    struct job child = job_adopt(comm);

    struct sample sample = job_describe(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED);
    sample.seed += (uint32_t)world.rank % 2;
    sample.rank = world.rank / 2;
    sample.ranks = world.ranks - count;
    sample_create(&sample);
    MUST(sample_all_reduce(&sample, child.comm, child.stream));
    *(sample.ranks > 1 ? &child.fast : &child.delegated) += 1;
    job_finish(&child, &sample, 1);
    job_close(&child);
    job_close(&parent);
}

/* NCCL unloads its tuner with the last communicator, and reuses a communicator's address. */
void scenario_remake(void) {
    for (int life = 0; life < 3; life++) {
        struct job job = job_open();
        struct sample sample = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED);
        /* Destroy must wait for this call, and the first to finish must not harm the last. */
        CUstream unawaited = gpu_new_stream();
        gpu_delay(unawaited, world.rank == life % world.ranks ? 50000 : 0);
        job_all_reduce(&job, &sample, unawaited);
        job_close(&job);
        sample_verify(&sample, 1);
        sample_destroy(&sample);
        MUST(cu.StreamDestroy(unawaited));
    }
}
