/* However early a kernel starts, it sees all that the one before it wrote. */
#include "tests/gpu/kernels.h"
#include "tests/gpu/scenarios.h"
#include "tests/scenarios/job.h"

enum { PRODUCER_NS = 200000, ROUNDS = 3 };

enum producer { ORDINARY, ADMITS_EARLY, DEPENDENT, PRODUCERS };

static void copy(struct test_launch launch, void *to, void *from, size_t words,
                 uint32_t nanoseconds, uint32_t admits) {
    test_launch(launch, (void *[]){&to, &from, &(uint32_t){words}, &nanoseconds, &admits});
}

/* From the input of `ends` to its output, by way of `middle`, which holds other numbers so far. */
static void issue(struct job *job, CUfunction function, enum producer producer,
                  const struct sample *ends, const struct sample *middle) {
    struct test_launch launch = {function, job->stream, 1, 1024, 0, producer == DEPENDENT};
    /* The first call of a capture follows an event, and only later ones a kernel. */
    job_all_reduce(job, middle, job->stream);
    copy(launch, middle->input, ends->input, ends->count, PRODUCER_NS * (1 + world.rank),
         producer != ORDINARY);
    job_all_reduce(job, middle, job->stream);
    launch.is_dependent = true;
    copy(launch, ends->output, middle->output, ends->count, 0, false);
}

static void check(struct job *job, size_t count, enum producer producer, bool in_graph) {
    CUfunction function = test_kernel("late_copy");
    struct sample ends = job_sample(ncclFloat32, count, SAMPLE_ROUNDED);
    struct sample middle = job_sample(ncclFloat32, count, SAMPLE_ROUNDED);
    CUgraphExec graph = NULL;
    if (in_graph) {
        gpu_begin_capture(job->stream);
        issue(job, function, producer, &ends, &middle);
        graph = gpu_end_capture(job->stream);
    }
    for (int round = 0; round < ROUNDS; round++) {
        sample_fill(&ends);
        sample_fill(&middle);
        if (in_graph)
            MUST(cu.GraphLaunch(graph, job->stream));
        else
            issue(job, function, producer, &ends, &middle);
        MUST(cu.StreamSynchronize(job->stream));
        sample_verify(&ends, 1);
    }
    if (in_graph)
        MUST(cu.GraphExecDestroy(graph));
    world_barrier();
    sample_destroy(&ends);
    sample_destroy(&middle);
}

void scenario_early_launch(void) {
    static const size_t counts[] = {3, 2048, 4096, JOB_MAX_BYTES / 4};
    struct job job = job_open();
    job_warm_up(&job);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        for (int producer = 0; producer < PRODUCERS; producer++) {
            check(&job, counts[i], producer, false);
            check(&job, counts[i], producer, true);
        }
    }
    job_close(&job);
}
