// The one reduction that every algorithm shares. It folds in rank order and rounds once, so every
// rank, algorithm and size gives the same bits.
#pragma once

#include "kernels/operations.cuh"

namespace lamprey {

// Reduces the word at `index` of every pack. `reduce` gets one element's values by rank.
template <typename Type, typename Reduce>
LAMPREY_DEVICE auto reduce_word(const Pack (&packs)[LAMPREY_MAX_RANKS], int index, Reduce reduce) {
    typename Type::Value by_lane[Type::kLanes][LAMPREY_MAX_RANKS];
    typename Type::Value lanes[Type::kLanes];
    LAMPREY_UNROLL
    for (int rank = 0; rank < LAMPREY_MAX_RANKS; rank++) {
        Type::widen(word_of<typename Type::Word>(packs[rank], index), lanes);
        LAMPREY_UNROLL
        for (int lane = 0; lane < Type::kLanes; lane++)
            by_lane[lane][rank] = lanes[lane];
    }
    LAMPREY_UNROLL
    for (int lane = 0; lane < Type::kLanes; lane++)
        lanes[lane] = reduce(by_lane[lane]);
    return Type::narrow(lanes);
}

// Moves every word one place forward, and puts `last` behind them.
template <typename Word>
LAMPREY_DEVICE void shift_in(Pack &pack, Word last) {
    LAMPREY_UNROLL
    for (int index = 0; index + 1 < kWordsOf<Word>; index++)
        set_word(pack, index, word_of<Word>(pack, index + 1));
    set_word(pack, kWordsOf<Word> - 1, last);
}

// A kernel with a fixed rank count only sums, and does not read `op`. The packs are used up.
template <typename Type, uint32_t kRanks>
LAMPREY_DEVICE Pack reduce_in_rank_order(Pack (&packs)[LAMPREY_MAX_RANKS], uint32_t ranks,
                                         uint32_t op) {
    using Word = typename Type::Word;
    Pack result{};
    if (kRanks != 0 || op == LAMPREY_SUM) {
        const auto add = [&](const auto &values) { return Sum::reduce(values, ranks); };
        LAMPREY_UNROLL
        for (int index = 0; index < kWordsOf<Word>; index++)
            set_word(result, index, reduce_word<Type>(packs, index, add));
        return result;
    }
    // Unrolled, the rarer operations would spill, and swell the library and its build time. The
    // words pass through one place, since indexing at run time would move them out of registers.
    const auto apply = [&](const auto &values) { return reduce_other_than_sum(op, values, ranks); };
    LAMPREY_NO_UNROLL
    for (int index = 0; index < kWordsOf<Word>; index++) {
        shift_in(result, reduce_word<Type>(packs, 0, apply));
        LAMPREY_UNROLL
        for (Pack &pack : packs)
            shift_in(pack, Word{});
    }
    return result;
}

} // namespace lamprey
