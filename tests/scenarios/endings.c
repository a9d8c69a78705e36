/* Ending a communicator: its work is finished or stopped, and no rank is left waiting. */
#include <unistd.h>

#include "tests/scenarios/trouble.h"
#include "tests/support/later_nccl.h"
#include "tools/support/overhear.h"

enum { DELAY_US = 200000 };

/* A job on which every rank but 0 waits, in calls that rank 0 never makes. */
struct stuck {
    struct job job;
    struct sample samples[2];
};

static void get_stuck(struct stuck *stuck) {
    struct job *job = &stuck->job;
    stuck->samples[0] = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    stuck->samples[1] = job_sample(ncclFloat32, 100000, SAMPLE_WHOLE);
    /* NCCL connects its ranks in the first call of each kind, which needs them all. */
    for (int call = 0; call < 2; call++)
        job_all_reduce(job, &stuck->samples[call], job->stream);
    MUST(cu.StreamSynchronize(job->stream));
    if (world.rank != 0) {
        for (int call = 0; call < 20; call++)
            job_all_reduce(job, &stuck->samples[call % 2], job->stream);
        usleep(100000);
        REQUIRE(cu.StreamQuery(job->stream) == CUDA_ERROR_NOT_READY, "a sum ended without a rank");
    }
    world_barrier();
}

static void await_release(struct stuck *stuck) {
    MUST(cu.StreamSynchronize(stuck->job.stream));
    sample_destroy(&stuck->samples[0]);
    sample_destroy(&stuck->samples[1]);
}

static void abort_comm(const struct job *job) {
    overhear_begin();
    trouble_abort(job);
    struct stats stats;
    const bool was_reported = stats_parse(overhear_end(), &stats) != NULL;
    REQUIRE(scenario_on_stock || (was_reported && stats.fast == job->fast),
            "the calls were not ours");
}

static void abort_job(const struct job *job) {
    abort_comm(job);
    MUST(cu.StreamDestroy(job->stream));
}

void scenario_abort(void) {
    struct stuck stuck = {.job = job_open()};
    get_stuck(&stuck);
    abort_comm(&stuck.job);
    await_release(&stuck);
    MUST(cu.StreamDestroy(stuck.job.stream));
}

/* A watchdog can abort while the main thread still has a replay to launch. */
void scenario_replay_after_abort(void) {
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    CUgraphExec graph = job_capture(&job, &sample, 1);
    abort_comm(&job);
    MUST(cu.GraphLaunch(graph, job.stream));
    MUST(cu.StreamSynchronize(job.stream));
    MUST(cu.GraphExecDestroy(graph));
}

static struct job open_with_child(bool shares, struct job *child) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.splitShare = shares;
    ncclComm_t parent;
    ncclComm_t comm;
    job_configure("auto");
    MUST(ncclCommInitRankConfig(&parent, world.ranks, world_new_id(), world.rank, &config));
    MUST(ncclCommSplit(parent, 0, world.rank, &comm, NULL));
    *child = job_adopt(comm);
    job_warm_up(child);
    return job_adopt(parent);
}

/* Aborting a child stops its parent's kernels if they share resources, and only then. */
void scenario_abort_of_a_relative(void) {
    struct job child;
    struct stuck stuck = {.job = open_with_child(true, &child)};
    get_stuck(&stuck);
    abort_job(&child);
    await_release(&stuck);
    abort_job(&stuck.job);

    /* The flag stays up, so it also ends a wait that begins after the abort. */
    stuck.job = open_with_child(true, &child);
    job_warm_up(&stuck.job);
    struct sample unanswered = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    world_barrier();
    abort_job(&child);
    if (world.rank != 0)
        job_all_reduce(&stuck.job, &unanswered, stuck.job.stream);
    MUST(cu.StreamSynchronize(stuck.job.stream));
    world_barrier();
    sample_destroy(&unanswered);
    abort_job(&stuck.job);

    struct job parent = open_with_child(false, &child);
    job_warm_up(&parent);
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    world_barrier();
    if (world.rank == 0)
        usleep(DELAY_US);
    job_all_reduce(&parent, &sample, parent.stream);
    abort_job(&child);
    job_finish(&parent, &sample, 1);
    job_warm_up(&parent);
    job_close(&parent);
}

void scenario_revoke(void) {
    struct stuck stuck = {.job = job_open()};
    struct job *job = &stuck.job;
    REQUIRE(ncclCommRevoke(job->comm, 1) == ncclInvalidArgument, "bad flags were accepted");
    get_stuck(&stuck);
    MUST(ncclCommRevoke(job->comm, 0));
    REQUIRE(sample_all_reduce(&stuck.samples[0], job->comm, job->stream) == ncclInvalidUsage,
            "a revoked communicator took a call");
    job->delegated++;
    await_release(&stuck);

    ncclComm_t comm;
    MUST(ncclCommSplit(job->comm, 0, world.rank, &comm, NULL));
    struct job successor = job_adopt(comm);
    job_warm_up(&successor);
    job_close(&successor);
    job_close(job);
}

static void shrink_rank_zero_away(const struct job *parent) {
    if (world.rank == 0)
        return;
    ncclComm_t comm;
    MUST(ncclCommShrink(parent->comm, (int[]){0}, 1, &comm, NULL, NCCL_SHRINK_ABORT));
    struct job child = job_adopt(comm);
    job_check_sum(&child, 0);
    job_close(&child);
}

void scenario_shrink_with_abort(void) {
    struct stuck stuck = {.job = job_open()};
    get_stuck(&stuck);
    shrink_rank_zero_away(&stuck.job);
    await_release(&stuck);
    world_barrier();
    abort_job(&stuck.job);

    /* With nothing to stop, the parent goes on working. */
    struct job parent = job_open();
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    job_all_reduce(&parent, &sample, parent.stream);
    MUST(cu.StreamSynchronize(parent.stream));
    shrink_rank_zero_away(&parent);
    sample_fill(&sample);
    job_all_reduce(&parent, &sample, parent.stream);
    job_finish(&parent, &sample, 1);
    job_close(&parent);
}

/* Once finalize has succeeded the results are there, without a wait for the stream. */
static void check_finalize(bool blocking, bool grouped) {
    struct job job = job_open_as(blocking);
    job_warm_up(&job);
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    gpu_delay(job.stream, DELAY_US);
    job_all_reduce(&job, &sample, job.stream);
    if (grouped)
        MUST(ncclGroupStart());
    const ncclResult_t result = ncclCommFinalize(job.comm);
    MUST(world_await(job.comm, grouped ? ncclGroupEnd() : result));
    sample_verify(&sample, 1);
    sample_destroy(&sample);
    job_close(&job);
}

void scenario_finalize(void) {
    check_finalize(true, world.rank % 2 == 0);
    check_finalize(false, world.rank % 2 == 1);
}

/* NCCL unloads its tuner with the last communicator, and reuses a communicator's address. */
void scenario_remake(void) {
    for (int life = 0; life < (world.ranks == 2 ? 20 : 3); life++) {
        struct job job = job_open();
        struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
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
