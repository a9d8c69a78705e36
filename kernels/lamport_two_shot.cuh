// Lamport two-shot, for floats: a reduce-scatter, then an all-gather, each pushed and polled for.
//
// The scatter has two banks. A thread with no pack of its own still hears from every peer in each
// call, at second hand: rank 0 has a pack in every stripe, and sends its result to all. The gather
// needs only one, since a result is pushed after its reader's scatter of the same call.
#pragma once

#include "kernels/lamport.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"
#include "kernels/stripes.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks, typename Access>
LAMPREY_DEVICE void lamport_two_phases(const lamprey_kernel_args &args) {
    using Wire = FloatWire<typename Type::Bits>;
    using Slots = LamportRegion<kRanks, typename Wire::Word>;
    constexpr uint32_t kGatherBank = LAMPREY_BANKS;
    const Slots region(args);
    const Stripes<Slots> stripes(args, region);
    const auto load = [&](uint32_t offset) { return Wire::encode(Access::load(args, offset)); };
    const auto store = [&](uint32_t offset, Pack pack) { Access::store(args, offset, pack); };

    region.begin();
    if (!stripes.is_used(first_offset()))
        return;
    const ThreadState<LAMPREY_BANKS> state(thread_state_address(args));
    const uint32_t scatter_bank = state.bank();
    stripes.scatter(state.is_stopped(), scatter_bank, load);
    if (state.is_stopped())
        return spoil_two_shot<LAMPREY_LAMPORT_THREADS>(args);
    state.advance();
    region.count_call();

    const auto reduce = [&](uint32_t slot, uint32_t offset) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.template await_all<Wire>(scatter_bank, slot, Access::load(args, offset), packs))
            return false;
        // A result can be the sentinel too.
        const Pack result =
            Wire::encode(reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
        region.push_to_all(kGatherBank, slot, result);
        store(offset, result);
        region.empty(scatter_bank, slot, Everyone());
        return true;
    };
    const auto gather = [&](uint32_t slot) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.await(kGatherBank, slot, stripes.owners(slot), packs))
            return false;
        stripes.store_peers(slot, packs, store);
        region.empty(kGatherBank, slot, stripes.owners(slot));
        return true;
    };
    if (!stripes.for_each_own(reduce) || !stripes.for_each(gather))
        spoil_two_shot<LAMPREY_LAMPORT_THREADS>(args);
}

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_two_shot(const lamprey_kernel_args &args) {
    with_message<Type, kRanks>(
        args, [&](auto message) { lamport_two_phases<Type, kRanks, decltype(message)>(args); });
}

} // namespace lamprey
