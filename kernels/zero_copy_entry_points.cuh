// The zero-copy kernels. Include ptx.cuh, or the tests' CPU version of it, first.
#pragma once

#include "kernels/entries.cuh"
#include "kernels/zero_copy_one_shot.cuh"
#include "kernels/zero_copy_two_shot.cuh"

LAMPREY_ALL_ENTRIES(zero_copy_one_shot)
LAMPREY_ALL_ENTRIES(zero_copy_two_shot)
