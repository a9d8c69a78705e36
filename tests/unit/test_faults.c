/* Faults and settings that need processes of their own: deaths, pauses, caps and requirements. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tests/scenarios/trouble.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

static const char *const algorithms[] = {"lamport-one-shot", "lamport-two-shot", "barrier-one-shot",
                                         "barrier-two-shot"};
static const char *algorithm;
static int lifetime[2]; /* a pipe that closes when the test ends */

/* As a data loader's worker does, the child outlives rank 2 with all of its files. */
static void die_leaving_a_child(void) {
    if (fork() == 0) {
        close(lifetime[1]);
        _exit((int)read(lifetime[0], &(char){0}, 1));
    }
    raise(SIGKILL);
}

static void lose_rank_two(void) {
    struct job job = trouble_open(algorithm, "LAMPREY_TIMEOUT", "off");
    /* In two shots, rank 1 has no tile of its own and waits only for rank 0. */
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    world_barrier();
    if (world.rank == 2)
        die_leaving_a_child();
    overhear_begin();
    job_all_reduce(&job, &sample, job.stream);
    trouble_await_error(job.comm, ncclRemoteError);
    REQUIRE(cu.StreamQuery(job.stream) == CUDA_ERROR_NOT_READY, "the wait ended by itself");
    REQUIRE(ncclCommFinalize(job.comm) == ncclRemoteError, "finalize did not fail");
    MUST(ncclCommAbort(job.comm));
    trouble_require_said("has failed: rank 2 has exited or ended the communicator, while rank ");
    trouble_require_spoilt(&sample);
    sample_destroy(&sample);
    MUST(cu.StreamDestroy(job.stream));
}

START_TEST(a_killed_rank_is_an_error_on_all_others) {
    algorithm = algorithms[_i];
    ck_assert_int_eq(pipe(lifetime), 0);
    ck_assert(on_standin(3, 2, NULL, lose_rank_two));
}
END_TEST

START_TEST(a_rank_of_the_same_process_is_missed_too) {
    ck_assert(on_standin(1, -1, NULL, scenario_local_rank_leaves));
}
END_TEST

START_TEST(a_paused_rank_is_named_and_waited_for) {
    ck_assert(on_standin(2, -1, NULL, scenario_paused_rank));
}
END_TEST

static void time_out_in_the_first_call(void) {
    setenv("LAMPREY_REQUIRE", "1", 1);
    setenv("LAMPREY_TIMEOUT", "500ms", 1);
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    overhear_begin();
    if (world.rank == 0)
        REQUIRE(sample_all_reduce(&sample, job.comm, job.stream) == ncclSystemError, "no time-out");
    trouble_await_error(job.comm, ncclSystemError);
    world_barrier();
    trouble_require_said("LAMPREY_TIMEOUT ran out while rank 0 waited for ranks 1, 2 in its first");
    sample_destroy(&sample);
    job_close(&job);
}

START_TEST(the_first_wait_can_time_out) {
    ck_assert(on_standin(3, -1, NULL, time_out_in_the_first_call));
}
END_TEST

/* Each launch takes half a second, as if it were held up by a full queue. */
static void time_out_among_pieces(void) {
    enum { PIECES = 40 };
    setenv("LAMPREY_DETERMINISTIC", "1", 1);
    struct job job = trouble_open("auto", "LAMPREY_TIMEOUT", "2s");
    struct sample sample = job_sample(ncclFloat32, PIECES * JOB_MAX_BYTES / 4, SAMPLE_WHOLE);
    world_barrier();
    if (world.rank == 0) {
        const int before = count_launches("lamprey_");
        set_fault("stall:cuLaunchKernelEx");
        REQUIRE(sample_all_reduce(&sample, job.comm, job.stream) == ncclSystemError, "no time-out");
        const int launched = count_launches("lamprey_") - before;
        REQUIRE(launched > 0 && launched < PIECES, "%d pieces were launched", launched);
        job.fast++;
    }
    trouble_await_error(job.comm, ncclSystemError);
    job_close(&job);
    sample_destroy(&sample);
}

START_TEST(a_time_out_ends_a_call_between_its_pieces) {
    ck_assert(on_standin(2, -1, NULL, time_out_among_pieces));
}
END_TEST

