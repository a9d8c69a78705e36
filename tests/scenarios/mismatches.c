/* LAMPREY_CHECK names the first call in which the ranks disagree, and no other. */
#include <stdio.h>

#include "tests/scenarios/trouble.h"
#include "tools/support/overhear.h"

/* What rank 0 passes, where the others sum JOB_SMALL_COUNT floats. */
static const struct mismatch {
    size_t count;
    ncclDataType_t type;
    ncclRedOp_t op;
    bool grouped;
    const char *text;
} mismatches[] = {
    {JOB_SMALL_COUNT - 100, ncclFloat32, ncclSum, false, "sum of 400 f32"},
    {JOB_SMALL_COUNT, ncclInt32, ncclSum, true, "sum of 500 i32"},
    {JOB_SMALL_COUNT, ncclFloat32, ncclMax, false, "maximum of 500 f32"},
    {JOB_LARGE_COUNT, ncclFloat32, ncclSum, false, "sum of 163841 f32"},
};

/* Calls that one rank alone makes, but which never run. */
static void make_calls_that_do_not_count(struct job *job, const struct sample *sample) {
    MUST(ncclAllReduce(sample->input, sample->output, 0, ncclFloat32, ncclSum, job->comm,
                       job->stream));
    MUST(ncclGroupStart());
    MUST(ncclAllReduce(sample->input, sample->output, 7, ncclFloat32, ncclSum, job->comm,
                       job->stream));
    ncclAllReduce(sample->input, sample->output, 1, ncclNumTypes, ncclSum, job->comm, job->stream);
    REQUIRE(ncclGroupEnd() != ncclSuccess, "a bad type was accepted");
}

static ncclResult_t issue(const struct job *job, const struct sample *buffers,
                          const struct mismatch *call) {
    if (call->grouped)
        MUST(ncclGroupStart());
    const ncclResult_t result = ncclAllReduce(buffers->input, buffers->output, call->count,
                                              call->type, call->op, job->comm, job->stream);
    return call->grouped ? ncclGroupEnd() : result;
}

static void check_mismatch(const struct mismatch *mismatch) {
    struct job job = trouble_open("auto", "LAMPREY_CHECK", "1");
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    job_all_reduce(&job, &large, job.stream);
    MUST(cu.StreamSynchronize(job.stream));
    sample_verify(&large, 1);
    if (world.rank == 1)
        make_calls_that_do_not_count(&job, &large);
    job_warm_up(&job);

    const struct mismatch usual = {JOB_SMALL_COUNT, ncclFloat32, ncclSum, mismatch->grouped, NULL};
    const struct mismatch *own = world.rank == 0 ? mismatch : &usual;
    overhear_begin();
    /* In rank order, so that the last rank finds the difference, and keeps its call from running.
     */
    for (int turn = 0; turn < world.ranks; turn++) {
        if (turn == world.rank)
            REQUIRE(issue(&job, &large, own) ==
                        (turn + 1 < world.ranks ? ncclSuccess : ncclInvalidUsage),
                    "rank %d got the wrong answer", turn);
        world_barrier();
    }
    REQUIRE(world.rank != 0 || cu.StreamQuery(job.stream) == CUDA_ERROR_NOT_READY,
            "the call has a result");
    trouble_await_error(job.comm, ncclInvalidUsage);
    REQUIRE(sample_all_reduce(&large, job.comm, job.stream) == ncclInvalidUsage,
            "a call was taken");

    /* The stand-in cannot abort NCCL's own call, so the others join it behind the plugin's back. */
    CUstream other = gpu_new_stream();
    world_barrier();
    if (mismatch->count == JOB_LARGE_COUNT && world.rank != 0 && scenario_effort == 1)
        MUST(UNWRAPPED(ncclAllReduce)(large.input, large.output, large.count, large.type, ncclSum,
                                      job.comm, other));
    world_barrier();
    MUST(ncclCommAbort(job.comm));
    MUST(cu.StreamSynchronize(job.stream));
    char others[32] = "rank 1";
    for (int rank = 2, length = 0; rank < world.ranks; rank++)
        length += sprintf(others + length, rank == 2 ? "ranks 1, %d" : ", %d", rank);
    trouble_require_said("the ranks disagree in all-reduce 4: rank 0: %s; %s: sum of 500 f32\n",
                         mismatch->text, others);
    MUST(cu.StreamDestroy(other));
    MUST(cu.StreamDestroy(job.stream));
    sample_destroy(&large);
}

void scenario_mismatches(void) {
    for (size_t i = 0; i < LENGTH(mismatches); i++)
        check_mismatch(&mismatches[i]);
}
