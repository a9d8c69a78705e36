/* A communicator's calls run in issue order, whichever streams they are on. */
#include <math.h>

#include "tests/scenarios/job.h"

enum { SMALL_COUNT = 1000 };

static void check_two_streams(struct job *job, CUstream first, CUstream second) {
    struct sample samples[] = {job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED)};
    job_delay_if(0, first);
    job_delay_if(1, second);
    job_all_reduce(job, &samples[0], first);
    job_all_reduce(job, &samples[1], second);
    /* The second call's end implies the first's. */
    MUST(cu.StreamSynchronize(second));
    job_finish(job, samples, LENGTH(samples));
}

/* Our maximum, NCCL's sum and our product, on alternating streams. No two of them commute. */
static void check_order_with_delegated(struct job *job, CUstream other) {
    struct sample cell = job_sample(ncclFloat64, 1, SAMPLE_WHOLE);
    void *buffer = cell.input;
    ncclRedOp_t own_sum;
    MUST(ncclRedOpCreatePreMulSum(&own_sum, &(double){1}, ncclFloat64, ncclScalarHostImmediate,
                                  job->comm));
    /* NCCL connects its ranks in its first call, which would hide a missing wait. */
    for (int round = 0; round < 2; round++) {
        double value = world.rank + 1;
        gpu_copy((uintptr_t)buffer, (uintptr_t)&value, sizeof value);
        gpu_delay(job->stream, JOB_DELAY_US);
        MUST(ncclAllReduce(buffer, buffer, 1, ncclFloat64, ncclMax, job->comm, job->stream));
        job_delay_if(round, other);
        MUST(ncclAllReduce(buffer, buffer, 1, ncclFloat64, own_sum, job->comm, other));
        MUST(ncclAllReduce(buffer, buffer, 1, ncclFloat64, ncclProd, job->comm, job->stream));
        job->fast += 2;
        job->delegated++;
        MUST(cu.StreamSynchronize(job->stream));
        MUST(cu.StreamSynchronize(other));
        gpu_copy((uintptr_t)&value, (uintptr_t)buffer, sizeof value);
        REQUIRE(value == pow(world.ranks * world.ranks, world.ranks), "the result is %g", value);
    }
    MUST(ncclRedOpDestroy(own_sum, job->comm));
    sample_destroy(&cell);
}

static void check_ours_waits_for_delegated(struct job *job, CUstream other) {
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    struct sample small = job_sample(ncclFloat32, SMALL_COUNT, SAMPLE_ROUNDED);
    gpu_delay(other, 5 * JOB_DELAY_US);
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
            job_delay_if(0, brief);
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