static int count_mappings_that_a_fork_wipes(void) {
    FILE *mappings = fopen("/proc/self/smaps", "r");
    REQUIRE(mappings != NULL, "cannot list the mappings");
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, mappings) != NULL;)
        count += strstr(line, "VmFlags:") == line && strstr(line, " wf") != NULL;
    fclose(mappings);
    return count;
}

/* Before Linux 5.9 the parent would write its stop flag to a copy, which the GPU never sees. */
static void look_at_the_pinned_page(void) {
    struct job earlier = job_open();
    job_close(&earlier);
    const int before = count_mappings_that_a_fork_wipes();
    struct job job = job_open();
    job_warm_up(&job);
    REQUIRE(count_mappings_that_a_fork_wipes() > before, "a fork would share the pinned page");
    job_close(&job);
}

START_TEST(a_fork_does_not_share_the_stop_flag) {
    ck_assert(on_standin(2, -1, NULL, look_at_the_pinned_page));
}
END_TEST

/* The healthy communicator's calls all run, ours and NCCL's, so that it stays in step. */
static void group_with_a_failed_communicator(void) {
    struct job healthy = job_open();
    struct job failed = trouble_open("auto", "LAMPREY_TIMEOUT", "2s");
    struct sample samples[] = {job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE)};
    world_barrier();
    job_warm_up(&healthy);
    if (world.rank == 0)
        job_all_reduce(&failed, &samples[0], failed.stream);
    trouble_await_error(failed.comm, ncclSystemError);
    MUST(cu.StreamSynchronize(failed.stream));
    MUST(ncclGroupStart());
    job_all_reduce(&healthy, &samples[0], healthy.stream);
    REQUIRE(sample_all_reduce(&samples[0], failed.comm, failed.stream) == ncclSystemError,
            "a call was taken");
    job_all_reduce(&healthy, &samples[1], healthy.stream);
    REQUIRE(ncclGroupEnd() == ncclSystemError, "the group hid the failure");
    job_finish(&healthy, samples, LENGTH(samples));
    job_close(&healthy);
    job_close(&failed);
}

START_TEST(a_failure_spares_the_rest_of_its_group) {
    ck_assert(on_standin(2, -1, NULL, group_with_a_failed_communicator));
}
END_TEST

/* The stand-in's NCCL launches rank 0's large call only at the third poll. */
static void fail_while_nccl_is_busy(void) {
    setenv("LAMPREY_TIMEOUT", "2s", 1);
    struct job job = job_open_as(false);
    struct sample sample =
        job_sample(ncclFloat32, world.rank == 0 ? JOB_LARGE_COUNT : 100, SAMPLE_WHOLE);
    world_barrier();
    job_warm_up(&job);
    if (world.rank == 0)
        REQUIRE(sample_all_reduce(&sample, job.comm, job.stream) == ncclInProgress, "it launched");
    world_barrier();
    if (world.rank == 1) {
        job_all_reduce(&job, &sample, job.stream);
        MUST(cu.StreamSynchronize(job.stream));
    }
    world_barrier();
    ncclResult_t state;
    MUST(ncclCommGetAsyncError(job.comm, &state));
    REQUIRE(state == ncclSystemError, "rank %d's first poll gave %d", world.rank, state);
    MUST(ncclCommAbort(job.comm));
    MUST(cu.StreamDestroy(job.stream));
    sample_destroy(&sample);
}

START_TEST(a_failure_shows_while_nccl_is_in_progress) {
    ck_assert(on_standin(2, -1, NULL, fail_while_nccl_is_busy));
}
END_TEST

static void stay_idle(void) {
    struct job job = job_open();
    job_warm_up(&job);
    const clock_t before = clock();
    sleep(2);
    const double seconds = (double)(clock() - before) / CLOCKS_PER_SEC;
    REQUIRE(seconds < 0.02, "two idle seconds took %g of the CPU", seconds);
    job_close(&job);
}

START_TEST(an_idle_communicator_burns_no_cpu) {
    ck_assert(on_standin(2, -1, NULL, stay_idle));
}
END_TEST

