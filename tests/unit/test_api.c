/* The C API's scenarios on the stand-in. */
#include <stdlib.h>

#include "tests/scenarios/api.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

static const struct scenario scenarios[] = {API_SCENARIOS(SCENARIO_ROW)};

/* As an engine that calls the library has it. */
static void go_without_the_plugin(void) {
    unsetenv("NCCL_TUNER_PLUGIN");
}

static void share_one_gpu(void) {
    setenv("STANDIN_GPUS", "1", 1);
}

START_TEST(two_ranks_beside_the_plugin) {
    ck_assert_msg(on_standin(2, -1, NULL, scenarios[_i].run), "%s failed", scenarios[_i].name);
}
END_TEST

START_TEST(three_ranks) {
    ck_assert_msg(on_standin(3, -1, go_without_the_plugin, scenarios[_i].run), "%s failed",
                  scenarios[_i].name);
}
END_TEST

START_TEST(zero_copy_at_four_to_eight_ranks) {
    ck_assert(on_standin(_i, -1, _i % 3 != 0 ? share_one_gpu : NULL, scenario_api_zero_copy_sizes));
}
END_TEST

START_TEST(reuse_at_eight_ranks) {
    ck_assert(on_standin(8, -1, NULL, scenario_api_zero_copy_reuse));
}
END_TEST

START_TEST(one_process) {
    ck_assert(on_standin(1, -1, _i ? share_one_gpu : NULL, scenario_api_one_process));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, two_ranks_beside_the_plugin, scenarios);
    add_row_tests(tests, three_ranks, scenarios);
    tcase_add_loop_test(tests, zero_copy_at_four_to_eight_ranks, 4, 9);
    tcase_add_test(tests, reuse_at_eight_ranks);
    tcase_add_loop_test(tests, one_process, 0, 2);
}
