// Barrier two-shot: a reduce-scatter, then an all-gather, each pushed and closed by a barrier.
//
// The message is cut into stripes of one tile per rank. Rank r reduces tile r of every stripe,
// and stripes are dealt to the blocks in turn, so a thread handles the same packs in both phases.
// Each phase has one bank: the other phase's barrier lies between a read and the next push.
#pragma once

#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/region.cuh"

namespace lamprey {

template <typename Type, uint32_t kRanks>
class TwoShot {
  public:
    explicit LAMPREY_DEVICE TwoShot(const lamprey_kernel_args &args) : args_(args), region_(args) {
    }

    // Sends each peer the tiles that it reduces.
    LAMPREY_DEVICE void scatter() const {
        for_each_stripe([&](uint32_t slot) {
            Pack packs[LAMPREY_MAX_RANKS - 1] = {};
            for_each_peer_tile(slot, [&](uint32_t peer, uint32_t offset) {
                packs[peer] = load_input<Type>(args_, offset);
            });
            for_each_peer_tile(slot, [&](uint32_t peer, uint32_t /*offset*/) {
                region_.push(peer, kScatterBank, slot, packs[peer]);
            });
        });
    }

    // Reduces this rank's tiles and sends the results to all.
    LAMPREY_DEVICE void reduce() const {
        for_each_stripe([&](uint32_t slot) {
            const uint32_t offset = message_offset(slot, args_.rank);
            if (offset >= args_.bytes)
                return;
            Pack packs[LAMPREY_MAX_RANKS];
            region_.collect(kScatterBank, slot, load_input<Type>(args_, offset), packs);
            const Pack result =
                reduce_in_rank_order<Type, kRanks>(packs, region_.ranks(), args_.op);
            region_.push_to_all(kGatherBank, slot, result);
            store_output<Type>(args_, offset, result);
        });
    }

    // Copies the peers' results to the output.
    LAMPREY_DEVICE void gather() const {
        for_each_stripe([&](uint32_t slot) {
            Pack packs[LAMPREY_MAX_RANKS - 1] = {};
            for_each_peer_tile(slot, [&](uint32_t peer, uint32_t /*offset*/) {
                packs[peer] = region_.fetch(kGatherBank, region_.rank_of_peer(peer), slot);
            });
            for_each_peer_tile(slot, [&](uint32_t peer, uint32_t offset) {
                store_output<Type>(args_, offset, packs[peer]);
            });
        });
    }

  private:
    static constexpr uint32_t kScatterBank = 0;
    static constexpr uint32_t kGatherBank = 1;
    static constexpr uint32_t kTileBytes = LAMPREY_BARRIER_THREADS * LAMPREY_PACK_BYTES;

    // A slot holds one rank's tiles end to end; this finds such a pack in the message.
    LAMPREY_DEVICE uint32_t message_offset(uint32_t slot, uint32_t owner) const {
        return (slot / kTileBytes * region_.ranks() + owner) * kTileBytes + slot % kTileBytes;
    }

    template <typename Body>
    LAMPREY_DEVICE void for_each_stripe(Body body) const {
        LAMPREY_NO_UNROLL
        for (uint32_t slot = first_offset(LAMPREY_BARRIER_THREADS);
             message_offset(slot, 0) < args_.bytes; slot += LAMPREY_BARRIER_BLOCKS * kTileBytes)
            body(slot);
    }

    template <typename Body>
    LAMPREY_DEVICE void for_each_peer_tile(uint32_t slot, Body body) const {
        region_.for_each_peer([&](uint32_t peer) {
            const uint32_t offset = message_offset(slot, region_.rank_of_peer(peer));
            if (offset < args_.bytes)
                body(peer, offset);
        });
    }

    const lamprey_kernel_args &args_;
    const Region<kRanks> region_;
};

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void barrier_two_shot(const lamprey_kernel_args &args) {
    const Region<kRanks> region(args);
    const TwoShot<Type, kRanks> phases(args);

    await_earlier_kernels();
    const BlockState state = region.load_state();
    if (state.stopped != 0)
        return;

    phases.scatter();
    bool met = region.barrier(state.epoch + 1);
    if (met) {
        region.admit_next();
        phases.reduce();
        met = region.barrier(state.epoch + 2);
    }
    region.store_state(state.epoch + 2, !met);
    if (met)
        phases.gather();
}

} // namespace lamprey
