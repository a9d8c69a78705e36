/* Which captured kernels let their successor start at once. */
#include <stdlib.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

/* s is a small call, l a large one of ours, n one of NCCL's, - other work, and [] a group. */
static const struct capture {
    const char *steps;
    int handovers;
    const char *nccl;
} captures[] = {
    {"sss", 2, "23203"},   {"s-s", 0, "23203"}, {"sls", 0, "23203"},   {"sns", 0, "23203"},
    {"ss-ss", 2, "23203"}, {"sss", 0, "22803"}, {"s[ss]", 2, "23203"}, {"s[sn]s", 0, "23203"},
};

static const struct capture *capture;

static void choose_nccl(void) {
    setenv("STANDIN_NCCL_VERSION", capture->nccl, 1);
}

static void capture_twice(void) {
    struct job job = job_open();
    struct sample samples[] = {job_sample(ncclFloat32, 100, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, 20000, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE)};
    for (size_t i = 0; i < LENGTH(samples); i++)
        job_all_reduce(&job, &samples[i], job.stream);
    for (int graphs = 1; graphs <= 2; graphs++) {
        gpu_begin_capture(job.stream);
        for (const char *step = capture->steps; *step != '\0'; step++) {
            if (*step == '-')
                gpu_delay(job.stream, 0);
            else if (*step == '[' || *step == ']')
                MUST(*step == '[' ? ncclGroupStart() : ncclGroupEnd());
            else
                job_all_reduce(&job, &samples[(*step == 'l') + 2 * (*step == 'n')], job.stream);
        }
        CUgraphExec graph = gpu_end_capture(job.stream);
        REQUIRE(count_handovers() == graphs * capture->handovers, "%d in %s", count_handovers(),
                capture->steps);
        MUST(cu.GraphLaunch(graph, job.stream));
        MUST(cu.GraphExecDestroy(graph));
    }
    job_finish(&job, samples, LENGTH(samples));
    job_close(&job);
}

START_TEST(only_between_two_small_ones_of_ours) {
    capture = &captures[_i];
    ck_assert(on_standin(2, -1, choose_nccl, capture_twice));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, only_between_two_small_ones_of_ours, captures);
}
