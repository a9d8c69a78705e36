#include <stdlib.h>

#include "kernels/args.h"
#include "plugin/core/plan.h"
#include "tests/support/suite.h"

enum { AMPERE = 8, HOPPER = 9, BLACKWELL = 10 };

static const struct lamprey_settings automatic = {.max_bytes = LAMPREY_AUTO,
                                                  .algorithm = LAMPREY_AUTO};

static struct lamprey_plan plan_for(int ranks, struct lamprey_hardware hardware,
                                    enum lamprey_link link,
                                    const struct lamprey_settings *settings) {
    struct lamprey_limits limits = lamprey_limits_built_in(ranks, hardware.generation, link);
    struct lamprey_plan plan;
    lamprey_limits_apply(&limits, settings);
    lamprey_plan_make(ranks, hardware, &limits, &plan);
    return plan;
}

/* The largest message that each algorithm gets, in KiB; 0 where it gets none. */
static const struct routes {
    int ranks;
    int generation;
    enum lamprey_link link;
    size_t floats[LAMPREY_ALGORITHMS];
    size_t integers[LAMPREY_ALGORITHMS];
} routes[] = {
    {2, HOPPER, LAMPREY_LINK_NVLINK, {256, 0, 2048, 0}, {32, 0, 2048, 0}},
    {3, AMPERE, LAMPREY_LINK_NVLINK, {384, 1024, 0, 2048}, {32, 0, 384, 2048}},
    {4, HOPPER, LAMPREY_LINK_SAME_GPU, {384, 1024, 0, 2048}, {32, 0, 384, 2048}},
    {5, HOPPER, LAMPREY_LINK_NVLINK, {128, 512, 0, 1024}, {32, 0, 128, 1024}},
    {8, HOPPER, LAMPREY_LINK_NVLINK, {128, 512, 0, 1024}, {32, 0, 128, 1024}},
    {4, BLACKWELL, LAMPREY_LINK_NVLINK, {1024, 0, 0, 2048}, {32, 0, 1024, 2048}},
    {8, BLACKWELL, LAMPREY_LINK_NVLINK, {512, 0, 0, 1024}, {32, 0, 512, 1024}},
    {2, HOPPER, LAMPREY_LINK_PCIE, {32, 0, 0, 0}, {16, 0, 32, 0}},
    {8, BLACKWELL, LAMPREY_LINK_PCIE, {32, 0, 0, 0}, {16, 0, 32, 0}},
};

static void check_routes(const struct lamprey_limits *limits, enum lamprey_type type,
                         const size_t *kib) {
    size_t previous = 0;
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        if (kib[algorithm] == 0)
            continue;
        ck_assert_int_eq(lamprey_limits_route(limits, type, previous + 1), algorithm);
        previous = kib[algorithm] << 10;
        ck_assert_int_eq(lamprey_limits_route(limits, type, previous), algorithm);
    }
    ck_assert_uint_eq(lamprey_limits_largest(limits), previous);
    ck_assert_int_eq(lamprey_limits_route(limits, type, previous + 1), LAMPREY_ALGORITHMS);
}

START_TEST(each_algorithm_serves_up_to_its_limit) {
    const struct routes *row = &routes[_i];
    const struct lamprey_plan plan = plan_for(
        row->ranks, (struct lamprey_hardware){row->generation, UINT_MAX}, row->link, &automatic);
    check_routes(&plan.limits, LAMPREY_F32, row->floats);
    check_routes(&plan.limits, LAMPREY_I32, row->integers);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        ck_assert_int_eq(plan.regions[algorithm].bytes == 0,
                         row->floats[algorithm] + row->integers[algorithm] == 0);
    ck_assert_uint_le(plan.scratch_bytes, 30 << 20);
    ck_assert_int_eq(plan.has_fp8, row->generation != AMPERE);
}
END_TEST

START_TEST(a_forced_algorithm_serves_every_size) {
    static const size_t integers[][LAMPREY_ALGORITHMS] = {
        {32, 0, 384, 2048}, {0, 0, 384, 2048}, {0, 0, 2048, 0}, {0, 0, 0, 2048}};
    const struct lamprey_settings settings = {.max_bytes = LAMPREY_AUTO, .algorithm = _i};
    const struct lamprey_plan plan =
        plan_for(4, (struct lamprey_hardware){HOPPER, UINT_MAX}, LAMPREY_LINK_NVLINK, &settings);
    size_t floats[LAMPREY_ALGORITHMS] = {0};
    floats[_i] = 2048;
    check_routes(&plan.limits, LAMPREY_F16, floats);
    check_routes(&plan.limits, LAMPREY_U8, integers[_i]);
}
END_TEST

static const struct changeover {
    int ranks;
    int generation;
    uint64_t algorithm;
    size_t kib; /* the last whole KiB that takes one shot */
} changeovers[] = {{3, HOPPER, LAMPREY_AUTO, 2304},
                   {4, HOPPER, LAMPREY_AUTO, 1024},
                   {8, HOPPER, LAMPREY_AUTO, 292},
                   {8, BLACKWELL, LAMPREY_AUTO, 512},
                   {8, HOPPER, LAMPREY_BARRIER_ONE_SHOT, 1024},
                   {4, HOPPER, LAMPREY_BARRIER_TWO_SHOT, 0}};

