// The operations. Each reduces one element's values, given by rank, in rank order.
#pragma once

#include "kernels/types.cuh"

namespace lamprey {

// Integers wrap, which C++ promises only for unsigned ones.
template <typename Value>
LAMPREY_DEVICE auto wrapping(Value value) {
    if constexpr (std::is_integral_v<Value>)
        return std::make_unsigned_t<Value>(value);
    else
        return value;
}

// Puts -0 below +0, so that a minimum or maximum does not depend on which rank has which.
template <typename Value>
LAMPREY_DEVICE bool is_below(Value left, Value right) {
    if constexpr (std::is_integral_v<Value>)
        return left < right;
    else
        return left < right || (left == right && signbit(left));
}

template <typename Value>
LAMPREY_DEVICE bool is_nan(Value value) {
    if constexpr (std::is_integral_v<Value>)
        return false;
    else
        return isnan(value);
}

// It starts from rank 0's value rather than from an identity, which would lose the sign of -0.
template <typename Op>
struct Fold {
    template <typename Value>
    static LAMPREY_DEVICE Value reduce(const Value (&values)[LAMPREY_MAX_RANKS], uint32_t ranks) {
        Value total = values[0];
        LAMPREY_UNROLL
        for (uint32_t rank = 1; rank < LAMPREY_MAX_RANKS; rank++)
            total = rank < ranks ? Op::combine(total, values[rank]) : total;
        return total;
    }
};

struct Sum : Fold<Sum> {
    template <typename Value>
    static LAMPREY_DEVICE Value combine(Value left, Value right) {
        return Value(wrapping(left) + wrapping(right));
    }
};

struct Product : Fold<Product> {
    template <typename Value>
    static LAMPREY_DEVICE Value combine(Value left, Value right) {
        return Value(wrapping(left) * wrapping(right));
    }
};

// As in NCCL, a NaN is the result of these two only if every value is one.

struct Minimum : Fold<Minimum> {
    template <typename Value>
    static LAMPREY_DEVICE Value combine(Value left, Value right) {
        return is_nan(left) || is_below(right, left) ? right : left;
    }
};

struct Maximum : Fold<Maximum> {
    template <typename Value>
    static LAMPREY_DEVICE Value combine(Value left, Value right) {
        return is_nan(left) || is_below(left, right) ? right : left;
    }
};

// The sum over the rank count. NCCL scales floats first, which loses subnormals but cannot
// overflow; we do so only where the sum has overflowed, and by a power of two.
struct Average {
    template <typename Value>
    static LAMPREY_DEVICE Value reduce(const Value (&values)[LAMPREY_MAX_RANKS], uint32_t ranks) {
        Value sum = Sum::reduce(values, ranks);
        Value divisor = Value(ranks);
        if constexpr (std::is_floating_point_v<Value>) {
            if (!isfinite(sum)) {
                constexpr Value kScale = Value(1) / int{LAMPREY_MAX_RANKS};
                Value scaled[LAMPREY_MAX_RANKS];
                LAMPREY_UNROLL
                for (int rank = 0; rank < LAMPREY_MAX_RANKS; rank++)
                    scaled[rank] = values[rank] * kScale;
                sum = Sum::reduce(scaled, ranks);
                divisor *= kScale;
            }
        }
        return Value(sum / divisor);
    }
};

template <typename Value>
LAMPREY_DEVICE Value reduce_other_than_sum(uint32_t op, const Value (&values)[LAMPREY_MAX_RANKS],
                                           uint32_t ranks) {
    switch (op) {
    case LAMPREY_PRODUCT:
        return Product::reduce(values, ranks);
    case LAMPREY_MINIMUM:
        return Minimum::reduce(values, ranks);
    case LAMPREY_MAXIMUM:
        return Maximum::reduce(values, ranks);
    default:
        return Average::reduce(values, ranks);
    }
}

} // namespace lamprey
