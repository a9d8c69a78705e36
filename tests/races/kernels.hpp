// The few instances of the product's kernels that are built. The rest differ only in arithmetic.
#pragma once

#include "tests/races/from_c.hpp"

namespace races {

using Kernel = void (*)(const lamprey_kernel_args &);

constexpr lamprey_type kTypes[] = {LAMPREY_F32, LAMPREY_F64, LAMPREY_I32};

// A generic kernel, unless one is built for `fixed_ranks`.
Kernel find_kernel(lamprey_algorithm algorithm, lamprey_type type, uint32_t fixed_ranks);

} // namespace races
