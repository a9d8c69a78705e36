// Lamport one-shot: push the message to every peer, then poll local slots until no word is the
// sentinel. The data is its own flag, so there is no fence and no barrier between ranks.
//
// Two banks suffice. A block pushes for call n + 2 after it has finished n + 1, for which the
// peer's block pushed after its kernel for n had ended. This assumes that the end of a kernel
// performs its stores to local memory, here the clearing of n's slots.
#pragma once

#include "kernels/message.cuh"
#include "kernels/reduce.cuh"
#include "kernels/region.cuh"

namespace lamprey {

// Half of a double can be anything, so doubles have a 64-bit sentinel.
template <typename Word>
constexpr Word kSentinel = Word(LAMPREY_SENTINEL_BYTE * 0x0101010101010101U);

// The sentinel is a NaN in every float type, and stays one without its top bit.
template <typename Type>
LAMPREY_DEVICE Pack load_escaped(const lamprey_kernel_args &args, uint32_t offset) {
    using Word = WholeWord<typename Type::Bits>;
    Pack pack = load_input<Type>(args, offset);
    LAMPREY_UNROLL
    for (int index = 0; index < kWordsOf<Word>; index++) {
        const Word word = word_of<Word>(pack, index);
        set_word(pack, index, word == kSentinel<Word> ? kSentinel<Word> >> 1 : word);
    }
    return pack;
}

// A pack can arrive word by word, so every word is checked.
template <typename Word>
LAMPREY_DEVICE bool has_arrived(const Pack &pack) {
    bool arrived = true;
    LAMPREY_UNROLL
    for (int index = 0; index < kWordsOf<Word>; index++)
        arrived &= word_of<Word>(pack, index) != kSentinel<Word>;
    return arrived;
}

// Waits for the peers' packs at `offset`, reduces them and empties their slots. False when stopped.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE bool lamport_receive(const lamprey_kernel_args &args, uint32_t bank, uint32_t offset,
                                    Pack own) {
    using Word = WholeWord<typename Type::Bits>;
    constexpr uint32_t kEmpty = kSentinel<uint32_t>;
    const Region<kRanks, Word> region(args);
    Pack packs[LAMPREY_MAX_RANKS];
    for (uint32_t polls = 0;;) {
        region.collect(bank, offset, own, packs);
        bool complete = true;
        region.for_each_other_rank(
            [&](uint32_t rank) { complete &= has_arrived<Word>(packs[rank]); });
        if (complete)
            break;
        if (region.should_stop(polls))
            return false;
    }
    region.admit_next();
    store_output<Type>(args, offset,
                       reduce_in_rank_order<Type, kRanks>(packs, region.ranks(), args.op));
    region.for_each_other_rank([&](uint32_t rank) {
        store_shared<Word>(region.inbox(bank, rank, offset),
                           Pack{{kEmpty, kEmpty, kEmpty, kEmpty}});
    });
    return true;
}

template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE void lamport_one_shot(const lamprey_kernel_args &args) {
    constexpr uint32_t kStride =
        LAMPREY_LAMPORT_BLOCKS * LAMPREY_LAMPORT_THREADS * LAMPREY_PACK_BYTES;
    const Region<kRanks, WholeWord<typename Type::Bits>> region(args);
    const uint32_t first = first_offset(LAMPREY_LAMPORT_THREADS);

    await_earlier_kernels();
    // Both loads are in flight before either is used.
    const BlockState state = region.load_state();
    Pack own = first < args.bytes ? load_escaped<Type>(args, first) : Pack{};
    if (state.stopped != 0)
        return;
    const uint32_t bank = state.epoch % LAMPREY_BANKS;

    bool stopped = false;
    if (first < args.bytes) {
        // All pushes come before the first poll, so a message pays the link's latency once.
        region.push_to_all(bank, first, own);
        LAMPREY_NO_UNROLL
        for (uint32_t offset = first + kStride; offset < args.bytes; offset += kStride)
            region.push_to_all(bank, offset, load_escaped<Type>(args, offset));

        LAMPREY_NO_UNROLL
        for (uint32_t offset = first; offset < args.bytes && !stopped; offset += kStride) {
            if (offset != first)
                own = load_escaped<Type>(args, offset);
            stopped = !lamport_receive<Type, kRanks>(args, bank, offset, own);
        }
    }
    region.store_state(state.epoch + 1, block_any(stopped));
}

} // namespace lamprey
