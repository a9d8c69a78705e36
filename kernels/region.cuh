// A kernel's view of an algorithm's region, here and on the peers.
#pragma once

#include "kernels/pack.cuh"
#include "kernels/wait.cuh"

namespace lamprey {

LAMPREY_DEVICE uint32_t grid_thread_index() {
    return block_index() * block_threads() + thread_index();
}

// The offset of this thread's first pack.
LAMPREY_DEVICE uint32_t first_offset() {
    return grid_thread_index() * LAMPREY_PACK_BYTES;
}

// How far the grid gets in one turn. Only a team's full grid takes a second, so a scratch byte
// belongs to the same thread at every size.
LAMPREY_DEVICE uint32_t grid_bytes() {
    return grid_blocks() * block_threads() * LAMPREY_PACK_BYTES;
}

// kRanks is the rank count, or 0 to take it from the arguments. A Word arrives whole. A tile
// has a pack for each of kThreads.
template <uint32_t kThreads, uint32_t kRanks, typename Word = uint32_t>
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

    // The same for all ranks in rank order, and whether each is a peer.
    template <typename Body>
    LAMPREY_DEVICE void for_each_rank(Body body) const {
        LAMPREY_UNROLL
        for (uint32_t rank = 0; rank < (kRanks != 0 ? kRanks : uint32_t{LAMPREY_MAX_RANKS}); rank++)
            body(rank, rank < ranks() && rank != args_.rank);
    }

    // Where the pack at `offset` of a rank's slot lies in a bank. The slots take turns, a tile at a
    // time, so that the distance between a thread's packs is a constant.
    LAMPREY_DEVICE uint32_t interleaved(uint32_t offset, uint32_t rank) const {
        return (offset / kTileBytes * ranks() + rank) * kTileBytes + offset % kTileBytes;
    }

    // Where `source` leaves the pack at `offset` for this rank.
    LAMPREY_DEVICE uint64_t inbox(uint32_t bank, uint32_t source, uint32_t offset) const {
        return args_.own_region + (bank_offset(bank) + interleaved(offset, 0)) +
               uint64_t{source} * kTileBytes;
    }

    // Arguments under which the pack at `offset` of a one-shot is at offset 0 of the message and of
    // every slot. They do not lead to the state or to the count of calls.
    LAMPREY_DEVICE lamprey_kernel_args starting_at(uint32_t offset) const {
        lamprey_kernel_args moved = args_;
        moved.input += offset;
        moved.output += offset;
        moved.bytes -= offset;
        moved.own_region += interleaved(offset, 0);
        for_each_peer([&](uint32_t peer) { moved.peer_regions[peer] += interleaved(offset, 0); });
        return moved;
    }

    LAMPREY_DEVICE void push(uint32_t peer, uint32_t bank, uint32_t offset, Pack pack,
                             bool wanted = true) const {
        const uint32_t outbox = bank_offset(bank) + interleaved(offset, args_.rank);
        store_shared<Word>(wanted, args_.peer_regions[peer] + outbox, pack);
    }

    LAMPREY_DEVICE void push_to_all(uint32_t bank, uint32_t offset, Pack pack,
                                    bool wanted = true) const {
        for_each_peer([&](uint32_t peer) { push(peer, bank, offset, pack, wanted); });
    }

    // Replaces the entry of `packs` of each peer that `sends` one.
    template <typename Sends>
    LAMPREY_DEVICE void fetch(uint32_t bank, uint32_t offset, Sends sends,
                              Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        for_each_rank([&](uint32_t source, bool is_peer) {
            load_shared<Word>(is_peer && sends(source), inbox(bank, source, offset), packs[source]);
        });
    }

    // After a fetch, which would otherwise have to wait for the load of `own`.
    LAMPREY_DEVICE void insert_own(Pack own, Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        for_each_rank([&](uint32_t rank, bool is_peer) {
            // Word by word, since a choice between two structures would move them out of registers.
            LAMPREY_UNROLL
            for (int index = 0; index < kPackWords; index++)
                packs[rank].word[index] = is_peer ? packs[rank].word[index] : own.word[index];
        });
    }

    // Call before touching any memory. Admitting only after the wait keeps a chain of our kernels
    // from all starting together.
    LAMPREY_DEVICE void begin() const {
        await_earlier_kernels();
        if (args_.admission == LAMPREY_ADMIT_AT_ONCE)
            admit_next_kernel();
    }

    // The host cannot count a graph's replays. Call after the first pushes, when there is time.
    LAMPREY_DEVICE void count_call() const {
        // Pairs with the load in Wait::give.
        count_up(grid_thread_index() == 0, args_.own_region - args_.to_counter);
    }

    // Call only after hearing from every peer. Any sooner, the next kernel could fill the GPU and
    // keep out a kernel that a peer is waiting for.
    LAMPREY_DEVICE void admit_next() const {
        if (args_.admission == LAMPREY_ADMIT_ON_ARRIVAL)
            admit_next_kernel();
    }

  protected:
    LAMPREY_DEVICE const lamprey_kernel_args &args() const {
        return args_;
    }

  private:
    static constexpr uint32_t kTileBytes = kThreads * LAMPREY_PACK_BYTES;

    LAMPREY_DEVICE uint32_t bank_offset(uint32_t bank) const {
        return LAMPREY_CONTROL_BYTES + bank * args_.bank_bytes;
    }

    const lamprey_kernel_args &args_;
};

// For a phase in which every peer sends.
struct Everyone {
    LAMPREY_DEVICE bool operator()(uint32_t /*rank*/) const {
        return true;
    }
};

LAMPREY_DEVICE void fill(Pack (&packs)[LAMPREY_MAX_RANKS], Pack pack) {
    LAMPREY_UNROLL
    for (Pack &each : packs)
        each = pack;
}

} // namespace lamprey
