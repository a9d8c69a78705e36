/* A shrink with abort harms a communicator only if one of its kernels had to give up. */
#include <stdlib.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

static void shrink_rank_zero_away(const struct job *parent) {
    ncclComm_t child;
    if (world.rank == 0)
        return;
    MUST(ncclCommShrink(parent->comm, (int[]){0}, 1, &child, NULL, NCCL_SHRINK_ABORT));
    MUST(ncclCommDestroy(child));
}

/* Rank 1's kernel starts during the interruption, and finds rank 0's data waiting. */
static void interrupt_queued_work(void) {
    struct job job = job_open();
    job_warm_up(&job);
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_ROUNDED);
    world_barrier();
    if (world.rank == 1)
        gpu_delay(job.stream, 1000000);
    job_all_reduce(&job, &sample, job.stream);
    shrink_rank_zero_away(&job);
    job_finish(&job, &sample, 1);
    job_warm_up(&job);
    job_close(&job);
}

/* Without event nodes nothing says whether a replay is running. */
static void interrupt_beside_an_idle_graph(void) {
    setenv("NCCL_GRAPH_MIXING_SUPPORT", "0", 1);
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_ROUNDED);
    CUgraphExec graph = job_capture(&job, &sample, 1);
    shrink_rank_zero_away(&job);
    /* A long wait, which a flag that was left up would end. */
    job_delay_if(0, job.stream);
    MUST(cu.GraphLaunch(graph, job.stream));
    job_finish(&job, &sample, 1);
    MUST(cu.GraphExecDestroy(graph));
    job_warm_up(&job);
    job_close(&job);
}

/* Rank 0 never makes the small call, and rank 1 shrinks before it has polled its group. */
static void interrupt_an_open_batch(void) {
    struct job job = job_open_as(false);
    job_warm_up(&job);
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    struct sample small = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    MUST(ncclGroupStart());
    job_all_reduce(&job, &large, job.stream);
    if (world.rank == 1)
        job_all_reduce(&job, &small, job.stream);
    REQUIRE(ncclGroupEnd() == ncclInProgress, "the group was launched at once");
    shrink_rank_zero_away(&job);
    MUST(world_await(job.comm, ncclInProgress));
    job_finish(&job, &large, 1);
    sample_destroy(&small);
    job_close(&job);
}

START_TEST(an_open_batch_is_stopped) {
    ck_assert(on_standin(2, -1, NULL, interrupt_an_open_batch));
}
END_TEST

START_TEST(queued_work_survives) {
    ck_assert(on_standin(2, -1, NULL, interrupt_queued_work));
}
END_TEST

START_TEST(an_idle_graph_survives) {
    ck_assert(on_standin(2, -1, NULL, interrupt_beside_an_idle_graph));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_open_batch_is_stopped);
    tcase_add_test(tests, queued_work_survives);
    tcase_add_test(tests, an_idle_graph_survives);
}
