/* Which captured kernels start as soon as their predecessor has begun. */
#include <stdlib.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

/*
 * s is a small call, l a large one of ours, n one of NCCL's, and [] a group. k is the program's
 * kernel, d one that it launches as a dependent, and - other work. A capture's first call
 * follows an event.
 */
static const struct capture {
    const char *steps;
    int handovers;
    const char *nccl;
} captures[] = {
    {"sss", 2, "23203"},   {"s-s", 0, "23203"},   {"sls", 0, "23203"},   {"sns", 0, "23203"},
    {"ss-ss", 2, "23203"}, {"sss", 0, "22803"},   {"s[ss]", 2, "23203"}, {"s[sn]s", 0, "23203"},
    {"ks", 0, "23203"},    {"sksks", 2, "23203"}, {"skss", 2, "23203"},  {"skl", 0, "23203"},
    {"skds", 0, "23203"},  {"sk-s", 0, "23203"},  {"sks", 0, "22803"},   {"sk[sn]", 0, "23203"},
    {"[ls]", 0, "23203"},
};

static const struct capture *capture;

static void choose_nccl(void) {
    setenv("STANDIN_NCCL_VERSION", capture->nccl, 1);
}

static void launch_empty_kernel(CUstream stream, bool is_dependent) {
    CUkernel kernel;
    CUfunction function;
    /* The stand-in finds a kernel by its name alone. */
    MUST(cu.LibraryGetKernel(&kernel, NULL, "lamprey_bench_empty"));
    MUST(cu.KernelGetFunction(&function, kernel));
    CUlaunchAttribute dependent = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream, &dependent, is_dependent};
    MUST(cu.LaunchKernelEx(&config, function, (void *[]){&(struct lamprey_kernel_args){0}}, NULL));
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
            else if (*step == 'k' || *step == 'd')
                launch_empty_kernel(job.stream, *step == 'd');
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

START_TEST(only_small_ones_and_never_in_a_chain) {
    capture = &captures[_i];
    ck_assert(on_standin(2, -1, choose_nccl, capture_twice));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, only_small_ones_and_never_in_a_chain, captures);
}
