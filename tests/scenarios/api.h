/* Scenarios of the C API, in the form of scenarios.h. */
#ifndef LAMPREY_TESTS_API_H
#define LAMPREY_TESTS_API_H

#include "tests/scenarios/scenarios.h"

/* clang-format off */
#define API_SCENARIOS(X)                                                                           \
    X(api_every_type, 0) X(api_order, 0) X(api_fallback, 0) X(api_zero_copy_sizes, 0)              \
    X(api_zero_copy_reuse, 0) X(api_abort, 0) X(api_late_rank, 0) X(api_rank_leaves, 0)            \
    X(api_mismatch, 0)
/* clang-format on */

API_SCENARIOS(DECLARE_SCENARIO)

/* For a world of one process. */
DECLARE_SCENARIO(api_one_process, 0)

#endif
