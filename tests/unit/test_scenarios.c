/* The GPU tests' scenarios on the stand-in, with the same plugin binary and kernel source. */
#include <stdlib.h>

#include "tests/scenarios/scenarios.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/world.h"

static const struct scenario scenarios[] = {CONTRACT_SCENARIOS(SCENARIO_ROW)
                                                PLUGIN_SCENARIOS(SCENARIO_ROW)};

static const struct scenario faults[] = {FAULT_SCENARIOS(SCENARIO_ROW)};

#define NAMED(name) (&(struct scenario){#name, scenario_##name, 0})

static void check(const struct scenario *scenario, int ranks, void (*prepare)(void)) {
    ck_assert_msg(on_standin(ranks, -1, prepare, scenario->run), "%s failed at %d ranks",
                  scenario->name, ranks);
}

/* NCCL before 2.32 gives no id for a handle. */
static void use_older_nccl(void) {
    setenv("STANDIN_NCCL_VERSION", "22803", 1);
}

START_TEST(two_ranks) {
    check(&scenarios[_i], 2, NULL);
}
END_TEST

START_TEST(three_ranks_on_older_nccl) {
    check(&scenarios[_i], 3, use_older_nccl);
}
END_TEST

START_TEST(four_ranks) {
    check(&scenarios[_i], 4, NULL);
}
END_TEST

START_TEST(faults_at_three_ranks) {
    check(&faults[_i], 3, NULL);
}
END_TEST

START_TEST(every_size_at_five_to_eight_ranks) {
    check(NAMED(every_size), _i, NULL);
}
END_TEST

START_TEST(fast_peer_at_eight_ranks) {
    check(NAMED(fast_peer), 8, NULL);
}
END_TEST

/* Their grids then have fewer and wider blocks. */
static void share_one_gpu(void) {
    setenv("STANDIN_GPUS", "1", 1);
}

START_TEST(ranks_on_one_gpu) {
    static const int ranks[] = {3, 4, 8};
    check(NAMED(every_size), ranks[_i], share_one_gpu);
    check(NAMED(fast_peer), ranks[_i], share_one_gpu);
}
END_TEST

/* Ranks 0 and 1, of different children, then come to the rendezvous together and alone. */
static void hold_back_ranks_two_and_three(void) {
    if (world.rank >= 2)
        setenv("STANDIN_FAULT", "stall:cuCtxGetDevice", 1);
}

START_TEST(two_shrinks_never_meet) {
    check(NAMED(shrink), 4, hold_back_ranks_two_and_three);
}
END_TEST

START_TEST(one_thread) {
    check(NAMED(one_thread), 1, _i ? use_older_nccl : NULL);
}
END_TEST

START_TEST(two_ranks_in_each_process) {
    check(NAMED(threads), _i, NULL);
}
END_TEST

START_TEST(pipeline) {
    check(NAMED(pipeline), 4, _i ? use_older_nccl : NULL);
}
END_TEST

START_TEST(first_large_call) {
    check(NAMED(first_large_call), 4, _i ? share_one_gpu : NULL);
}
END_TEST

static void use_ampere(void) {
    setenv("STANDIN_ARCH", "80", 1);
}

START_TEST(fp8_is_left_to_nccl_before_hopper) {
    check(NAMED(every_type), 2, use_ampere);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, two_shrinks_never_meet);
    add_row_tests(tests, two_ranks, scenarios);
    add_row_tests(tests, three_ranks_on_older_nccl, scenarios);
    add_row_tests(tests, four_ranks, scenarios);
    add_row_tests(tests, faults_at_three_ranks, faults);
    tcase_add_loop_test(tests, every_size_at_five_to_eight_ranks, 5, 9);
    tcase_add_test(tests, fast_peer_at_eight_ranks);
    tcase_add_loop_test(tests, ranks_on_one_gpu, 0, 3);
    tcase_add_loop_test(tests, one_thread, 0, 2);
    tcase_add_loop_test(tests, two_ranks_in_each_process, 1, 4);
    tcase_add_loop_test(tests, pipeline, 0, 2);
    tcase_add_loop_test(tests, first_large_call, 0, 2);
    tcase_add_test(tests, fp8_is_left_to_nccl_before_hopper);
}
