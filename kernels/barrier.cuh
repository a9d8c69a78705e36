// What the barrier algorithms share. Each block keeps an epoch, and meets the same block of its
// peers.
#pragma once

#include "kernels/region.cuh"

namespace lamprey {

// The first two words of a lamprey_block_control, which one load fetches together.
struct alignas(uint64_t) BlockState {
    uint32_t epoch;
    uint32_t stopped;
};

template <uint32_t kRanks>
class BarrierRegion : public Region<LAMPREY_BARRIER_THREADS, kRanks> {
  public:
    using Region<LAMPREY_BARRIER_THREADS, kRanks>::Region;

    LAMPREY_DEVICE BlockState load_state() const {
        return load_private<BlockState>(this->args().own_region + control_offset());
    }

    // Call only after a block barrier that follows every thread's load_state.
    LAMPREY_DEVICE void store_state(uint32_t epoch, bool stopped) const {
        if (thread_index() == 0)
            store_private(this->args().own_region + control_offset(), BlockState{epoch, stopped});
    }

    // Meets the same block of every peer at `step`; afterwards all that they pushed before it is
    // visible. False when stopped.
    LAMPREY_DEVICE bool barrier(uint32_t step) const {
        // Puts every thread's pushes and reads before the releases below.
        block_any(false);
        // Pairs with the acquire in poll, on the peer.
        return meet(step, [&](uint64_t flag) { store_release(flag, step); });
    }

    // The same as a kernel's first act, with no fence: only what came before the kernel is visible
    // afterwards, by the assumption of docs/protocols.md.
    LAMPREY_DEVICE bool meet_at_start(uint32_t step) const {
        // Pairs with the acquire in poll, on the peer.
        return meet(step, [&](uint64_t flag) { store_arrival(flag, step); });
    }

    // Fills `packs` by rank, with `own` in this rank's place.
    LAMPREY_DEVICE void collect(uint32_t bank, uint32_t offset, Pack own,
                                Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        fill(packs, Pack{});
        this->fetch(bank, offset, Everyone(), packs);
        this->insert_own(own, packs);
    }

  private:
    template <typename Raise>
    LAMPREY_DEVICE bool meet(uint32_t step, Raise raise) const {
        const lamprey_kernel_args &args = this->args();
        bool stopped = false;
        const uint32_t peer = thread_index();
        if (peer + 1 < this->ranks()) {
            raise(args.peer_regions[peer] + flag_offset(args.rank));
            const uint32_t rank = this->rank_of_peer(peer);
            for (Wait wait; !stopped && !poll(args.own_region + flag_offset(rank), step);)
                stopped = wait.should_stop(args, 1U << rank);
        }
        // Puts every thread's later accesses after the acquires above.
        return !block_any(stopped);
    }

    // One round of a wait.
    static LAMPREY_DEVICE bool poll(uint64_t flag, uint32_t step) {
        uint32_t polls = 0;
        // Pairs with the peer's store. It may be a step ahead already, and steps wrap.
        LAMPREY_NO_UNROLL
        for (; polls < Wait::kPollsPerCheck && int32_t(load_acquire(flag) - step) < 0; polls++)
            yield_to_others();
        return polls < Wait::kPollsPerCheck;
    }

    static LAMPREY_DEVICE uint32_t control_offset() {
        return block_index() * sizeof(lamprey_block_control);
    }

    static LAMPREY_DEVICE uint32_t flag_offset(uint32_t source) {
        return control_offset() + offsetof(lamprey_block_control, arrived) +
               source * sizeof(uint32_t);
    }
};

} // namespace lamprey