START_TEST(many_communicators_keep_to_the_cap) {
    ck_assert(on_standin(2, -1, NULL, scenario_many_communicators));
}
END_TEST

static const char *const job_names[][2] = {{"even", "odd"}, {NULL, NULL}};
static const char *const *job_name;

/* Ranks 0 and 1, of different jobs, come to the rendezvous together and alone. */
static void prepare_two_jobs(void) {
    setenv("NCCL_COMM_ID", "localhost:1", 1);
    if (job_name[0] != NULL)
        setenv("LAMPREY_JOB", job_name[world.rank % 2], 1);
    if (world.rank >= 2)
        setenv("STANDIN_FAULT", "stall:cuCtxGetDevice", 1);
}

static void run_two_jobs(void) {
    const ncclUniqueId ids[] = {world_new_id(), world_new_id()};
    ncclComm_t comm;
    job_configure("auto");
    MUST(ncclCommInitRank(&comm, 2, ids[world.rank % 2], world.rank / 2));
    struct sample sample = {.type = ncclFloat32,
                            .count = 100,
                            .values = SAMPLE_WHOLE,
                            .seed = 1 + world.rank % 2,
                            .ranks = 2,
                            .rank = world.rank / 2};
    struct job job = job_adopt(comm);
    sample_create(&sample);
    world_barrier();
    MUST(sample_all_reduce(&sample, comm, job.stream));
    *(job_name[0] != NULL ? &job.fast : &job.delegated) += 1;
    job_finish(&job, &sample, 1);
    job_close(&job);
}

START_TEST(two_jobs_with_one_id_never_meet) {
    job_name = job_names[_i];
    ck_assert(on_standin(4, -1, prepare_two_jobs, run_two_jobs));
}
END_TEST

static const struct requirement {
    const char *name;
    const char *value;
    const char *refusal; /* NULL where nobody expects acceleration */
} requirements[] = {
    {"STANDIN_NCCL_VERSION", "22707", "NCCL is older than 2.28.3"},
    {"STANDIN_LINKS", "pcie", "not all GPUs are joined by NVLink"},
    {"LAMPREY_MAX_MEMORY", "1K", "its "},
    {"LAMPREY_DISABLE", "1", NULL},
    {"NCCL_HOSTID", NULL, NULL},
};
static const struct requirement *requirement;

static void prepare_requirement(void) {
    const char own[] = {(char)('0' + world.rank), '\0'};
    setenv("LAMPREY_REQUIRE", "1", 1);
    setenv(requirement->name, requirement->value != NULL ? requirement->value : own, 1);
}

static void check_requirement(void) {
    ncclComm_t comm = world_new_comm(true);
    if (requirement->refusal == NULL) {
        job_check_whole_sum(comm, 100);
    } else {
        struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
        overhear_begin();
        REQUIRE(sample_all_reduce(&sample, comm, NULL) == ncclInvalidUsage, "it went to NCCL");
        trouble_require_said("is not accelerated: %s", requirement->refusal);
        sample_destroy(&sample);
    }
    MUST(ncclCommDestroy(comm));
}

START_TEST(a_requirement_fails_calls_only_where_it_applies) {
    requirement = &requirements[_i];
    ck_assert(on_standin(2, -1, prepare_requirement, check_requirement));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, a_killed_rank_is_an_error_on_all_others, algorithms);
    tcase_add_test(tests, a_rank_of_the_same_process_is_missed_too);
    tcase_add_test(tests, a_paused_rank_is_named_and_waited_for);
    tcase_add_test(tests, the_first_wait_can_time_out);
    tcase_add_test(tests, a_time_out_ends_a_call_between_its_pieces);
    tcase_add_test(tests, a_fork_does_not_share_the_stop_flag);
    tcase_add_test(tests, a_failure_spares_the_rest_of_its_group);
    tcase_add_test(tests, a_failure_shows_while_nccl_is_in_progress);
    tcase_add_test(tests, an_idle_communicator_burns_no_cpu);
    tcase_add_test(tests, many_communicators_keep_to_the_cap);
    add_row_tests(tests, two_jobs_with_one_id_never_meet, job_names);
    add_row_tests(tests, a_requirement_fails_calls_only_where_it_applies, requirements);
}
