/* How calls are sorted, the lines of LAMPREY_STATS, and the corners of LAMPREY_STATS_FILE. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/json.h"
#include "plugin/nccl/stats_name.h"
#include "plugin/nccl/tally.h"
#include "tests/scenarios/stats_file.h"
#include "tests/scenarios/trouble.h"
#include "tests/support/later_nccl.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

START_TEST(a_size_is_in_the_first_class_that_holds_it) {
    ck_assert_uint_eq(lamprey_size_class_of(0), 0);
    for (unsigned size_class = 0; size_class + 1 < LAMPREY_SIZE_CLASSES; size_class++) {
        const uint64_t top = lamprey_size_class_top(size_class);
        ck_assert_uint_eq(top, UINT64_C(1024) << size_class);
        ck_assert_uint_eq(lamprey_size_class_of(top), size_class);
        ck_assert_uint_eq(lamprey_size_class_of(top + 1), size_class + 1);
    }
    ck_assert_uint_eq(lamprey_size_class_top(lamprey_size_class_of(UINT64_MAX)), 0);
}
END_TEST

static void sum(struct job *job, ncclDataType_t type, size_t count) {
    struct sample sample = job_sample(type, count, SAMPLE_WHOLE);
    world_barrier();
    MUST(sample_all_reduce(&sample, job->comm, job->stream));
    job_finish(job, &sample, 1);
}

/* Each of `expected` is a line after the first, less its rank. */
static void close_with_lines(struct job *job, const char *const *expected) {
    MUST(cu.StreamDestroy(job->stream));
    overhear_begin();
    MUST(ncclCommDestroy(job->comm));
    const char *said = overhear_end();
    char lines[2048] = "";
    for (; *expected != NULL; expected++)
        snprintf(lines + strlen(lines), sizeof lines - strlen(lines), "lamprey:   %d/%d %s\n",
                 world.rank, world.ranks, *expected);
    const char *rest = stats_parse(said, &(struct stats){0});
    REQUIRE(rest != NULL && strcmp(rest + 1, lines) == 0, "expected:\n%sbut got:\n%s", lines, said);
}

static void make_calls_that_nccl_must_take(struct job *job) {
    struct sample sample = job_sample(ncclFloat32, 1000, SAMPLE_WHOLE);
    ncclRedOp_t own;
    MUST(ncclRedOpCreatePreMulSum(&own, &(float){1}, ncclFloat32, ncclScalarHostImmediate,
                                  job->comm));
    MUST(
        ncclAllReduce(sample.input, sample.output, 1000, ncclFloat32, own, job->comm, job->stream));
    MUST(ncclAllReduce(sample.input, sample.output, 0, ncclFloat32, ncclSum, job->comm, NULL));
    REQUIRE(ncclAllReduce(sample.input, sample.output, 1, ncclFloat8e4m3, ncclSum, job->comm,
                          NULL) == ncclInvalidArgument,
            "fp8 was taken");
    MUST(ncclGroupStart());
    MUST(
        ncclAllReduce(sample.input, sample.output, 1 << 25, ncclFloat32, ncclSum, job->comm, NULL));
    MUST(sample_all_reduce(&sample, job->comm, job->stream));
    MUST(ncclGroupSimulateEnd(&(ncclSimInfo_t)NCCL_SIM_INFO_INITIALIZER));
    MUST(cu.StreamSynchronize(job->stream));

    MUST(ncclCommSuspend(job->comm, NCCL_SUSPEND_MEM));
    sum(job, ncclFloat32, 1);
    MUST(ncclCommResume(job->comm));
    MUST(ncclCommRevoke(job->comm, 0));
    REQUIRE(sample_all_reduce(&sample, job->comm, NULL) == ncclInvalidUsage, "a call was taken");
    sample_destroy(&sample);
}

