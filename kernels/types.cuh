// The element types. Each names the Bits of an element and the Value that it is reduced in, and
// converts between a Word of the message and kLanes Values.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <math.h>

#include "kernels/words.cuh"

namespace lamprey {

// Types that the GPU reduces as they are.
template <typename Element, typename ElementBits>
struct Native {
    using Bits = ElementBits;
    using Word = WholeWord<Bits>;
    using Value = Element;
    static constexpr int kLanes = sizeof(Word) / sizeof(Bits); // NOLINT(bugprone-sizeof-expression)

    static LAMPREY_DEVICE void widen(Word word, Value (&lanes)[kLanes]) {
        LAMPREY_UNROLL
        for (int lane = 0; lane < kLanes; lane++)
            lanes[lane] = bit_cast<Value>(Bits(word >> lane * 8 * sizeof(Bits)));
    }

    static LAMPREY_DEVICE Word narrow(const Value (&lanes)[kLanes]) {
        Word word = 0;
        LAMPREY_UNROLL
        for (int lane = 0; lane < kLanes; lane++)
            word |= Word{bit_cast<Bits>(lanes[lane])} << lane * 8 * sizeof(Bits);
        return word;
    }
};

// Floats narrower than fp32, which convert two at a time and are reduced in fp32.
template <typename Pair, typename ElementBits, typename PairBits>
struct NarrowFloat {
    using Bits = ElementBits;
    using Word = PairBits;
    using Value = float;
    static constexpr int kLanes = 2;

    static LAMPREY_DEVICE void widen(Word word, float (&lanes)[kLanes]) {
        const float2 pair = Pair::widen(word);
        lanes[0] = pair.x;
        lanes[1] = pair.y;
    }

    static LAMPREY_DEVICE Word narrow(const float (&lanes)[kLanes]) {
        return Word(Pair::narrow(lanes[0], lanes[1]));
    }
};

struct F16Pair {
    static LAMPREY_DEVICE float2 widen(uint32_t bits) {
        return __half22float2(__half2(bit_cast<__half2_raw>(bits)));
    }

    static LAMPREY_DEVICE uint32_t narrow(float low, float high) {
        return bit_cast<uint32_t>(__half2_raw(__floats2half2_rn(low, high)));
    }
};

struct BF16Pair {
    static LAMPREY_DEVICE float2 widen(uint32_t bits) {
        return {bit_cast<float>(bits << 16), bit_cast<float>(bits & 0xffff0000U)};
    }

    static LAMPREY_DEVICE uint32_t narrow(float low, float high) {
        return bit_cast<uint32_t>(__nv_bfloat162_raw(__floats2bfloat162_rn(low, high)));
    }
};

// A finite result that is too large becomes the largest number, as in NCCL.
template <__nv_fp8_interpretation_t kFormat>
struct F8Pair {
    static LAMPREY_DEVICE float2 widen(uint16_t bits) {
        return __half22float2(__half2(__nv_cvt_fp8x2_to_halfraw2(bits, kFormat)));
    }

    static LAMPREY_DEVICE uint32_t narrow(float low, float high) {
        const uint32_t bits = __nv_cvt_float2_to_fp8x2({low, high}, __NV_SATFINITE, kFormat);
        // The conversion saturates infinities too. E5M2's follows its largest number.
        return kFormat == __NV_E5M2 ? bits + is_infinite(low) + (is_infinite(high) << 8) : bits;
    }

    static LAMPREY_DEVICE uint32_t is_infinite(float value) {
        return fabsf(value) == INFINITY;
    }
};

using I8 = Native<int8_t, uint8_t>;
using U8 = Native<uint8_t, uint8_t>;
using I32 = Native<int32_t, uint32_t>;
using U32 = Native<uint32_t, uint32_t>;
using I64 = Native<int64_t, uint64_t>;
using U64 = Native<uint64_t, uint64_t>;
using E4M3 = NarrowFloat<F8Pair<__NV_E4M3>, uint8_t, uint16_t>;
using E5M2 = NarrowFloat<F8Pair<__NV_E5M2>, uint8_t, uint16_t>;
using F16 = NarrowFloat<F16Pair, uint16_t, uint32_t>;
using BF16 = NarrowFloat<BF16Pair, uint16_t, uint32_t>;
using F32 = Native<float, uint32_t>;
using F64 = Native<double, uint64_t>;

} // namespace lamprey
