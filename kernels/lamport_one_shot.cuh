// Lamport one-shot: push the message to every peer, then poll local slots and reduce them.
#pragma once

#include "kernels/lamport.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"

namespace lamprey {

LAMPREY_DEVICE uint32_t lamport_grid_bytes(uint32_t ranks) {
    return grid_bytes(LAMPREY_LAMPORT_THREADS, LAMPREY_LAMPORT_BLOCKS, ranks);
}

// With kPlain, the message is_plain and no thread has more than one pack.
template <typename Type, uint32_t kRanks, bool kPlain>
LAMPREY_DEVICE void lamport_exchange(const lamprey_kernel_args &args) {
    using Wire = WireOf<Type>;
    using Access = Message<Type, Wire::kBytes, kPlain>;
    constexpr uint32_t kSpread = LAMPREY_PACK_BYTES / Wire::kBytes;
    const LamportRegion<kRanks, typename Wire::Word> region(args);
    // Offsets count bytes of a slot.
    const uint32_t first = first_offset(LAMPREY_LAMPORT_THREADS);
    const uint32_t stride = lamport_grid_bytes(region.ranks());
    const uint32_t end = args.bytes * kSpread;
    const auto load = [&](uint32_t offset) {
        return Wire::encode(Access::load(args, offset / kSpread));
    };

    // Both loads are in flight before either is used.
    const BlockState state = region.begin();
    Pack own = first < end ? load(first) : Pack{};
    if (state.stopped != 0)
        return;
    const uint32_t bank = state.epoch % LAMPREY_BANKS;

    const auto receive = [&](uint32_t offset) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.await_all(bank, offset, own, packs))
            return false;
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            pack = Wire::decode(pack);
        Access::store(args, offset / kSpread,
                      reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
        region.empty_all(bank, offset);
        return true;
    };

    bool stopped = false;
    if (first < end) {
        // All pushes come before the first poll, so a message pays the link's latency once.
        region.push_to_all(bank, first, own);
        LAMPREY_NO_UNROLL
        for (uint32_t offset = first + stride; !kPlain && offset < end; offset += stride)
            region.push_to_all(bank, offset, load(offset));

        LAMPREY_NO_UNROLL
        for (uint32_t offset = first;; own = load(offset)) {
            stopped = !receive(offset);
            offset += stride;
            if (kPlain || stopped || offset >= end)
                break;
        }
    }
    region.store_state(state.epoch + 1, block_any(stopped));
}

// Both forms make the same pushes, so each rank chooses for itself. The plain one is a few cache
// lines of straight code, which counts when the whole kernel takes a microsecond.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_one_shot(const lamprey_kernel_args &args) {
    if constexpr (kRanks != 0) {
        if (__builtin_expect(is_plain(args) && args.bytes <= lamport_grid_bytes(kRanks), 1)) {
            lamport_exchange<Type, kRanks, true>(args);
            return;
        }
    }
    lamport_exchange<Type, kRanks, false>(args);
}

} // namespace lamprey
