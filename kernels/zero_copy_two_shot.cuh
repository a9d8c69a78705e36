// Zero-copy two-shot: a reduce-scatter, then an all-gather, each opened by a barrier and pulled.
//
// A rank's results have one slot: the next call's first barrier lies between the peers' pulls and
// the next store.
#pragma once

#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"
#include "kernels/stripes.cuh"
#include "kernels/zero_copy.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void zero_copy_two_shot(const lamprey_kernel_args &args) {
    constexpr uint32_t kResults = LAMPREY_CONTROL_BYTES;
    const PullRegion<kRanks> region(args);
    const Stripes<PullRegion<kRanks>> stripes(args, region);
    const auto store = [&](uint32_t offset, Pack pack) {
        Message<Type>::store(args, offset, pack);
    };

    region.begin();
    const BlockState state = region.load_state();
    if (state.stopped != 0)
        return spoil_two_shot<LAMPREY_BARRIER_THREADS>(args);
    region.count_call();

    bool met = region.meet_at_start(state.epoch + 1);
    if (met) {
        region.admit_next();
        stripes.for_each_own([&](uint32_t slot, uint32_t offset) {
            Pack packs[LAMPREY_MAX_RANKS] = {};
            region.pull(region.input() + offset, Everyone(), packs);
            const Pack result = reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op);
            store_shared<uint32_t>(true, args.own_region + kResults + slot, result);
            store(offset, result);
            return true;
        });
        met = region.barrier(state.epoch + 2);
    }
    region.store_state(state.epoch + 2, !met);
    if (!met) {
        region.abandon();
        return spoil_two_shot<LAMPREY_BARRIER_THREADS>(args);
    }

    stripes.for_each([&](uint32_t slot) {
        Pack packs[LAMPREY_MAX_RANKS] = {};
        const auto owns = stripes.owners(slot);
        region.pull(
            kResults + slot, [&](uint32_t rank) { return rank != args.rank && owns(rank); }, packs);
        stripes.store_peers(slot, packs, store);
        return true;
    });
    if (region.is_abandoned())
        spoil_two_shot<LAMPREY_BARRIER_THREADS>(args);
}

} // namespace lamprey
