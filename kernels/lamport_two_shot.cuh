// Lamport two-shot, for floats: a reduce-scatter, then an all-gather, each pushed and polled for.
//
// Each phase has two banks. A block with no tile of its own still hears from every peer in each
// call, at second hand: rank 0 has a tile in every stripe, and sends its result to all.
#pragma once

#include "kernels/lamport.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/stripes.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks, bool kPlain>
LAMPREY_DEVICE void lamport_two_phases(const lamprey_kernel_args &args) {
    using Wire = FloatWire<typename Type::Bits>;
    using Access = Message<Type, LAMPREY_PACK_BYTES, kPlain>;
    using Slots = LamportRegion<kRanks, typename Wire::Word>;
    const Slots region(args);
    const Stripes<LAMPREY_LAMPORT_THREADS, LAMPREY_LAMPORT_BLOCKS, Slots> stripes(args, region);
    const auto load = [&](uint32_t offset) { return Wire::encode(Access::load(args, offset)); };

    const BlockState state = region.begin();
    const uint32_t scatter_bank = state.epoch % LAMPREY_BANKS;
    const uint32_t gather_bank = LAMPREY_BANKS + scatter_bank;
    stripes.scatter(state, scatter_bank, load);
    if (state.stopped != 0)
        return;

    const auto reduce = [&](uint32_t slot, uint32_t offset) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.await_all(scatter_bank, slot, load(offset), packs))
            return false;
        // A result can be the sentinel too.
        const Pack result =
            Wire::encode(reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
        region.push_to_all(gather_bank, slot, result);
        Access::store(args, offset, result);
        region.empty_all(scatter_bank, slot);
        return true;
    };
    const auto gather = [&](uint32_t slot) {
        // A peer that has no pack here counts as arrived.
        Pack packs[LAMPREY_MAX_RANKS - 1] = {};
        if (!region.poll(packs, [&] { stripes.gather(gather_bank, slot, packs); }))
            return false;
        stripes.for_each_peer_tile(slot, [&](uint32_t peer, uint32_t offset) {
            Access::store(args, offset, packs[peer]);
            region.empty(gather_bank, region.rank_of_peer(peer), slot);
        });
        return true;
    };
    const bool finished = stripes.for_each_own(reduce) && stripes.for_each(gather);
    region.store_state(state.epoch + 1, block_any(!finished));
}

// As in one-shot, each rank chooses its form for itself.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_two_shot(const lamprey_kernel_args &args) {
    if constexpr (kRanks != 0) {
        if (is_plain(args)) {
            lamport_two_phases<Type, kRanks, true>(args);
            return;
        }
    }
    lamport_two_phases<Type, kRanks, false>(args);
}

} // namespace lamprey
