// Lamport one-shot: push the message to every peer, then poll local slots and reduce them.
#pragma once

#include "kernels/lamport.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"

namespace lamprey {

enum class Progress { kNone, kPushed, kDone };

// For a message of whole words, of which no thread has more than one pack, and peers that are
// prompt. It is a few cache lines of straight code, which counts when the whole kernel takes a
// microsecond.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE Progress lamport_exchange_plainly(const lamprey_kernel_args &args) {
    using Wire = FloatWire<typename Type::Bits>;
    using Access = Message<Type, LAMPREY_PACK_BYTES, Form::kWords>;
    const LamportRegion<kRanks, typename Wire::Word> region(args);
    const uint32_t offset = first_offset();

    region.begin();
    if (offset >= args.bytes)
        return Progress::kDone;
    // Both loads are in flight before either is used.
    const Pack input = Access::load(args, offset);
    const ThreadState state(args);
    const Pack own = Wire::encode(input);
    if (state.is_stopped())
        return Progress::kNone;
    region.push_to_all(state.bank(), offset, own);
    region.count_call();

    Pack packs[LAMPREY_MAX_RANKS];
    fill(packs, own);
    if (!region.poll(state.bank(), offset, Everyone(), packs))
        return Progress::kPushed;
    region.admit_next();
    region.empty(state.bank(), offset, Everyone());
    state.advance(args);
    Access::store(args, offset, reduce_in_rank_order<Type, kRanks>(packs, kRanks, LAMPREY_SUM));
    return Progress::kDone;
}

// For any message and any wait. Offsets count bytes of a slot.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_exchange(const lamprey_kernel_args &args, Progress progress) {
    using Wire = WireOf<Type>;
    using Access = Message<Type, Wire::kBytes>;
    const LamportRegion<kRanks, typename Wire::Word> region(args);
    const uint32_t first = first_offset();
    const uint32_t stride = grid_bytes();
    const uint32_t end = args.bytes * kSpreadOf<Wire>;
    const auto load = [&](uint32_t offset) { return Access::load(args, offset / kSpreadOf<Wire>); };

    region.begin();
    if (first >= end)
        return;
    Pack own = load(first);
    const ThreadState state(args);
    if (state.is_stopped())
        return spoil_one_shot<Wire::kBytes>(args);
    const uint32_t bank = state.bank();

    // All pushes come before the first poll, so a message pays the link's latency once.
    if (progress == Progress::kNone) {
        region.push_to_all(bank, first, Wire::encode(own));
        LAMPREY_NO_UNROLL
        for (uint32_t offset = first + stride; offset < end; offset += stride)
            region.push_to_all(bank, offset, Wire::encode(load(offset)));
        region.count_call();
    }
    state.advance(args);

    LAMPREY_NO_UNROLL
    for (uint32_t offset = first;; own = load(offset)) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.template await_all<Wire>(bank, offset, own, packs))
            return spoil_one_shot<Wire::kBytes>(args);
        // Ahead of the arithmetic, so that the kernel's end has less to wait for.
        region.empty(bank, offset, Everyone());
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            pack = Wire::decode(pack);
        Access::store(args, offset / kSpreadOf<Wire>,
                      reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
        offset += stride;
        if (offset >= end)
            break;
    }
}

// Both forms make the same pushes, so each rank chooses for itself.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_one_shot(const lamprey_kernel_args &args) {
    Progress progress = Progress::kNone;
    if constexpr (kRanks != 0) {
        if (__builtin_expect(has_form(args, Form::kWords) && args.bytes <= grid_bytes(), 1))
            progress = lamport_exchange_plainly<Type, kRanks>(args);
    }
    if (progress != Progress::kDone)
        lamport_exchange<Type, kRanks>(args, progress);
}

} // namespace lamprey
