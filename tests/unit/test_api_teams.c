/* Making and sizing the C API's teams on other machines, and a caller's mistakes. */
#include <stdlib.h>
#include <string.h>

#include "include/lamprey_nccl.h"
#include "tests/scenarios/crew.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

#define REFUSED(call, text) EXPECT(call, LAMPREY_ERROR_ARGUMENT, text)

static lamprey_status_t create(const lamprey_config_t *config, lamprey_team_t *team) {
    return lamprey_team_create(config, world.rank, world.ranks, direct_all_gather, NULL, team);
}

static const struct machine {
    const char *name;
    const char *value;
    const char *why_off;
} machines[] = {
    {"STANDIN_LINKS", "none", "no peer access"},
    {"STANDIN_LINKS", "pcie", "LAMPREY_PCIE=1"},
    {"STANDIN_FAULT", "flip-pulled-bit", "the probe's sum was wrong"},
    {"STANDIN_FAULT", "fail:cuMemImportFromShareableHandle", "mapping a peer's"},
    {"LAMPREY_MAX_MEMORY", "1M", "LAMPREY_MAX_MEMORY"},
};
static const struct machine *machine;

static void become_the_machine(void) {
    setenv(machine->name, machine->value, 1);
}

static void stay_off(void) {
    struct crew crew = crew_open("auto", NULL, NULL);
    const lamprey_info_t info = direct_info(crew.team);
    REQUIRE(info.max_bytes == 0 && strstr(info.not_accelerated, machine->why_off) != NULL,
            "it says %s", info.not_accelerated);
    EXPECT(lamprey_all_reduce_zero_copy(crew.team, 0, direct_buffer(crew.team) + 16, 1,
                                        LAMPREY_INT8, LAMPREY_OP_SUM, NULL),
           LAMPREY_NOT_SERVED, machine->why_off);
    crew.tally.not_served++;
    DIRECT(lamprey_team_abort(crew.team));
    EXPECT(lamprey_team_error(crew.team), LAMPREY_ERROR_ABORTED, "aborted");
    crew_close(&crew);
}

START_TEST(a_team_that_cannot_be_accelerated_says_so_on_all_ranks) {
    machine = &machines[_i];
    ck_assert(on_standin(3, -1, become_the_machine, stay_off));
}
END_TEST

START_TEST(so_does_one_of_another_size) {
    machine = &(struct machine){"STANDIN_GPUS", "8", "does not have 2 to 8 ranks"};
    ck_assert(on_standin(_i ? 9 : 1, -1, become_the_machine, stay_off));
}
END_TEST

static void stage_the_buffer(void) {
    struct crew crew = crew_open("auto", "LAMPREY_PCIE", "1");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    crew_zero_copy(&crew, &sample, 1);
    crew_finish(&crew, &sample, 1);
    REQUIRE(count_launches("zero_copy") == 0, "a kernel pulled over PCIe");
    crew.tally = (lamprey_info_t){.fast = 1};
    crew_close(&crew);
}

START_TEST(over_pcie_the_buffer_is_pushed) {
    machine = &machines[1];
    ck_assert(on_standin(2, -1, become_the_machine, stage_the_buffer));
}
END_TEST

static void pull_in_one_shot_and_in_two(void) {
    /* At 8 ranks, the most for which a second shot saves at most 1.5 MiB. */
    enum { ONE_SHOT_FLOATS = 74898 };
    struct crew crew = crew_open("auto", NULL, NULL);
    const int staged = count_launches("lamport") + count_launches("barrier");
    struct sample samples[] = {job_sample(ncclFloat32, ONE_SHOT_FLOATS, SAMPLE_WHOLE),
                               job_sample(ncclFloat32, ONE_SHOT_FLOATS + 1, SAMPLE_WHOLE)};
    crew_zero_copy(&crew, &samples[0], 0);
    crew_zero_copy(&crew, &samples[1], 1);
    crew_finish(&crew, samples, LENGTH(samples));
    REQUIRE(count_launches("zero_copy_one_shot_sum_f32_8") == 1 &&
                count_launches("zero_copy_two_shot_sum_f32_8") == 1 &&
                count_launches("lamport") + count_launches("barrier") == staged,
            "other kernels ran");
    crew_close(&crew);
}

START_TEST(zero_copy_runs_its_own_kernels) {
    ck_assert(on_standin(8, -1, NULL, pull_in_one_shot_and_in_two));
}
END_TEST

static const struct size {
    int ranks;
    size_t max_bytes;
    size_t buffer_bytes;
} sizes[] = {{2, 0, 0}, {3, 4096, 1}, {4, 6 << 20, 9 << 20}, {2, SIZE_MAX, 0}};
static const struct size *size;

