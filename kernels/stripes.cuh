// How the two-shot algorithms share out a message. It is cut into stripes of one tile per rank, and
// rank r reduces tile r of every stripe. A slot holds one rank's tiles end to end, and a
// thread handles the same part of it in both phases.
#pragma once

#include "kernels/region.cuh"

namespace lamprey {

template <typename Region>
class Stripes {
  public:
    LAMPREY_DEVICE Stripes(const lamprey_kernel_args &args, const Region &region)
        : args_(args), region_(region) {
    }

    // Where in the message the pack lies that `owner` has at this offset of a slot.
    LAMPREY_DEVICE uint32_t message_offset(uint32_t slot, uint32_t owner) const {
        return region_.interleaved(slot, owner);
    }

    // Whether any rank has a pack at this offset of its slot. If so, rank 0 has.
    LAMPREY_DEVICE bool is_used(uint32_t slot) const {
        return message_offset(slot, 0) < args_.bytes;
    }

    // Gives `body` this thread's slot offset in each stripe, until it returns false.
    template <typename Body>
    LAMPREY_DEVICE bool for_each(Body body) const {
        LAMPREY_NO_UNROLL
        for (uint32_t slot = first_offset(); is_used(slot); slot += grid_bytes())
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

    // Tells whether a rank has a pack at this offset of its slot.
    LAMPREY_DEVICE auto owners(uint32_t slot) const {
        return [this, slot](uint32_t rank) { return message_offset(slot, rank) < args_.bytes; };
    }

    // Gives `store` the message offset and the entry of `packs` of each such peer.
    template <typename Store>
    LAMPREY_DEVICE void store_peers(uint32_t slot, const Pack (&packs)[LAMPREY_MAX_RANKS],
                                    Store store) const {
        region_.for_each_rank([&](uint32_t rank, bool is_peer) {
            if (is_peer && owners(slot)(rank))
                store(message_offset(slot, rank), packs[rank]);
        });
    }

    // Sends each peer the tiles that it reduces, unless `stopped`. The first loads are in flight
    // together with that of the state.
    template <typename Load>
    LAMPREY_DEVICE void scatter(bool stopped, uint32_t bank, Load load) const {
        for_each([&](uint32_t slot) {
            Pack packs[LAMPREY_MAX_RANKS - 1] = {};
            for_each_peer_tile(slot,
                               [&](uint32_t peer, uint32_t offset) { packs[peer] = load(offset); });
            if (stopped)
                return false;
            for_each_peer_tile(slot, [&](uint32_t peer, uint32_t /*offset*/) {
                region_.push(peer, bank, slot, packs[peer]);
            });
            return true;
        });
    }

  private:
    // The peers that have a pack in this stripe, with its message offset.
    template <typename Body>
    LAMPREY_DEVICE void for_each_peer_tile(uint32_t slot, Body body) const {
        region_.for_each_peer([&](uint32_t peer) {
            const uint32_t offset = message_offset(slot, region_.rank_of_peer(peer));
            if (offset < args_.bytes)
                body(peer, offset);
        });
    }

    const lamprey_kernel_args &args_;
    const Region &region_;
};

} // namespace lamprey
