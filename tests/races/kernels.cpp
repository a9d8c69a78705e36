#include "tests/races/kernels.hpp"

#include "tests/races/primitives.hpp"

// After the primitives, which they use.
#include "kernels/barrier_one_shot.cuh"
#include "kernels/barrier_two_shot.cuh"
#include "kernels/lamport_one_shot.cuh"
#include "kernels/lamport_two_shot.cuh"
#include "kernels/zero_copy_one_shot.cuh"
#include "kernels/zero_copy_two_shot.cuh"

namespace races {
namespace {

template <typename Type, uint32_t kRanks>
Kernel instance_of(lamprey_algorithm algorithm) {
    if constexpr (!std::is_integral_v<typename Type::Value>) {
        if (algorithm == LAMPREY_LAMPORT_TWO_SHOT)
            return lamprey::lamport_two_shot<Type, kRanks>;
    }
    if (algorithm == LAMPREY_LAMPORT_ONE_SHOT)
        return lamprey::lamport_one_shot<Type, kRanks>;
    if (algorithm == LAMPREY_BARRIER_ONE_SHOT)
        return lamprey::barrier_one_shot<Type, kRanks>;
    if (algorithm == LAMPREY_ZERO_COPY_ONE_SHOT)
        return lamprey::zero_copy_one_shot<Type, kRanks>;
    if (algorithm == LAMPREY_ZERO_COPY_TWO_SHOT)
        return lamprey::zero_copy_two_shot<Type, kRanks>;
    return lamprey::barrier_two_shot<Type, kRanks>;
}

} // namespace

Kernel find_kernel(lamprey_algorithm algorithm, lamprey_type type, uint32_t fixed_ranks) {
    if (type == LAMPREY_I32)
        return instance_of<lamprey::I32, 0>(algorithm);
    if (type == LAMPREY_F64)
        return instance_of<lamprey::F64, 0>(algorithm);
    return fixed_ranks == 4 ? instance_of<lamprey::F32, 4>(algorithm)
                            : instance_of<lamprey::F32, 0>(algorithm);
}

} // namespace races
