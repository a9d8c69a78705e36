// The staged algorithms' kernels. Include ptx.cuh, or the tests' CPU version of it, first.
#pragma once

#include "kernels/barrier_one_shot.cuh"
#include "kernels/barrier_two_shot.cuh"
#include "kernels/entries.cuh"
#include "kernels/lamport_one_shot.cuh"
#include "kernels/lamport_two_shot.cuh"

LAMPREY_ALL_ENTRIES(lamport_one_shot)
LAMPREY_FLOAT_ENTRIES(lamport_two_shot)
LAMPREY_ALL_ENTRIES(barrier_one_shot)
LAMPREY_ALL_ENTRIES(barrier_two_shot)
