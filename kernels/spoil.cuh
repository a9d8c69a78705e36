// A thread that has given up fills its part of the output with ones, so that nothing passes for a
// result. That is a NaN in every float type.
#pragma once

#include "kernels/message.cuh"
#include "kernels/region.cuh"
#include "kernels/types.cuh"

namespace lamprey {

// A thread's pack holds kBytes of the message, which is cut into stripes of `tiles`.
template <uint32_t kThreads, uint32_t kBytes>
LAMPREY_COLD void spoil(uint64_t output, uint32_t bytes, uint8_t tiles) {
    constexpr uint32_t kSpread = kSpreadOf<kBytes>;
    lamprey_kernel_args args{};
    args.output = output;
    args.bytes = bytes;
    args.ranks = tiles;
    const Region<kThreads, 0> region(args);
    LAMPREY_NO_UNROLL
    for (uint32_t slot = first_offset(); region.interleaved(slot, 0) / kSpread < bytes;
         slot += grid_bytes()) {
        LAMPREY_NO_UNROLL
        for (uint32_t tile = 0; tile < tiles; tile++) {
            const uint32_t offset = region.interleaved(slot, tile) / kSpread;
            if (offset < bytes)
                Message<U8, kBytes>::store(args, offset, Pack{{~0U, ~0U, ~0U, ~0U}});
        }
    }
}

template <uint32_t kBytes>
LAMPREY_DEVICE void spoil_one_shot(const lamprey_kernel_args &args) {
    spoil<1, kBytes>(args.output, args.bytes, 1);
}

template <uint32_t kThreads>
LAMPREY_DEVICE void spoil_two_shot(const lamprey_kernel_args &args) {
    spoil<kThreads, LAMPREY_PACK_BYTES>(args.output, args.bytes, args.ranks);
}

} // namespace lamprey
