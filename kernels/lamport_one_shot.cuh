// Lamport one-shot: push the message to every peer, then poll local slots and reduce them.
#pragma once

#include "kernels/lamport.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"

namespace lamprey {

// With kPlain, the message is_plain and no thread has more than one pack.
template <typename Type, uint32_t kRanks, bool kPlain>
LAMPREY_DEVICE void lamport_exchange(const lamprey_kernel_args &args) {
    using Wire = WireOf<Type>;
    using Access = Message<Type, Wire::kBytes, kPlain>;
    constexpr uint32_t kSpread = LAMPREY_PACK_BYTES / Wire::kBytes;
    const LamportRegion<kRanks, typename Wire::Word> region(args);
    // Offsets count bytes of a slot.
    const uint32_t first = first_offset();
    const uint32_t stride = grid_bytes();
    const uint32_t end = args.bytes * kSpread;
    const auto load = [&](uint32_t offset) {
        return Wire::encode(Access::load(args, offset / kSpread));
    };

    region.begin();
    if (first >= end)
        return;
    // Both loads are in flight before either is used.
    const ThreadState state(args);
    Pack own = load(first);
    if (state.is_stopped())
        return spoil_one_shot<Wire::kBytes>(args);
    const uint32_t bank = state.bank();

    const auto receive = [&](uint32_t offset) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.template await_all<kPlain>(bank, offset, own, packs))
            return false;
        // Ahead of the arithmetic, so that the kernel's end has less to wait for.
        region.empty(bank, offset, Everyone());
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            pack = Wire::decode(pack);
        Access::store(args, offset / kSpread,
                      reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
        return true;
    };

    // All pushes come before the first poll, so a message pays the link's latency once.
    region.push_to_all(bank, first, own);
    LAMPREY_NO_UNROLL
    for (uint32_t offset = first + stride; !kPlain && offset < end; offset += stride)
        region.push_to_all(bank, offset, load(offset));
    region.count_call();

    bool finished;
    LAMPREY_NO_UNROLL
    for (uint32_t offset = first;; own = load(offset)) {
        finished = receive(offset);
        offset += stride;
        if (kPlain || !finished || offset >= end)
            break;
    }
    state.end_call(finished);
    if (!finished)
        spoil_one_shot<Wire::kBytes>(args);
}

// Both forms make the same pushes, so each rank chooses for itself. The plain one is a few cache
// lines of straight code, which counts when the whole kernel takes a microsecond.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_one_shot(const lamprey_kernel_args &args) {
    if constexpr (kRanks != 0) {
        if (__builtin_expect(is_plain(args) && args.bytes <= grid_bytes(), 1)) {
            lamport_exchange<Type, kRanks, true>(args);
            return;
        }
    }
    lamport_exchange<Type, kRanks, false>(args);
}

} // namespace lamprey
