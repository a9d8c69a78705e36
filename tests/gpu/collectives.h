#ifndef LAMPREY_TESTS_COLLECTIVES_H
#define LAMPREY_TESTS_COLLECTIVES_H

#include "tests/scenarios/scenarios.h"

/* For real NCCL only, since the stand-in has none of these calls. */
DECLARE_SCENARIO(other_collectives, 0)

#endif