static void take_what_was_announced(void) {
    const lamprey_config_t config = {sizeof config, size->max_bytes, size->buffer_bytes, 0};
    const int64_t before = world_free_gpu_bytes();
    size_t bytes;
    DIRECT(lamprey_query_memory(&config, world.rank, world.ranks, &bytes));
    REQUIRE(world_free_gpu_bytes() == before, "the query allocated");
    lamprey_team_t team = direct_new_team(size->max_bytes, size->buffer_bytes);
    const int64_t taken = before - world_free_gpu_bytes();
    REQUIRE(taken == (int64_t)bytes, "it took %zu bytes, not %zu", (size_t)taken, bytes);
    const size_t limit =
        size->max_bytes == 0 ? 2 << 20 : lamprey_smaller(size->max_bytes, 64 << 20);
    REQUIRE(direct_info(team).max_bytes == limit, "the limit is not %zu", limit);
    REQUIRE(size->buffer_bytes == 0 || (uintptr_t)direct_buffer(team) % 256 == 0,
            "it is unaligned");
    DIRECT(lamprey_team_destroy(team));
}

START_TEST(the_query_gives_the_memory_that_a_team_takes) {
    size = &sizes[_i];
    ck_assert(on_standin(size->ranks, -1, NULL, take_what_was_announced));
}
END_TEST

static const struct reach {
    const char *links;
    int devices[3];
    lamprey_reach_t expected;
} reaches[] = {{"switch", {0, 5, 7}, LAMPREY_REACH_NVLINK},
               {"pairs", {2, 3, 2}, LAMPREY_REACH_NVLINK},
               {"pairs", {0, 1, 2}, LAMPREY_REACH_PCIE},
               {"none", {0, 0, 1}, LAMPREY_REACH_NONE},
               {"none", {4, 4, 4}, LAMPREY_REACH_SAME_GPU}};

START_TEST(the_query_gives_the_worst_link) {
    lamprey_reach_t reach;
    setenv("STANDIN_LINKS", reaches[_i].links, 1);
    ck_assert_int_eq(lamprey_query_reach(reaches[_i].devices, 3, &reach), LAMPREY_SUCCESS);
    ck_assert_int_eq(reach, reaches[_i].expected);
}
END_TEST

static int refuse_to_gather(void *context, const void *own, void *all, size_t bytes) {
    (void)context, (void)own, (void)all, (void)bytes;
    return 42;
}

static void create_wrongly(void) {
    const bool errs = world.rank == 1;
    lamprey_config_t config = {sizeof config, 4096, errs ? 16 : 32, 0};
    lamprey_team_t team = NULL;
    REFUSED(create(&config, &team), "ranks 0 and 1 differ in config");
    REFUSED(create(errs ? &(lamprey_config_t){0} : NULL, &team), "on rank 1: config.size is 0");
    REFUSED(create(NULL, errs ? NULL : &team), "on rank 1: team is NULL");
    config = (lamprey_config_t){sizeof config, 0, ((size_t)1 << 30) + 1, 0};
    REFUSED(create(&config, &team), "above 1 GiB");
    config = (lamprey_config_t){sizeof config, 0, 0, 4};
    REFUSED(create(&config, &team), "unknown bit");
    REFUSED(lamprey_team_create(NULL, 0, 2, direct_all_gather, NULL, &team),
            "rank 0 in the place of rank 1");
    REFUSED(lamprey_team_create(NULL, 0, 0, direct_all_gather, NULL, &team), "ranks is 0");
    REFUSED(lamprey_team_create(NULL, 0, 2, NULL, NULL, &team), "all_gather is NULL");
    EXPECT(lamprey_team_create(NULL, 0, 2, refuse_to_gather, NULL, &team), LAMPREY_ERROR_CALLBACK,
           "returned 42");
    if (errs)
        MUST(cu.CtxSetCurrent(NULL));
    REFUSED(create(NULL, &team), "on rank 1: no device is current");
    gpu_use(world.rank);

    config = (lamprey_config_t){sizeof config, 0, 16, 0};
    setenv("LAMPREY_DISABLE", "1", 1);
    set_fault(errs ? "fail:cuMemAlloc" : "");
    EXPECT(create(&config, &team), LAMPREY_ERROR_CUDA, "on rank 1: allocating the buffer failed");

    lamprey_team_t teams[2] = {NULL};
    REFUSED(lamprey_team_create_local(NULL, (int[]){0, 8}, 2, teams), "there is no device 8");
    REFUSED(lamprey_team_create_local(NULL, (int[]){0}, 9, teams), "count is 9");
    REFUSED(lamprey_team_create_local(&(lamprey_config_t){0}, (int[]){0, 1}, 2, teams),
            "config.size");
    REQUIRE(team == NULL && teams[0] == NULL, "a failure set its output");
}

