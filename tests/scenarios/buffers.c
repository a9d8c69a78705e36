/* Ranks may differ in where their buffers come from, and in how they lie. */
#include "tests/scenarios/job.h"

static const size_t counts[] = {1001, 150001, JOB_MAX_BYTES / 2};

static void check_kinds_of_memory(struct job *job, size_t count, int turn) {
    struct sample sample = job_describe(ncclFloat16, count, SAMPLE_ROUNDED);
    sample.kind = (world.rank + turn) % MEMORY_KINDS;
    sample_create(&sample);
    job_all_reduce(job, &sample, job->stream);
    MUST(cu.StreamSynchronize(job->stream));
    sample_verify(&sample, 1);

    CUgraphExec graph = job_capture(job, &sample, 1);
    for (int replay = 0; replay < 2; replay++) {
        sample.seed++;
        if (sample.kind == MEMORY_MAPPED)
            sample_remap(&sample);
        else
            sample_fill(&sample);
        MUST(cu.GraphLaunch(graph, job->stream));
        MUST(cu.StreamSynchronize(job->stream));
        sample_verify(&sample, 1);
    }
    MUST(cu.GraphExecDestroy(graph));
    sample_destroy(&sample);
}

static void check_one_rank_lies_differently(struct job *job, size_t count, bool in_place,
                                            size_t shift) {
    struct sample sample = job_describe(ncclFloat16, count, SAMPLE_ROUNDED);
    if (world.rank == 1) {
        sample.in_place = in_place;
        sample.input_shift = sample.output_shift = shift;
    }
    sample_create(&sample);
    job_all_reduce(job, &sample, job->stream);
    job_finish(job, &sample, 1);
}

void scenario_buffers(void) {
    struct job job = job_open();
    for (int turn = 0; turn < MEMORY_KINDS; turn++)
        check_kinds_of_memory(&job, counts[turn % LENGTH(counts)], turn);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        check_one_rank_lies_differently(&job, counts[i], false, 1);
        check_one_rank_lies_differently(&job, counts[i], true, 0);
    }
    job_close(&job);
}
