// A thread that has given up fills its part of the output with ones, so that nothing passes for a
// result. That is a NaN in every float type.
#pragma once

#include "kernels/message.cuh"
#include "kernels/stripes.cuh"
#include "kernels/types.cuh"

namespace lamprey {

LAMPREY_DEVICE Pack all_ones() {
    return {{~0U, ~0U, ~0U, ~0U}};
}

// A thread's pack holds kBytes of the message.
template <uint32_t kBytes>
LAMPREY_COLD void spoil_one_shot(const lamprey_kernel_args &args) {
    constexpr uint32_t kSpread = LAMPREY_PACK_BYTES / kBytes;
    LAMPREY_NO_UNROLL
    for (uint32_t offset = first_offset() / kSpread; offset < args.bytes;
         offset += grid_bytes() / kSpread)
        Message<U8, kBytes>::store(args, offset, all_ones());
}

template <uint32_t kThreads>
LAMPREY_COLD void spoil_two_shot(const lamprey_kernel_args &args) {
    const Region<kThreads, 0> region(args);
    const Stripes<Region<kThreads, 0>> stripes(args, region);
    stripes.for_each([&](uint32_t slot) {
        LAMPREY_NO_UNROLL
        for (uint32_t rank = 0; rank < args.ranks && stripes.owners(slot)(rank); rank++)
            Message<U8>::store(args, stripes.message_offset(slot, rank), all_ones());
        return true;
    });
}

} // namespace lamprey
