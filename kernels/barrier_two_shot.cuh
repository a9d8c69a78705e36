// Barrier two-shot: a reduce-scatter, then an all-gather, each pushed and closed by a barrier.
//
// Each phase has one bank: the other phase's barrier lies between a read and the next push.
#pragma once

#include "kernels/barrier.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"
#include "kernels/stripes.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks, typename Access>
LAMPREY_DEVICE void barrier_two_phases(const lamprey_kernel_args &args) {
    constexpr uint32_t kScatterBank = 0;
    constexpr uint32_t kGatherBank = 1;
    const BarrierRegion<kRanks> region(args);
    const Stripes<BarrierRegion<kRanks>> stripes(args, region);
    const auto load = [&](uint32_t offset) { return Access::load(args, offset); };
    const auto store = [&](uint32_t offset, Pack pack) { Access::store(args, offset, pack); };

    region.begin();
    const BlockState state = region.load_state();
    stripes.scatter(state.stopped != 0, kScatterBank, load);
    if (state.stopped != 0)
        return spoil_two_shot<LAMPREY_BARRIER_THREADS>(args);
    region.count_call();

    bool met = region.barrier(state.epoch + 1);
    if (met) {
        region.admit_next();
        stripes.for_each_own([&](uint32_t slot, uint32_t offset) {
            Pack packs[LAMPREY_MAX_RANKS];
            region.collect(kScatterBank, slot, load(offset), packs);
            const Pack result = reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op);
            region.push_to_all(kGatherBank, slot, result);
            store(offset, result);
            return true;
        });
        met = region.barrier(state.epoch + 2);
    }
    region.store_state(state.epoch + 2, !met);
    if (!met)
        return spoil_two_shot<LAMPREY_BARRIER_THREADS>(args);

    stripes.for_each([&](uint32_t slot) {
        Pack packs[LAMPREY_MAX_RANKS] = {};
        region.fetch(kGatherBank, slot, stripes.owners(slot), packs);
        stripes.store_peers(slot, packs, store);
        return true;
    });
}

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void barrier_two_shot(const lamprey_kernel_args &args) {
    with_message<Type, kRanks>(
        args, [&](auto message) { barrier_two_phases<Type, kRanks, decltype(message)>(args); });
}

} // namespace lamprey
