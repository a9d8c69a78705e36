// Lamport one-shot: push the message to every peer, then poll local slots and reduce them.
//
// A thread empties the slots of its first pack only in its next call. A plain call can then do that
// while its pushes are on their way, and its end does not wait for it. That takes a third bank.
#pragma once

#include "kernels/lamport.cuh"
#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/spoil.cuh"

namespace lamprey {

enum class Progress { kNone, kPushed, kDone };

using OneShotState = ThreadState<LAMPREY_LAMPORT_ONE_SHOT_BANKS>;

// For a message of whole words, of which no thread has more than one pack, and peers that are
// prompt. A warp that runs alone takes some three cycles for each instruction, which counts when
// the whole kernel takes a microsecond.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE Progress lamport_exchange_plainly(const lamprey_kernel_args &args) {
    using Wire = FloatWire<typename Type::Bits>;
    using Access = Message<Type, LAMPREY_PACK_BYTES, Form::kWords>;
    using Slots = LamportRegion<kRanks, typename Wire::Word>;
    const Slots region(args);
    const lamprey_kernel_args mine = region.starting_at(first_offset());
    const Slots slots(mine);
    const uint64_t state_address = thread_state_address(args);
    // Never true, but asking gets these worked out now, while earlier kernels may still be running.
    if ((mine.input | mine.output | mine.own_region | state_address) % sizeof(uint32_t) != 0)
        return Progress::kNone;

    region.begin();
    if (first_offset() >= args.bytes)
        return Progress::kDone;
    // Both loads are in flight before either is used.
    const Pack input = Access::load(mine, 0);
    const OneShotState state(state_address);
    const Pack own = Wire::encode(input);
    // A branch ahead of the pushes would keep their set-up from overlapping the loads.
    slots.push_to_all(state.bank(), 0, own, !state.is_stopped());
    if (state.is_stopped())
        return Progress::kNone;
    region.count_call();
    // Emptying the unused own slot as well saves a condition on each store, which pays at 8 ranks.
    constexpr bool kOwnToo = kRanks == LAMPREY_MAX_RANKS;
    slots.template empty<kOwnToo>(OneShotState::before(state.bank()), 0, Everyone());
    state.advance();

    Pack packs[LAMPREY_MAX_RANKS];
    fill(packs, own);
    if (!slots.poll(state.bank(), 0, Everyone(), packs))
        return Progress::kPushed;
    region.admit_next();
    Access::store(mine, 0, reduce_in_rank_order<Type, kRanks>(packs, kRanks, LAMPREY_SUM));
    return Progress::kDone;
}

// For any message and any wait. Offsets count bytes of a slot.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_exchange(const lamprey_kernel_args &args, Progress progress) {
    using Wire = WireOf<Type>;
    using Access = Message<Type, Wire::kBytes>;
    constexpr uint32_t kSpread = kSpreadOf<Wire::kBytes>;
    const LamportRegion<kRanks, typename Wire::Word> region(args);
    const uint32_t first = first_offset();
    const uint32_t stride = grid_bytes();
    const uint32_t end = args.bytes * kSpread;
    const auto load = [&](uint32_t offset) { return Access::load(args, offset / kSpread); };

    region.begin();
    if (first >= end)
        return;
    Pack own = load(first);
    const OneShotState state(thread_state_address(args));
    if (state.is_stopped())
        return spoil_one_shot<Wire::kBytes>(args);
    // The state advances with the pushes.
    const uint32_t bank =
        progress == Progress::kNone ? state.bank() : OneShotState::before(state.bank());

    // All pushes come before the first poll, so a message pays the link's latency once.
    if (progress == Progress::kNone) {
        region.push_to_all(bank, first, Wire::encode(own));
        LAMPREY_NO_UNROLL
        for (uint32_t offset = first + stride; offset < end; offset += stride)
            region.push_to_all(bank, offset, Wire::encode(load(offset)));
        region.count_call();
        state.advance();
    }

    LAMPREY_NO_UNROLL
    for (uint32_t offset = first;; own = load(offset)) {
        Pack packs[LAMPREY_MAX_RANKS];
        if (!region.template await_all<Wire>(bank, offset, own, packs))
            return spoil_one_shot<Wire::kBytes>(args);
        // Ahead of the arithmetic, so that the kernel's end has less to wait for. If a plain start
        // has emptied the first pack's slots, they are still empty.
        region.empty(offset != first ? bank : OneShotState::before(bank), offset, Everyone());
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            pack = Wire::decode(pack);
        Access::store(args, offset / kSpread,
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
