// A pack as words of 16, 32 or 64 bits.
#pragma once

#include <string.h>

#include <type_traits>

#include "kernels/pack.cuh"

namespace lamprey {

template <typename To, typename From>
LAMPREY_DEVICE To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// The smallest word of 32 bits or more that holds whole elements.
template <typename Bits>
using WholeWord = std::conditional_t<sizeof(Bits) == sizeof(uint64_t), uint64_t, uint32_t>;

template <typename Word>
constexpr int kWordsOf = LAMPREY_PACK_BYTES / sizeof(Word);

template <typename Word>
LAMPREY_DEVICE Word word_of(const Pack &pack, int index) {
    if constexpr (std::is_same_v<Word, uint16_t>)
        return Word(pack.word[index / 2] >> index % 2 * 16);
    else if constexpr (std::is_same_v<Word, uint32_t>)
        return pack.word[index];
    else
        return pack.word[2 * index] | Word{pack.word[2 * index + 1]} << 32;
}

LAMPREY_DEVICE void set_word(Pack &pack, int index, uint16_t word) {
    const int shift = index % 2 * 16;
    pack.word[index / 2] = (pack.word[index / 2] & ~(0xffffU << shift)) | uint32_t{word} << shift;
}

LAMPREY_DEVICE void set_word(Pack &pack, int index, uint32_t word) {
    pack.word[index] = word;
}

LAMPREY_DEVICE void set_word(Pack &pack, int index, uint64_t word) {
    pack.word[2 * index] = uint32_t(word);
    pack.word[2 * index + 1] = uint32_t(word >> 32);
}

} // namespace lamprey
