// Barrier one-shot: push the message to every peer, meet at a barrier, reduce from local slots.
// It needs no spare value and clears nothing.
//
// Banks alternate. A block pushes for call n + 2 after the barrier of n + 1, which the peer's
// block reached after reading n.
#pragma once

#include "kernels/barrier.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks, typename Access>
LAMPREY_DEVICE void barrier_exchange(const lamprey_kernel_args &args) {
    const BarrierRegion<kRanks> region(args);
    const uint32_t stride = grid_bytes();
    const uint32_t first = first_offset();

    region.begin();
    const BlockState state = region.load_state();
    const uint32_t bank = state.epoch % LAMPREY_BANKS;
    LAMPREY_NO_UNROLL
    for (uint32_t offset = first; offset < args.bytes; offset += stride) {
        // The first load is in flight together with that of the state.
        const Pack pack = Access::load(args, offset);
        if (state.stopped == 0)
            region.push_to_all(bank, offset, pack);
    }
    if (state.stopped != 0)
        return spoil_one_shot<LAMPREY_PACK_BYTES>(args);
    region.count_call();

    const bool met = region.barrier(state.epoch + 1);
    region.store_state(state.epoch + 1, !met);
    if (!met)
        return spoil_one_shot<LAMPREY_PACK_BYTES>(args);
    region.admit_next();

    LAMPREY_NO_UNROLL
    for (uint32_t offset = first; offset < args.bytes; offset += stride) {
        Pack packs[LAMPREY_MAX_RANKS];
        region.collect(bank, offset, Access::load(args, offset), packs);
        Access::store(args, offset,
                      reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
    }
}

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void barrier_one_shot(const lamprey_kernel_args &args) {
    with_message<Type, kRanks>(
        args, [&](auto message) { barrier_exchange<Type, kRanks, decltype(message)>(args); });
}

} // namespace lamprey
