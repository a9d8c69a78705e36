/* The log of arguments behind LAMPREY_CHECK, under any interleaving of the ranks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/core/ledger.h"
#include "tests/support/suite.h"

static struct lamprey_ledger ledger;
static struct lamprey_account account;

/* Seats and ranks go in opposite orders. */
static bool log_count(int rank, int ranks, uint64_t count) {
    return lamprey_ledger_log(&ledger, ranks - 1 - rank, rank, ranks,
                              (struct lamprey_arguments){count, LAMPREY_BF16, LAMPREY_SUM, 0},
                              &account);
}

START_TEST(the_first_difference_is_found_when_the_last_rank_gets_there) {
    enum { CALLS = 200 };
    unsigned seed = (unsigned)_i;
    const int ranks = 2 + _i % 7;
    const int culprit = rand_r(&seed) % ranks;
    const int first = 1 + rand_r(&seed) % CALLS;
    int made[LAMPREY_MAX_RANKS] = {0};
    for (int behind = ranks; behind > 0;) {
        const int rank = rand_r(&seed) % ranks;
        const int call = ++made[rank];
        behind -= call == first;
        ck_assert_int_eq(log_count(rank, ranks, call + (rank == culprit && call >= first)),
                         behind > 0);
    }
    char text[64];
    snprintf(text, sizeof text, "in all-reduce %d:", first);
    ck_assert_ptr_nonnull(strstr(account.text, text));
    snprintf(text, sizeof text, " rank %d: sum of %d bf16", culprit, first + 1);
    ck_assert_ptr_nonnull(strstr(account.text, text));
}
END_TEST

START_TEST(a_difference_that_was_overwritten_still_shows) {
    const int calls = LAMPREY_LEDGER_CALLS + 10;
    for (int call = 1; call <= calls; call++)
        ck_assert(log_count(0, 2, 1));
    for (int call = 1; call <= 10; call++)
        ck_assert(log_count(1, 2, call == 3 && _i ? 2 : 1));
    ck_assert_int_eq(log_count(1, 2, 1), !_i);
    ck_assert_str_eq(account.text, _i ? "the ranks disagree somewhere before all-reduce 11" : "");
}
END_TEST

START_TEST(eight_different_calls_fit_the_account) {
    for (int rank = 0; rank < 8; rank++)
        log_count(rank, 8, UINT64_C(1000000000000) + rank);
    ck_assert_ptr_nonnull(strstr(account.text, "; rank 7: sum of 1000000000007 bf16"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_first_difference_is_found_when_the_last_rank_gets_there, 0, 7);
    tcase_add_loop_test(tests, a_difference_that_was_overwritten_still_shows, 0, 2);
    tcase_add_test(tests, eight_different_calls_fit_the_account);
}
