// What the zero-copy algorithms share. Each rank's input lies at the same place in its scratch,
// where the program has written it, so nothing is staged: after a barrier, ranks pull.
#pragma once

#include "kernels/barrier.cuh"

namespace lamprey {

template <uint32_t kRanks>
class PullRegion : public BarrierRegion<kRanks> {
  public:
    using BarrierRegion<kRanks>::BarrierRegion;

    // Where the input lies, from the start of the region.
    LAMPREY_DEVICE uint32_t input() const {
        return uint32_t(this->args().input - this->args().own_region);
    }

    // Replaces the entry of `packs` of each rank that `has` one, this far from its region's start.
    template <typename Has>
    LAMPREY_DEVICE void pull(uint32_t offset, Has has, Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        this->for_each_rank([&](uint32_t rank, bool /*is_peer*/) {
            load_pulled(rank < this->ranks() && has(rank), region_of(rank) + offset, packs[rank]);
        });
    }

    // After a barrier that was stopped. The program goes on and writes the input again, while a
    // peer that has already seen this rank's flag can still come to pull it.
    LAMPREY_DEVICE void abandon() const {
        if (thread_index() + 1 >= this->ranks())
            return;
        // Pairs with the acquire below, on the peer.
        store_release(mark_in(this->args().peer_regions[thread_index()]), 1);
        // Puts the mark before the program's next writes, which that peer's pulls could see.
        fence_system();
    }

    // Call after storing what was pulled, which cannot be issued before the pulls have returned.
    LAMPREY_DEVICE bool is_abandoned() const {
        // Pairs with the release above, on any peer.
        return load_acquire(mark_in(this->args().own_region)) != 0;
    }

  private:
    // One word for all blocks and both algorithms, a cache line after the count of calls.
    LAMPREY_DEVICE uint64_t mark_in(uint64_t region) const {
        return region - this->args().to_counter + sizeof(lamprey_block_control);
    }

    LAMPREY_DEVICE uint64_t region_of(uint32_t rank) const {
        const lamprey_kernel_args &args = this->args();
        if (rank == args.rank || rank >= this->ranks())
            return args.own_region;
        return args.peer_regions[rank - args.rank - 1 + (rank < args.rank ? this->ranks() : 0)];
    }
};

} // namespace lamprey
