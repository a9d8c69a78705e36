// What the Lamport algorithms share. An empty slot holds the sentinel, so data is its own flag and
// there is no fence and no barrier between ranks. Whoever reads a slot empties it.
//
// Two banks suffice. A block pushes for call n + 2 after it has finished n + 1, which needed a push
// that the peer made after its kernel for n had ended. This assumes that the end of a kernel
// performs its stores to local memory, here the emptying of n's slots.
#pragma once

#include "kernels/region.cuh"

namespace lamprey {

// Half of a double can be anything, so doubles have a 64-bit sentinel.
template <typename Word>
constexpr Word kSentinel = Word(LAMPREY_SENTINEL_BYTE * 0x0101010101010101U);

// A wire says how kBytes of a message travel in a pack that has no sentinel among its Words.

// The sentinel is a NaN in every float type, and stays one without its top bit.
template <typename Bits>
struct FloatWire {
    using Word = WholeWord<Bits>;
    static constexpr uint32_t kBytes = LAMPREY_PACK_BYTES;

    static LAMPREY_DEVICE Pack encode(Pack pack) {
        LAMPREY_UNROLL
        for (int index = 0; index < kWordsOf<Word>; index++) {
            const Word word = word_of<Word>(pack, index);
            set_word(pack, index, word == kSentinel<Word> ? kSentinel<Word> >> 1 : word);
        }
        return pack;
    }

    static LAMPREY_DEVICE Pack decode(Pack pack) {
        return pack;
    }
};

// Integers have no value to spare, so each word carries 16 bits, and its upper half is the flag.
struct IntegerWire {
    using Word = uint32_t;
    static constexpr uint32_t kBytes = LAMPREY_PACK_BYTES / LAMPREY_INTEGER_SPREAD;

    static LAMPREY_DEVICE Pack encode(Pack pack) {
        return {{pack.word[0] & 0xffffU, pack.word[0] >> 16, pack.word[1] & 0xffffU,
                 pack.word[1] >> 16}};
    }

    static LAMPREY_DEVICE Pack decode(Pack pack) {
        return {{pack.word[0] | pack.word[1] << 16, pack.word[2] | pack.word[3] << 16, 0, 0}};
    }
};

template <typename Type>
using WireOf = std::conditional_t<std::is_integral_v<typename Type::Value>, IntegerWire,
                                  FloatWire<typename Type::Bits>>;

template <uint32_t kRanks, typename Word>
class LamportRegion : public Region<kRanks, Word> {
  public:
    using Region<kRanks, Word>::Region;

    // Repeats `fetch` until no word of `packs` is the sentinel. False when stopped.
    template <size_t kPacks, typename Fetch>
    LAMPREY_DEVICE bool poll(const Pack (&packs)[kPacks], Fetch fetch) const {
        // A warp leaves together, or it would run the rest of the kernel once for each arrival.
        const uint32_t lanes = converged_lanes();
        for (uint32_t polls = 0;;) {
            fetch();
            // A pack can arrive word by word, so every word counts. The sentinel is the largest.
            Word largest = 0;
            LAMPREY_UNROLL
            for (const Pack &pack : packs)
                largest = larger(largest, largest_word(pack));
            if (!lanes_any(lanes, largest == kSentinel<Word>))
                return true;
            if (lanes_any(lanes, this->should_stop(polls)))
                return false;
        }
    }

    // As collect, once every peer's pack has arrived. False when stopped.
    LAMPREY_DEVICE bool await_all(uint32_t bank, uint32_t offset, Pack own,
                                  Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            pack = Pack{};
        if (!poll(packs, [&] { this->fetch_others(bank, offset, packs); }))
            return false;
        this->admit_next();
        this->insert_own(own, packs);
        return true;
    }

    LAMPREY_DEVICE void empty(uint32_t bank, uint32_t source, uint32_t offset) const {
        constexpr uint32_t kEmpty = kSentinel<uint32_t>;
        store_shared<Word>(this->inbox(bank, source, offset),
                           Pack{{kEmpty, kEmpty, kEmpty, kEmpty}});
    }

    LAMPREY_DEVICE void empty_all(uint32_t bank, uint32_t offset) const {
        this->for_each_peer([&](uint32_t other) { empty(bank, this->other_rank(other), offset); });
    }

  private:
    static LAMPREY_DEVICE Word larger(Word left, Word right) {
        return left > right ? left : right;
    }

    static LAMPREY_DEVICE Word largest_word(const Pack &pack) {
        Word largest = 0;
        LAMPREY_UNROLL
        for (int index = 0; index < kWordsOf<Word>; index++)
            largest = larger(largest, word_of<Word>(pack, index));
        return largest;
    }
};

} // namespace lamprey
