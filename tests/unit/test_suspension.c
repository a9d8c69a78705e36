/* Suspending and resuming when something goes wrong. */
#include <stdlib.h>
#include <string.h>

#include "tests/scenarios/job.h"
#include "tests/support/later_nccl.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

static const struct failure {
    const char *fault; /* on rank 1 */
    bool blocking;
    const char *reason;
} failures[] = {
    {"fail:cuMemCreate", true, "on rank 1: allocating shared GPU memory failed"},
    {"fail:cuMemSetAccess", false, "on rank 1: allocating shared GPU memory failed"},
    /* The other ranks' own resumes succeed. */
    {"fail:cuMemImportFromShareableHandle", true, "on rank 1: mapping a peer's GPU memory failed"},
};

static const struct failure *failure;

static void check_stays_failed(const struct job *job) {
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    ncclResult_t state;
    MUST(ncclCommGetAsyncError(job->comm, &state));
    REQUIRE(state == ncclSystemError, "the state is %d", state);
    REQUIRE(sample_all_reduce(&sample, job->comm, job->stream) == ncclSystemError,
            "a call was taken");
    MUST(ncclGroupStart());
    sample_all_reduce(&sample, job->comm, job->stream);
    REQUIRE(ncclGroupEnd() == ncclSystemError, "a group was taken");
    sample_destroy(&sample);
}

/* NCCL itself accepts both. */
static void check_does_not_come_back(const struct job *job) {
    REQUIRE(ncclCommSuspend(job->comm, NCCL_SUSPEND_MEM) == ncclSystemError &&
                ncclCommResume(job->comm) == ncclSystemError,
            "a second resume hid the failure");
}

static void fail_to_resume(void) {
    struct job job = job_open_as(failure->blocking);
    job_warm_up(&job);
    MUST(world_await(job.comm, ncclCommSuspend(job.comm, NCCL_SUSPEND_MEM)));
    if (world.rank == 1)
        set_fault(failure->fault);
    overhear_begin();
    const ncclResult_t result = world_await(job.comm, ncclCommResume(job.comm));
    set_fault("");
    REQUIRE(result == ncclSystemError || (world.rank != 1 && result == ncclSuccess),
            "rank %d got %d", world.rank, result);
    world_barrier();
    check_stays_failed(&job);
    /* Only if rank 1 is held up for a second do the others miss its memory first. */
    const char *said = overhear_end();
    REQUIRE(strstr(said, failure->reason) != NULL || strstr(said, "did not share its") != NULL,
            "rank %d was told: %s", world.rank, said);
    if (failure->blocking) {
        check_does_not_come_back(&job);
        MUST(ncclCommRevoke(job.comm, 0));
        check_does_not_come_back(&job);
    }
    MUST(cu.StreamDestroy(job.stream));
    const struct stats stats = stats_from_destroying(job.comm);
    REQUIRE(stats.fast == 1 && stats.delegated == 0, "%s", stats.line);
}

START_TEST(a_failed_resume_is_an_error_on_every_rank) {
    failure = &failures[_i];
    ck_assert(on_standin(3, -1, NULL, fail_to_resume));
}
END_TEST

static void suspend_behind_our_back(void) {
    struct job job = job_open();
    job_warm_up(&job);
    __typeof__(ncclCommSuspend) *suspend =
        world.rank == 1 ? UNWRAPPED(ncclCommSuspend) : ncclCommSuspend;
    __typeof__(ncclCommResume) *resume =
        world.rank == 1 ? UNWRAPPED(ncclCommResume) : ncclCommResume;
    const int64_t before = world_free_gpu_bytes();
    MUST(suspend(job.comm, NCCL_SUSPEND_MEM));
    REQUIRE(world_free_gpu_bytes() == before, "rank %d gave up its scratch alone", world.rank);
    MUST(resume(job.comm));
    job_warm_up(&job);
    job_close(&job);
}

START_TEST(all_keep_their_scratch_if_one_suspends_unseen) {
    ck_assert(on_standin(3, -1, NULL, suspend_behind_our_back));
}
END_TEST

static void suspend_and_resume_in_one_group(void) {
    struct job job = job_open();
    if (world.rank == 0)
        MUST(ncclGroupStart());
    MUST(ncclCommSuspend(job.comm, NCCL_SUSPEND_MEM));
    MUST(ncclCommResume(job.comm));
    if (world.rank == 0)
        MUST(ncclGroupEnd());
    job_warm_up(&job);
    job_close(&job);
}

START_TEST(a_resume_may_share_the_suspends_group) {
    ck_assert(on_standin(2, -1, NULL, suspend_and_resume_in_one_group));
}
END_TEST

static void resume_and_suspend_in_one_group(void) {
    struct job job = job_open();
    MUST(ncclGroupStart());
    MUST(ncclCommResume(job.comm));
    MUST(ncclCommSuspend(job.comm, NCCL_SUSPEND_MEM));
    MUST(ncclGroupEnd());
    job_warm_up(&job);
    job_close(&job);
}

START_TEST(a_groups_resume_counts_last_in_any_order) {
    ck_assert(on_standin(2, -1, NULL, resume_and_suspend_in_one_group));
}
END_TEST

static void resume_at_the_second_try(void) {
    struct job job = job_open();
    job_warm_up(&job);
    MUST(ncclCommSuspend(job.comm, NCCL_SUSPEND_MEM));
    if (world.rank == 1) {
        set_fault("fail:cuMemSetAccess");
        setenv("STANDIN_NCCL_NO_MEMORY", "1", 1);
        REQUIRE(ncclCommResume(job.comm) == ncclUnhandledCudaError, "NCCL's error was lost");
        unsetenv("STANDIN_NCCL_NO_MEMORY");
        set_fault("");
    }
    MUST(ncclCommResume(job.comm));
    job_warm_up(&job);
    job_close(&job);
}

START_TEST(a_resume_that_nccl_refuses_can_be_tried_again) {
    ck_assert(on_standin(3, -1, NULL, resume_at_the_second_try));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_groups_resume_counts_last_in_any_order);
    tcase_add_test(tests, a_resume_that_nccl_refuses_can_be_tried_again);
    add_row_tests(tests, a_failed_resume_is_an_error_on_every_rank, failures);
    tcase_add_test(tests, all_keep_their_scratch_if_one_suspends_unseen);
    tcase_add_test(tests, a_resume_may_share_the_suspends_group);
}
