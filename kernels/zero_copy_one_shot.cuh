// Zero-copy one-shot: meet at a barrier, then pull every rank's input and reduce it.
//
// No barrier closes it, so peers may still be reading when this kernel ends. The end of the rank's
// next call shows that they have finished, and only then may the program write that input again.
#pragma once

#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"
#include "kernels/zero_copy.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void zero_copy_one_shot(const lamprey_kernel_args &args) {
    // A pull is a round trip, so a thread keeps as many in flight as with the most ranks.
    constexpr uint32_t kTurns = kRanks != 0 ? LAMPREY_MAX_RANKS / kRanks : 1;
    const PullRegion<kRanks> region(args);
    const uint32_t stride = grid_bytes();

    region.begin();
    const BlockState state = region.load_state();
    if (state.stopped != 0)
        return spoil_one_shot<LAMPREY_PACK_BYTES>(args);
    region.count_call();

    const bool met = region.meet_at_start(state.epoch + 1);
    region.store_state(state.epoch + 1, !met);
    if (!met) {
        region.abandon();
        return spoil_one_shot<LAMPREY_PACK_BYTES>(args);
    }
    region.admit_next();

    LAMPREY_NO_UNROLL
    for (uint32_t first = first_offset(); first < args.bytes; first += kTurns * stride) {
        Pack packs[kTurns][LAMPREY_MAX_RANKS] = {};
        LAMPREY_UNROLL
        for (uint32_t turn = 0; turn < kTurns; turn++) {
            const uint32_t offset = first + turn * stride;
            region.pull(
                region.input() + offset, [&](uint32_t /*rank*/) { return offset < args.bytes; },
                packs[turn]);
        }
        LAMPREY_UNROLL
        for (uint32_t turn = 0; turn < kTurns; turn++)
            if (first + turn * stride < args.bytes)
                Message<Type>::store(
                    args, first + turn * stride,
                    reduce_in_rank_order<Type, kRanks>(packs[turn], region.ranks(), args.op));
    }
    if (region.is_abandoned())
        spoil_one_shot<LAMPREY_PACK_BYTES>(args);
}

} // namespace lamprey
