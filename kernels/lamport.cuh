// What the Lamport algorithms share. An empty slot holds the sentinel, so data is its own flag and
// there is no fence and no barrier between ranks. Whoever reads a slot empties it.
//
// Each thread deals only with the same thread of its peers, and changes bank in each call in which
// it has a pack. So no thread waits for another of its block, and the width of a block may vary.
//
// A slot that is emptied in call n can be filled in n + 2. A thread pushes for that call after it
// has finished n + 1, which needed a push that the peer made after its kernel for n had ended. This
// assumes that the end of a kernel performs its loads and stores, as every GPU sees them; see
// docs/protocols.md.
#pragma once

#include "kernels/region.cuh"
#include "kernels/thread_state.cuh"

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
class LamportRegion : public Region<LAMPREY_LAMPORT_THREADS, kRanks, Word> {
  public:
    using Region<LAMPREY_LAMPORT_THREADS, kRanks, Word>::Region;

    // Fetches until no word of `packs` is the sentinel, as none may be in the entries that stay.
    // False if that takes more than one round of a wait.
    template <typename Sends>
    LAMPREY_DEVICE bool poll(uint32_t bank, uint32_t offset, Sends sends,
                             Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        // A warp leaves together, or it would run the rest of the kernel once for each arrival.
        const uint32_t lanes = converged_lanes();
        LAMPREY_NO_UNROLL
        for (uint32_t polls = 0; polls < Wait::kPollsPerCheck; polls++) {
            this->fetch(bank, offset, sends, packs);
            // A pack can arrive word by word, so every word counts. The sentinel is the largest.
            Word largest = 0;
            this->for_each_rank([&](uint32_t rank, bool /*is_peer*/) {
                largest = larger(largest, largest_word(packs[rank]));
            });
            if (!lanes_any(lanes, largest == kSentinel<Word>))
                return true;
            yield_to_others();
        }
        return false;
    }

    // The same for as long as it takes, with zero in the other entries. False once the thread has
    // given up.
    template <typename Sends>
    LAMPREY_DEVICE bool await(uint32_t bank, uint32_t offset, Sends sends,
                              Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        for (Wait wait;;) {
            // In each round, so that the packs need no registers between two.
            fill(packs, Pack{});
            if (__builtin_expect(poll(bank, offset, sends, packs), 1))
                return true;
            if (wait.should_stop(this->args(), missing(packs))) {
                stop_thread(this->args());
                return false;
            }
        }
    }

    // Fills `packs` by rank, once every peer's has arrived. `own` is encoded only then, so that the
    // polls need not wait for its load.
    template <typename Wire>
    LAMPREY_DEVICE bool await_all(uint32_t bank, uint32_t offset, Pack own,
                                  Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        if (!await(bank, offset, Everyone(), packs))
            return false;
        this->admit_next();
        this->insert_own(Wire::encode(own), packs);
        return true;
    }

    template <bool kOwnToo = false, typename Sends>
    LAMPREY_DEVICE void empty(uint32_t bank, uint32_t offset, Sends sends) const {
        constexpr uint32_t kEmpty = kSentinel<uint32_t>;
        this->for_each_rank([&](uint32_t source, bool is_peer) {
            const bool is_wanted = kOwnToo ? source < this->ranks() : is_peer;
            store_shared<Word>(is_wanted && sends(source), this->inbox(bank, source, offset),
                               Pack{{kEmpty, kEmpty, kEmpty, kEmpty}});
        });
    }

  private:
    LAMPREY_DEVICE uint32_t missing(const Pack (&packs)[LAMPREY_MAX_RANKS]) const {
        uint32_t ranks = 0;
        this->for_each_rank([&](uint32_t rank, bool /*is_peer*/) {
            ranks |= uint32_t{largest_word(packs[rank]) == kSentinel<Word>} << rank;
        });
        return ranks;
    }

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