START_TEST(a_mistake_in_making_a_team_reaches_all_ranks) {
    ck_assert(on_standin(2, -1, NULL, create_wrongly));
}
END_TEST

START_TEST(a_later_config_works_while_its_new_fields_are_unused) {
    struct {
        lamprey_config_t known;
        size_t later;
    } config = {{sizeof config, 0, 0, 0}, 0};
    size_t bytes;
    ck_assert_int_eq(lamprey_query_memory(&config.known, 0, 2, &bytes), LAMPREY_SUCCESS);
    config.later = 1;
    REFUSED(lamprey_query_memory(&config.known, 0, 2, &bytes), "needs a newer liblamprey");
}
END_TEST

static int use_the_team_again(void *team, const void *input, void *output, size_t count,
                              lamprey_type_t type, lamprey_op_t op, lamprey_stream_t stream) {
    REFUSED(lamprey_all_reduce(team, input, output, count, type, op, stream), "its own team");
    REFUSED(lamprey_team_destroy(team), "its own team");
    return 7;
}

static void call_wrongly(void) {
    struct crew crew = crew_open("auto", NULL, NULL);
    lamprey_team_t team = crew.team;
    char *at = direct_buffer(team);
    const lamprey_type_t type = LAMPREY_FLOAT32;
    const lamprey_op_t op = LAMPREY_OP_SUM;
    REFUSED(lamprey_all_reduce(NULL, at, at, 1, type, op, NULL), "the team is NULL");
    REFUSED(lamprey_all_reduce(team, NULL, at, 1, type, op, NULL), "is NULL");
    REFUSED(lamprey_all_reduce(team, at, at, 1, 12, op, NULL), "no type 12");
    REFUSED(lamprey_all_reduce(team, at, at, 1, type, -1, NULL), "no operation -1");
    REFUSED(lamprey_all_reduce(team, at, at, SIZE_MAX / 2, type, op, NULL), "too large");
    REFUSED(lamprey_all_reduce(team, at, at + 18, 1, type, op, NULL), "not aligned");
    REFUSED(lamprey_all_reduce(team, at + 4, at, 2, type, op, NULL), "overlaps");
    REFUSED(lamprey_all_reduce_zero_copy(NULL, 0, at, 1, type, op, NULL), "the team is NULL");
    REFUSED(lamprey_all_reduce_zero_copy(team, 0, at, 1, type, op, NULL), "overlaps");
    REFUSED(lamprey_all_reduce_zero_copy(team, 8, at, 1, type, op, NULL), "multiple of 16");
    REFUSED(lamprey_all_reduce_zero_copy(team, SIZE_MAX - 15, at, 1, type, op, NULL),
            "within the buffer");
    REFUSED(lamprey_all_reduce_zero_copy(team, 2 * JOB_MAX_BYTES - 16, at, 5, type, op, NULL),
            "pass the end");
    REFUSED(lamprey_team_info(team, &(lamprey_info_t){0}), "size is not set");
    REFUSED(lamprey_team_use_nccl(team, NULL), "NCCL communicator");
    REFUSED(lamprey_team_abort(NULL), "the team is NULL");
    DIRECT(lamprey_team_destroy(NULL));
    DIRECT(lamprey_all_reduce(team, NULL, NULL, 0, type, op, NULL));
    DIRECT(lamprey_team_set_fallback(team, use_the_team_again, team));
    EXPECT(lamprey_all_reduce(team, at, at, JOB_LARGE_COUNT, type, op, NULL),
           LAMPREY_ERROR_CALLBACK, "the fallback returned 7");

    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    crew_all_reduce(&crew, &sample, crew.stream);
    crew_finish(&crew, &sample, 1);
    crew_close(&crew);
}

START_TEST(a_mistake_in_a_call_is_named_and_harms_nothing) {
    ck_assert(on_standin(2, -1, NULL, call_wrongly));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, a_team_that_cannot_be_accelerated_says_so_on_all_ranks, machines);
    tcase_add_loop_test(tests, so_does_one_of_another_size, 0, 2);
    tcase_add_test(tests, over_pcie_the_buffer_is_pushed);
    tcase_add_test(tests, zero_copy_runs_its_own_kernels);
    add_row_tests(tests, the_query_gives_the_memory_that_a_team_takes, sizes);
    add_row_tests(tests, the_query_gives_the_worst_link, reaches);
    tcase_add_test(tests, a_mistake_in_making_a_team_reaches_all_ranks);
    tcase_add_test(tests, a_later_config_works_while_its_new_fields_are_unused);
    tcase_add_test(tests, a_mistake_in_a_call_is_named_and_harms_nothing);
}
