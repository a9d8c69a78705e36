// The C headers, for C++.
#pragma once

extern "C" {
#include "plugin/core/plan.h"
#include "tests/races/schedule.h"
#include "tests/races/transit.h"
}
