// How the two-shot algorithms share out a message. It is cut into stripes of one tile per rank, and
// rank r reduces tile r of every stripe. Stripes are dealt to the blocks in turn, so a thread
// handles the same packs in both phases. A slot holds one rank's tiles end to end.
#pragma once

#include "kernels/region.cuh"

namespace lamprey {

template <uint32_t kThreads, uint32_t kBlocks, typename Region>
class Stripes {
  public:
    LAMPREY_DEVICE Stripes(const lamprey_kernel_args &args, const Region &region)
        : args_(args), region_(region) {
    }

    // Where in the message the pack lies that `owner` has at this offset of a slot.
    LAMPREY_DEVICE uint32_t message_offset(uint32_t slot, uint32_t owner) const {
        return (slot / kTileBytes * region_.ranks() + owner) * kTileBytes + slot % kTileBytes;
    }

    // Gives `body` this thread's slot offset in each stripe, until it returns false.
    template <typename Body>
    LAMPREY_DEVICE bool for_each(Body body) const {
        LAMPREY_NO_UNROLL
        for (uint32_t slot = first_offset(kThreads); message_offset(slot, 0) < args_.bytes;
             slot += grid_bytes(kThreads, kBlocks, region_.ranks()))
            if (!body(slot))
                return false;
        return true;
    }

    // The same for the stripes in which this rank has a pack, with its message offset.
    template <typename Body>
    LAMPREY_DEVICE bool for_each_own(Body body) const {
        return for_each([&](uint32_t slot) {
            const uint32_t offset = message_offset(slot, args_.rank);
            return offset >= args_.bytes || body(slot, offset);
        });
    }

    // The peers that have a pack in this stripe, with its message offset.
    template <typename Body>
    LAMPREY_DEVICE void for_each_peer_tile(uint32_t slot, Body body) const {
        region_.for_each_peer([&](uint32_t peer) {
            const uint32_t offset = message_offset(slot, region_.rank_of_peer(peer));
            if (offset < args_.bytes)
                body(peer, offset);
        });
    }

    // Sends each peer the tiles that it reduces, unless the block has stopped. The first loads are
    // in flight together with that of `state`.
    template <typename Load>
    LAMPREY_DEVICE void scatter(const BlockState &state, uint32_t bank, Load load) const {
        for_each([&](uint32_t slot) {
            Pack packs[LAMPREY_MAX_RANKS - 1] = {};
            for_each_peer_tile(slot,
                               [&](uint32_t peer, uint32_t offset) { packs[peer] = load(offset); });
            if (state.stopped != 0)
                return false;
            for_each_peer_tile(slot, [&](uint32_t peer, uint32_t /*offset*/) {
                region_.push(peer, bank, slot, packs[peer]);
            });
            return true;
        });
    }

    // Fills `packs` by peer.
    LAMPREY_DEVICE void gather(uint32_t bank, uint32_t slot,
                               Pack (&packs)[LAMPREY_MAX_RANKS - 1]) const {
        for_each_peer_tile(slot, [&](uint32_t peer, uint32_t /*offset*/) {
            packs[peer] = region_.fetch(bank, region_.rank_of_peer(peer), slot);
        });
    }

  private:
    static constexpr uint32_t kTileBytes = kThreads * LAMPREY_PACK_BYTES;

    const lamprey_kernel_args &args_;
    const Region &region_;
};

} // namespace lamprey