static void take_every_path(void) {
    struct job job = job_open();
    sum(&job, ncclFloat32, 256);
    sum(&job, ncclFloat32, 257);
    sum(&job, ncclFloat16, 1024);
    sum(&job, ncclInt32, 10000);
    sum(&job, ncclFloat32, JOB_LARGE_COUNT);
    make_calls_that_nccl_must_take(&job);
    close_with_lines(
        &job, (const char *[]){"fast lamport-one-shot: 1 up to 1K, 2 up to 2K",
                               "fast barrier-one-shot: 1 up to 64K",
                               "delegated too-large: 1 up to 1M, 1 above 64M",
                               "delegated custom-op: 1 up to 4K", "delegated no-fp8: 1 up to 1K",
                               "delegated empty-or-invalid: 1 up to 1K",
                               "delegated suspended: 1 up to 1K", "delegated revoked: 1 up to 4K",
                               "delegated simulated: 1 up to 4K", NULL});

    job = job_open_with("auto", "LAMPREY_DETERMINISTIC", "1");
    sum(&job, ncclFloat32, JOB_LARGE_COUNT);
    close_with_lines(&job, (const char *[]){"fast in-pieces: 1 up to 1M", NULL});

    job = job_open_with("auto", "LAMPREY_DISABLE", "1");
    sum(&job, ncclFloat32, 1);
    close_with_lines(&job, (const char *[]){"delegated not-accelerated: 1 up to 1K", NULL});
}

static void be_before_hopper(void) {
    setenv("STANDIN_ARCH", "80", 1);
}

START_TEST(the_lines_give_calls_by_path_and_size) {
    ck_assert(on_standin(2, -1, be_before_hopper, take_every_path));
}
END_TEST

static void count_nothing_in_graphs(void) {
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_ROUNDED);
    world_barrier();
    MUST(cu.GraphExecDestroy(job_capture(&job, &sample, 2)));
    REQUIRE(count_launches("count_replay") == 0, "the graph has a counter");
    sample_destroy(&sample);
    job_close(&job);
}

START_TEST(without_the_file_graphs_get_no_counter) {
    ck_assert(on_standin(2, -1, NULL, count_nothing_in_graphs));
}
END_TEST

/* Rank 0 alone counts, in more cells than it remembers nodes for. */
static void replay_many_kinds(void) {
    enum { SIZES = 9, ROUNDS = 2 };
    if (world.rank == 0)
        stats_file_choose();
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, 256 << SIZES, SAMPLE_WHOLE);
    ncclRedOp_t own;
    MUST(ncclRedOpCreatePreMulSum(&own, &(float){1}, ncclFloat32, ncclScalarHostImmediate,
                                  job.comm));
    world_barrier();
    gpu_begin_capture(job.stream);
    for (int call = 0; call < ROUNDS * 2 * SIZES; call++)
        MUST(ncclAllReduce(sample.input, sample.output, 256 << call / 2 % SIZES, ncclFloat32,
                           call % 2 == 0 ? ncclSum : own, job.comm, job.stream));
    CUgraphExec graph = gpu_end_capture(job.stream);
    job.fast = job.delegated = (size_t)ROUNDS * SIZES;
    for (int replay = 0; replay < 3; replay++)
        MUST(cu.GraphLaunch(graph, job.stream));
    MUST(cu.StreamSynchronize(job.stream));
    MUST(cu.GraphExecDestroy(graph));
    sample_destroy(&sample);
    job_close(&job);
    if (world.rank == 0) {
        stats_file_require("\"fast\": 54, \"delegated\": 54,");
        stats_file_remove();
    }
}

START_TEST(a_graph_may_hold_any_number_of_kinds) {
    ck_assert(on_standin(2, -1, NULL, replay_many_kinds));
}
END_TEST

static void fail_to_add_a_counter(void) {
    stats_file_choose();
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_ROUNDED);
    set_fault("fail:cuGraphAddKernelNode");
    world_barrier();
    overhear_begin();
    CUgraphExec graph = job_capture(&job, &sample, 2);
    trouble_require_said("a graph's replays are not counted");
    MUST(cu.GraphLaunch(graph, job.stream));
    job_finish(&job, &sample, 1);
    MUST(cu.GraphExecDestroy(graph));
    job_close(&job);
    stats_file_require("\"calls\": 2, \"replayed\": 0, \"captured\": 0");
    stats_file_remove();
}

