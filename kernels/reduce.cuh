// Element types, operations, and the one reduction that every algorithm shares.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <string.h>

#include "kernels/pack.cuh"

namespace lamprey {

template <typename To, typename From>
LAMPREY_DEVICE To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// A type names its element's Bits and its Accumulator, and converts between a pack and kLanes
// accumulators.
struct F32 {
    using Bits = uint32_t;
    using Accumulator = float;
    static constexpr int kLanes = kPackWords;

    static LAMPREY_DEVICE void widen(const Pack &pack, float (&lanes)[kLanes]) {
        LAMPREY_UNROLL
        for (int i = 0; i < kPackWords; i++)
            lanes[i] = bit_cast<float>(pack.word[i]);
    }

    static LAMPREY_DEVICE Pack narrow(const float (&lanes)[kLanes]) {
        Pack pack;
        LAMPREY_UNROLL
        for (int i = 0; i < kPackWords; i++)
            pack.word[i] = bit_cast<uint32_t>(lanes[i]);
        return pack;
    }
};

// Sixteen-bit floats, which convert two at a time and accumulate in fp32.
template <typename Pair>
struct NarrowFloat {
    using Bits = uint16_t;
    using Accumulator = float;
    static constexpr int kLanes = 2 * kPackWords;

    static LAMPREY_DEVICE void widen(const Pack &pack, float (&lanes)[kLanes]) {
        LAMPREY_UNROLL
        for (int i = 0; i < kLanes; i += 2) {
            const float2 pair = Pair::widen(pack.word[i / 2]);
            lanes[i] = pair.x;
            lanes[i + 1] = pair.y;
        }
    }

    static LAMPREY_DEVICE Pack narrow(const float (&lanes)[kLanes]) {
        Pack pack;
        LAMPREY_UNROLL
        for (int i = 0; i < kLanes; i += 2)
            pack.word[i / 2] = Pair::narrow(lanes[i], lanes[i + 1]);
        return pack;
    }
};

struct F16Pair {
    static LAMPREY_DEVICE float2 widen(uint32_t word) {
        return __half22float2(__half2(bit_cast<__half2_raw>(word)));
    }

    static LAMPREY_DEVICE uint32_t narrow(float low, float high) {
        return bit_cast<uint32_t>(__half2_raw(__floats2half2_rn(low, high)));
    }
};

struct BF16Pair {
    static LAMPREY_DEVICE float2 widen(uint32_t word) {
        return {bit_cast<float>(word << 16), bit_cast<float>(word & 0xffff0000U)};
    }

    static LAMPREY_DEVICE uint32_t narrow(float low, float high) {
        return bit_cast<uint32_t>(__nv_bfloat162_raw(__floats2bfloat162_rn(low, high)));
    }
};

using F16 = NarrowFloat<F16Pair>;
using BF16 = NarrowFloat<BF16Pair>;

struct Sum {
    template <typename Value>
    static LAMPREY_DEVICE Value combine(Value left, Value right) {
        return left + right;
    }
};

// Folds in rank order and rounds once, so every rank, algorithm and size gives the same bits.
// It starts from rank 0's value rather than from zero, which would lose the sign of -0.
template <typename Type, typename Op>
LAMPREY_DEVICE Pack reduce_in_rank_order(const Pack (&packs)[LAMPREY_MAX_RANKS], uint32_t ranks) {
    typename Type::Accumulator total[Type::kLanes];
    Type::widen(packs[0], total);
    LAMPREY_UNROLL
    for (uint32_t rank = 1; rank < LAMPREY_MAX_RANKS; rank++) {
        if (rank >= ranks)
            break;
        typename Type::Accumulator next[Type::kLanes];
        Type::widen(packs[rank], next);
        LAMPREY_UNROLL
        for (int lane = 0; lane < Type::kLanes; lane++)
            total[lane] = Op::combine(total[lane], next[lane]);
    }
    return Type::narrow(total);
}

} // namespace lamprey
