// One block's view of an algorithm's region, here and on the peers.
#pragma once

#include <stddef.h>

#include "kernels/pack.cuh"

namespace lamprey {

// kRanks is the rank count, or 0 to take it from the arguments. A Word arrives whole.
template <uint32_t kRanks, typename Word = uint32_t>
class Region {
  public:
    explicit LAMPREY_DEVICE Region(const lamprey_kernel_args &args) : args_(args) {
    }

    LAMPREY_DEVICE uint32_t ranks() const {
        return kRanks != 0 ? kRanks : args_.ranks;
    }

    // The rank behind args.peer_regions[peer].
    LAMPREY_DEVICE uint32_t rank_of_peer(uint32_t peer) const {
        const uint32_t rank = args_.rank + 1 + peer;
        return rank < ranks() ? rank : rank - ranks();
    }

    // Unrolled, so that packs indexed by the argument stay in registers.
    template <typename Body>
    LAMPREY_DEVICE void for_each_peer(Body body) const {
        LAMPREY_UNROLL
        for (uint32_t peer = 0; peer < LAMPREY_MAX_RANKS - 1; peer++)
            if (peer + 1 < ranks())
                body(peer);
    }

    // The other ranks in rank order. Counting so, no load needs a condition.
    LAMPREY_DEVICE uint32_t other_rank(uint32_t index) const {
        return index + (index >= args_.rank);
    }

    // Where `source` leaves the pack at `offset` for this rank.
    LAMPREY_DEVICE uint64_t inbox(uint32_t bank, uint32_t source, uint32_t offset) const {
        return args_.own_region + slot_offset(bank, source, offset);
    }

    LAMPREY_DEVICE void push(uint32_t peer, uint32_t bank, uint32_t offset, Pack pack) const {
        store_shared<Word>(args_.peer_regions[peer] + slot_offset(bank, args_.rank, offset), pack);
    }

    LAMPREY_DEVICE void push_to_all(uint32_t bank, uint32_t offset, Pack pack) const {
        for_each_peer([&](uint32_t peer) { push(peer, bank, offset, pack); });
    }

    LAMPREY_DEVICE Pack fetch(uint32_t bank, uint32_t source, uint32_t offset) const {
        return load_shared<Word>(inbox(bank, source, offset));
    }

    // Fills the front of `packs`, by other_rank.
    LAMPREY_DEVICE void fetch_others(uint32_t bank, uint32_t offset,
                                     Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        for_each_peer(
            [&](uint32_t other) { packs[other] = fetch(bank, other_rank(other), offset); });
    }

    // Makes those go by rank.
    LAMPREY_DEVICE void insert_own(Pack own, Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        LAMPREY_UNROLL
        for (uint32_t rank = kRanks != 0 ? kRanks - 1 : LAMPREY_MAX_RANKS - 1U; rank > 0; rank--)
            packs[rank] = choose(rank < args_.rank, packs[rank],
                                 choose(rank == args_.rank, own, packs[rank - 1]));
        packs[0] = choose(args_.rank == 0, own, packs[0]);
    }

    // Fills `packs` by rank, with `own` in this rank's place.
    LAMPREY_DEVICE void collect(uint32_t bank, uint32_t offset, Pack own,
                                Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            pack = Pack{};
        fetch_others(bank, offset, packs);
        insert_own(own, packs);
    }

    // Call before touching any memory. Admitting only after the wait keeps a chain of our kernels
    // from all starting together.
    LAMPREY_DEVICE BlockState begin() const {
        await_earlier_kernels();
        if (args_.admission == LAMPREY_ADMIT_AT_ONCE)
            admit_next_kernel();
        return load_private<BlockState>(args_.own_region + control_offset());
    }

    // Call only after a block barrier that follows every thread's begin.
    LAMPREY_DEVICE void store_state(uint32_t epoch, bool stopped) const {
        if (thread_index() == 0)
            store_private(args_.own_region + control_offset(), BlockState{epoch, stopped});
    }

    // Counts a failed poll and tells whether to give up. The stop flag is across PCIe, so only a
    // long wait reads it.
    LAMPREY_DEVICE bool should_stop(uint32_t &polls) const {
        constexpr uint32_t kPollsPerCheck = 1024;
        yield_to_others();
        // Pairs with the host's changes in lamprey_team_stop and lamprey_team_interrupt.
        if (++polls % kPollsPerCheck != 0 ||
            load_acquire(args_.stop_words + offsetof(lamprey_stop_words, requested)) == 0)
            return false;
        // Pairs with the load in lamprey_team_has_given_up.
        store_release(args_.stop_words + offsetof(lamprey_stop_words, obeyed), 1);
        return true;
    }

    // Call only after hearing from every peer. Any sooner, the next kernel could fill the GPU and
    // keep out a kernel that a peer is waiting for.
    LAMPREY_DEVICE void admit_next() const {
        if (args_.admission == LAMPREY_ADMIT_ON_ARRIVAL)
            admit_next_kernel();
    }

    // Meets the same block of every peer at `step`; afterwards all that they pushed before it is
    // visible. False when stopped.
    LAMPREY_DEVICE bool barrier(uint32_t step) const {
        // Puts every thread's pushes and reads before the releases below.
        block_any(false);
        bool stopped = false;
        const uint32_t peer = thread_index();
        if (peer + 1 < ranks()) {
            // Pairs with the acquire below, on the peer.
            store_release(args_.peer_regions[peer] + flag_offset(args_.rank), step);
            // Pairs with the peer's release. It may be a step ahead already, and steps wrap.
            const uint64_t flag = args_.own_region + flag_offset(rank_of_peer(peer));
            for (uint32_t polls = 0; !stopped && int32_t(load_acquire(flag) - step) < 0;)
                stopped = should_stop(polls);
        }
        // Puts every thread's later accesses after the acquires above.
        return !block_any(stopped);
    }

  private:
    LAMPREY_DEVICE uint32_t slot_offset(uint32_t bank, uint32_t source, uint32_t offset) const {
        return LAMPREY_CONTROL_BYTES + (bank * ranks() + source) * args_.slot_bytes + offset;
    }

    static LAMPREY_DEVICE uint32_t control_offset() {
        return block_index() * sizeof(lamprey_block_control);
    }

    static LAMPREY_DEVICE uint32_t flag_offset(uint32_t source) {
        return control_offset() + offsetof(lamprey_block_control, arrived) +
               source * sizeof(uint32_t);
    }

    const lamprey_kernel_args &args_;
};

// The offset of this thread's first pack, with tiles dealt to the blocks in turn.
LAMPREY_DEVICE uint32_t first_offset(uint32_t threads) {
    return (block_index() * threads + thread_index()) * LAMPREY_PACK_BYTES;
}

// How far a full grid gets in one turn.
LAMPREY_DEVICE uint32_t grid_bytes(uint32_t threads, uint32_t most_blocks, uint32_t ranks) {
    return LAMPREY_BLOCKS_FOR(most_blocks, ranks) * threads * LAMPREY_PACK_BYTES;
}

} // namespace lamprey