START_TEST(zero_copy_takes_a_second_shot_where_that_saves_enough) {
    const struct changeover *row = &changeovers[_i];
    const struct lamprey_settings settings = {.max_bytes = LAMPREY_AUTO,
                                              .algorithm = row->algorithm};
    const struct lamprey_plan plan =
        plan_for(row->ranks, (struct lamprey_hardware){row->generation, UINT_MAX},
                 LAMPREY_LINK_NVLINK, &settings);
    ck_assert_int_eq(lamprey_plan_zero_copy(&plan, row->kib << 10), LAMPREY_ZERO_COPY_ONE_SHOT);
    ck_assert_int_eq(lamprey_plan_zero_copy(&plan, (row->kib + 1) << 10),
                     LAMPREY_ZERO_COPY_TWO_SHOT);
}
END_TEST

static void check_message_fits(const struct lamprey_plan *plan, enum lamprey_type type,
                               size_t bytes) {
    const enum lamprey_algorithm algorithm = lamprey_limits_route(&plan->limits, type, bytes);
    ck_assert_int_lt(algorithm, LAMPREY_ALGORITHMS);
    const struct lamprey_region *region = &plan->regions[algorithm];
    const size_t sent = bytes * lamprey_algorithm_spread(algorithm, type);
    const size_t shares = lamprey_algorithms[algorithm].is_two_shot ? (size_t)plan->ranks : 1;
    ck_assert_uint_ge(region->slot_bytes * shares, sent);

    const struct lamprey_grid grid = lamprey_plan_grid(plan, algorithm, type, bytes);
    const size_t threads = (size_t)grid.blocks * grid.threads;
    ck_assert_uint_le(grid.blocks, plan->room);
    ck_assert_uint_le(grid.threads, LAMPREY_MOST_THREADS);
    if (lamprey_algorithms[algorithm].is_lamport) {
        ck_assert_uint_le(threads * sizeof(uint32_t), LAMPREY_CONTROL_BYTES);
    } else {
        ck_assert_uint_eq(grid.threads, LAMPREY_BARRIER_THREADS);
        ck_assert_uint_le(grid.blocks * sizeof(struct lamprey_block_control),
                          LAMPREY_CONTROL_BYTES);
    }

    /* A pack belongs to one thread at every size: only the full grid takes a second turn. */
    const struct lamprey_grid full = lamprey_plan_grid(plan, algorithm, type, (size_t)1 << 30);
    const size_t full_threads = (size_t)full.blocks * full.threads;
    if (threads != full_threads)
        ck_assert_uint_ge(lamprey_smaller(threads, full_threads) * LAMPREY_PACK_BYTES * shares,
                          sent);
}

START_TEST(waiting_ranks_leave_half_of_a_shared_gpu_empty) {
    const int sharers = _i;
    const unsigned room = lamprey_plan_room(132, sharers);
    ck_assert_uint_le((size_t)room * (sharers - 1), 66);
    ck_assert_uint_gt((size_t)(room + 1) * (sharers - 1), 66);
}
END_TEST

START_TEST(any_plan_holds_any_message_within_its_limit) {
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        const int choice = rand_r(&seed) % (LAMPREY_ALGORITHMS + 1);
        const struct lamprey_settings settings = {
            .max_bytes = LAMPREY_LARGEST_MAX_BYTES / (1 + rand_r(&seed) % (1 << round % 24)),
            .algorithm = choice < LAMPREY_ALGORITHMS ? (uint64_t)choice : LAMPREY_AUTO};
        const struct lamprey_hardware hardware = {
            HOPPER + round % 2, lamprey_plan_room(1 + rand_r(&seed) % 200, 1 + rand_r(&seed) % 8)};
        const struct lamprey_plan plan =
            plan_for(2 + round % 7, hardware, LAMPREY_LINK_NVLINK, &settings);
        ck_assert_uint_eq(lamprey_limits_largest(&plan.limits), settings.max_bytes);
        ck_assert_uint_le(plan.scratch_bytes, UINT32_MAX);
        const enum lamprey_type type = rand_r(&seed) % LAMPREY_TYPES;
        check_message_fits(&plan, type, settings.max_bytes);
        check_message_fits(&plan, type, 1 + (size_t)rand_r(&seed) % settings.max_bytes);
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, each_algorithm_serves_up_to_its_limit, routes);
    tcase_add_loop_test(tests, a_forced_algorithm_serves_every_size, 0, LAMPREY_ALGORITHMS);
    add_row_tests(tests, zero_copy_takes_a_second_shot_where_that_saves_enough, changeovers);
    tcase_add_loop_test(tests, waiting_ranks_leave_half_of_a_shared_gpu_empty, 2, 9);
    tcase_add_test(tests, any_plan_holds_any_message_within_its_limit);
}
