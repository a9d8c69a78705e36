/*
 * NCCL connects its ranks and loads its kernel in its first call. With the plugin that comes late,
 * after served calls and freed buffers. The sizes are those of the hang in docs/limits.md.
 */
#include "tests/scenarios/job.h"

#define LIMIT "2M"
enum { LIMIT_COUNT = (2 << 20) / 4, PERIOD = 4099 };

static struct sample large_sample(size_t count) {
    struct sample sample = job_describe(ncclFloat32, count, SAMPLE_WHOLE);
    sample.period = PERIOD;
    sample_create(&sample);
    return sample;
}

static size_t sum_in_a_row(const struct job *job, const struct sample *sample) {
    const size_t calls = 2 * (size_t)scenario_effort;
    for (size_t call = 0; call < calls; call++)
        MUST(sample_all_reduce(sample, job->comm, job->stream));
    return calls;
}

/* Stock NCCL gets the freed buffer alone, so that its first call comes at the same point. */
static void use_and_free_a_buffer(struct job *job) {
    struct sample served = large_sample(LIMIT_COUNT);
    world_barrier();
    if (!scenario_on_stock) {
        job->fast += sum_in_a_row(job, &served);
        MUST(cu.StreamSynchronize(job->stream));
        sample_verify(&served, 1);
    }
    world_barrier();
    sample_destroy(&served);
}

void scenario_first_large_call(void) {
    struct job job = job_open_with("auto", "LAMPREY_MAX_BYTES", LIMIT);
    CUevent first_ended;
    MUST(cu.EventCreate(&first_ended, CU_EVENT_DISABLE_TIMING));
    /* A buffer of its own, or later calls would overwrite a wrong sum. */
    struct sample first = large_sample((size_t)2 * LIMIT_COUNT);
    use_and_free_a_buffer(&job);

    struct sample later = large_sample(first.count);
    world_barrier();
    MUST(sample_all_reduce(&first, job.comm, job.stream));
    MUST(cu.EventRecord(first_ended, job.stream));
    job.delegated += 1 + sum_in_a_row(&job, &later);

    /* Two waits, so that a hang's backtrace tells the first call from the others. */
    MUST(cu.EventSynchronize(first_ended));
    job_finish(&job, (struct sample[]){first, later}, 2);
    MUST(cu.EventDestroy(first_ended));
    job_close(&job);
}
