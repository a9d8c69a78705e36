/* Scenarios that the stand-in cannot run, in the form of tests/scenarios/scenarios.h. */
#ifndef LAMPREY_TESTS_GPU_SCENARIOS_H
#define LAMPREY_TESTS_GPU_SCENARIOS_H

#include "tests/scenarios/scenarios.h"

#define GPU_CONTRACT_SCENARIOS(X) X(other_collectives, 0) X(early_launch, 0)
#define GPU_PLUGIN_SCENARIOS(X) X(room_while_waiting, 0)
#define GPU_WORLD_SCENARIOS(X)                                                                     \
    X(few_multiprocessors, 0) /* two ranks */                                                      \
    X(racing_peers, 0)        /* alone on the GPU, whose free memory it reads */                   \
    X(soak, 0)                /* the same */                                                       \
    X(short_buffer, 0)        /* a program's mistake, for compute-sanitizer to find */

GPU_CONTRACT_SCENARIOS(DECLARE_SCENARIO)
GPU_PLUGIN_SCENARIOS(DECLARE_SCENARIO)
GPU_WORLD_SCENARIOS(DECLARE_SCENARIO)

#endif