START_TEST(a_counter_that_cannot_be_added_fails_no_call) {
    ck_assert(on_standin(2, -1, NULL, fail_to_add_a_counter));
}
END_TEST

static void make_many_communicators(void) {
    stats_file_choose();
    for (int life = 0; life < 260; life++) {
        ncclComm_t comm = world_new_comm(true);
        job_check_whole_sum(comm, 1);
        MUST(ncclCommDestroy(comm));
    }
    stats_file_require("\"fast\": 0, \"delegated\": 260,");
    stats_file_require("\"communicators_left_out\": 4,");
    stats_file_require("\"counts_replays\": false, \"not_accelerated\": \"it has a single rank\"");
    stats_file_remove();
}

START_TEST(the_totals_keep_communicators_that_are_left_out) {
    ck_assert(on_standin(1, -1, NULL, make_many_communicators));
}
END_TEST

static void write_to_nowhere(void) {
    overhear_begin();
    struct job job = job_open_with("auto", "LAMPREY_STATS_FILE", "/nowhere/%p");
    trouble_require_said("cannot write LAMPREY_STATS_FILE \"/nowhere/%d\": No such", (int)getpid());
    world_barrier();
    job_warm_up(&job);
    job_close(&job);
}

START_TEST(a_bad_path_is_named_and_the_job_runs) {
    ck_assert(on_standin(2, -1, NULL, write_to_nowhere));
}
END_TEST

static const struct name {
    const char *pattern;
    const char *before_pid;
    const char *after_pid;
} names[] = {
    {"/a/stats.json", "/a/stats.node.", ".json"},
    {"/a.b/stats", "/a.b/stats.node.", ""},
    {"/a/.stats", "/a/.stats.node.", ""},
    {"/a/%h-%p.json", "/a/node-", ".json"},
    {"/a/%s%n.%p", "/a/%s%n.", ""},
    {"/a/", "/a/lamprey.node.", ".json"},
    {"/usr", "/usr/lamprey.node.", ".json"},
    {"100%", "/usr/100%.node.", ""},
};

START_TEST(each_process_gets_a_file_of_its_own) {
    char expected[64];
    snprintf(expected, sizeof expected, "%s%d%s", names[_i].before_pid, (int)getpid(),
             names[_i].after_pid);
    ck_assert_int_eq(chdir("/usr"), 0);
    char *name = lamprey_stats_name(names[_i].pattern, "node");
    ck_assert_str_eq(name, expected);
    free(name);
}
END_TEST

static const char *const strings[][2] = {
    {NULL, "null"},
    {"a\"\\\n", "\"a\\u0022\\u005c\\u000a\""},
    {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\x9f", "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\x9f\""},
    {"\xe9t\xe2\x82", "\"\\ufffdt\\ufffd\\ufffd\""},
    {"\xc0\xa2\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\""},
    {"\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""},
};

START_TEST(any_text_stays_a_json_string) {
    char text[64] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    lamprey_json_string(file, strings[_i][0]);
    fclose(file);
    ck_assert_str_eq(text, strings[_i][1]);
}
END_TEST

START_TEST(the_manual_names_every_path) {
    const char *manual = read_manual(SOURCE_DIR "/docs/statistics.md");
    for (enum lamprey_path path = LAMPREY_IN_PIECES; path < LAMPREY_PATHS; path++)
        ck_assert_msg(strstr(manual, lamprey_path_name(path)) != NULL, "it lacks %s",
                      lamprey_path_name(path));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_size_is_in_the_first_class_that_holds_it);
    tcase_add_test(tests, the_lines_give_calls_by_path_and_size);
    tcase_add_test(tests, without_the_file_graphs_get_no_counter);
    tcase_add_test(tests, a_graph_may_hold_any_number_of_kinds);
    tcase_add_test(tests, a_counter_that_cannot_be_added_fails_no_call);
    tcase_add_test(tests, the_totals_keep_communicators_that_are_left_out);
    tcase_add_test(tests, a_bad_path_is_named_and_the_job_runs);
    add_row_tests(tests, each_process_gets_a_file_of_its_own, names);
    add_row_tests(tests, any_text_stays_a_json_string, strings);
    tcase_add_test(tests, the_manual_names_every_path);
}
