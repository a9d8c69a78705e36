/* Processes that end with a communicator, or a graph of its calls, still alive. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

static struct job job;

static void destroy_job(void) {
    MUST(ncclCommDestroy(job.comm));
}

static void exit_with_open_communicator(void) {
    job = job_open();
    job_warm_up(&job);
    /* A child's exit must not report its parent's calls again. */
    if (fork() == 0)
        exit(0);
    wait(NULL);
    if (world.rank == 1)
        atexit(destroy_job);
    exit(0);
}

START_TEST(each_rank_reports_once) {
    overhear_begin();
    const bool passed = on_standin(2, -1, NULL, exit_with_open_communicator);
    const char *said = overhear_end();
    ck_assert_msg(passed, "%s", said);
    ck_assert_ptr_nonnull(strstr(said, "lamprey: rank 0/2 fast=1 delegated=0 "));
    ck_assert_ptr_nonnull(strstr(said, "lamprey: rank 1/2 fast=1 delegated=0 "));
    struct stats stats;
    ck_assert_ptr_null(stats_parse(stats_parse(stats_parse(said, &stats), &stats), &stats));
}
END_TEST

static void exit_without_settings(void) {
    job = job_adopt(world_new_comm(true));
    job_warm_up(&job);
    REQUIRE(count_launches("lamport") == 4, "three probes and one call should have run");
    exit(0);
}

START_TEST(by_default_nothing_is_printed) {
    overhear_begin();
    const int saved_stdout = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const bool passed = on_standin(2, -1, NULL, exit_without_settings);
    dup2(saved_stdout, STDOUT_FILENO);
    ck_assert_str_eq(overhear_end(), "");
    ck_assert(passed);
}
END_TEST

static void exit_after_late_replay(void) {
    scenario_replay_after_abort();
    exit(count_violations());
}

START_TEST(a_graph_keeps_what_it_needs_to_the_end) {
    ck_assert(on_standin(2, -1, NULL, exit_after_late_replay));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_graph_keeps_what_it_needs_to_the_end);
    tcase_add_test(tests, each_rank_reports_once);
    tcase_add_test(tests, by_default_nothing_is_printed);
}
