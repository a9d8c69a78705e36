#include <stdlib.h>

#include "kernels/args.h"
#include "plugin/core/plan.h"
#include "tests/support/suite.h"

enum { AMPERE = 8, HOPPER = 9, BLACKWELL = 10 };

static const struct lamprey_settings automatic = {.max_bytes = LAMPREY_AUTO,
                                                  .algorithm = LAMPREY_AUTO};

/* The largest message of each algorithm, in KiB; 0 where it is unused. */
static const struct limits {
    int ranks;
    int generation;
    enum lamprey_link link;
    size_t kib[LAMPREY_ALGORITHMS];
} limits[] = {
    {2, HOPPER, LAMPREY_LINK_NVLINK, {256, 2048, 0}},
    {3, AMPERE, LAMPREY_LINK_NVLINK, {256, 384, 2048}},
    {4, HOPPER, LAMPREY_LINK_SAME_GPU, {256, 384, 2048}},
    {5, HOPPER, LAMPREY_LINK_NVLINK, {128, 128, 1024}},
    {8, HOPPER, LAMPREY_LINK_NVLINK, {128, 128, 1024}},
    {4, BLACKWELL, LAMPREY_LINK_NVLINK, {256, 1024, 2048}},
    {8, BLACKWELL, LAMPREY_LINK_NVLINK, {256, 512, 1024}},
    {2, HOPPER, LAMPREY_LINK_PCIE, {32, 32, 0}},
    {8, BLACKWELL, LAMPREY_LINK_PCIE, {32, 32, 0}},
};

static void check_routes(const struct lamprey_plan *plan, const struct limits *row,
                         enum lamprey_type type, int first_algorithm) {
    size_t previous = 0;
    for (int algorithm = first_algorithm; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        ck_assert_int_eq(plan->regions[algorithm].bytes == 0, row->kib[algorithm] == 0);
        if (row->kib[algorithm] << 10 <= previous)
            continue;
        ck_assert_int_eq(lamprey_plan_route(plan, type, previous + 1), algorithm);
        previous = row->kib[algorithm] << 10;
        ck_assert_int_eq(lamprey_plan_route(plan, type, previous), algorithm);
    }
    ck_assert_uint_eq(plan->max_bytes, previous);
}

START_TEST(each_algorithm_serves_up_to_its_limit) {
    const struct limits *row = &limits[_i];
    struct lamprey_plan plan;
    lamprey_plan_make(row->ranks, row->generation, row->link, &automatic, &plan);
    check_routes(&plan, row, LAMPREY_F32, LAMPREY_LAMPORT_ONE_SHOT);
    check_routes(&plan, row, LAMPREY_I32, LAMPREY_BARRIER_ONE_SHOT);
    ck_assert_uint_le(plan.scratch_bytes, 16 << 20);
    ck_assert_int_eq(plan.has_fp8, row->generation != AMPERE);
}
END_TEST

START_TEST(a_forced_algorithm_serves_every_size) {
    const struct lamprey_settings settings = {.max_bytes = LAMPREY_AUTO, .algorithm = _i};
    struct lamprey_plan plan;
    lamprey_plan_make(4, HOPPER, LAMPREY_LINK_NVLINK, &settings, &plan);
    ck_assert_uint_eq(plan.max_bytes, 2 << 20);
    ck_assert_int_eq(lamprey_plan_route(&plan, LAMPREY_F16, 2), _i);
    ck_assert_int_eq(lamprey_plan_route(&plan, LAMPREY_F16, plan.max_bytes), _i);
    ck_assert_int_eq(lamprey_plan_route(&plan, LAMPREY_U8, 1),
                     _i == LAMPREY_LAMPORT_ONE_SHOT ? LAMPREY_BARRIER_ONE_SHOT : _i);
}
END_TEST

static void check_message_fits(const struct lamprey_plan *plan, enum lamprey_type type,
                               size_t bytes) {
    const enum lamprey_algorithm algorithm = lamprey_plan_route(plan, type, bytes);
    const struct lamprey_region *region = &plan->regions[algorithm];
    const size_t shares = algorithm == LAMPREY_BARRIER_TWO_SHOT ? (size_t)plan->ranks : 1;
    const size_t blocks = lamprey_plan_blocks(plan, algorithm, bytes);
    const size_t grid_bytes = blocks * lamprey_plan_threads(algorithm) * LAMPREY_PACK_BYTES;
    ck_assert_uint_ge(region->slot_bytes * shares, bytes);
    ck_assert_uint_le(grid_bytes, region->slot_bytes);
    ck_assert_uint_le(blocks * sizeof(struct lamprey_block_control), LAMPREY_CONTROL_BYTES);
    /* A block without a pack would finish without hearing from its peers, and run ahead. */
    ck_assert_uint_lt((grid_bytes - grid_bytes / blocks) * shares, bytes);
}

START_TEST(any_plan_holds_any_message_within_its_limit) {
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        const int choice = rand_r(&seed) % (LAMPREY_ALGORITHMS + 1);
        const struct lamprey_settings settings = {
            .max_bytes = LAMPREY_LARGEST_MAX_BYTES / (1 + rand_r(&seed) % (1 << round % 24)),
            .algorithm = choice < LAMPREY_ALGORITHMS ? (uint64_t)choice : LAMPREY_AUTO};
        struct lamprey_plan plan;
        lamprey_plan_make(2 + round % 7, HOPPER + round % 2, LAMPREY_LINK_NVLINK, &settings, &plan);
        ck_assert_uint_eq(plan.max_bytes, settings.max_bytes);
        ck_assert_uint_le(plan.scratch_bytes, UINT32_MAX);
        const enum lamprey_type type = rand_r(&seed) % LAMPREY_TYPES;
        check_message_fits(&plan, type, plan.max_bytes);
        check_message_fits(&plan, type, 1 + (size_t)rand_r(&seed) % plan.max_bytes);
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, each_algorithm_serves_up_to_its_limit, limits);
    tcase_add_loop_test(tests, a_forced_algorithm_serves_every_size, 0, LAMPREY_ALGORITHMS);
    tcase_add_test(tests, any_plan_holds_any_message_within_its_limit);
}
