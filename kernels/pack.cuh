#pragma once

#include "kernels/args.h"

namespace lamprey {

constexpr int kPackWords = LAMPREY_PACK_BYTES / sizeof(uint32_t);

// Sixteen bytes of a message, whatever their type.
struct alignas(LAMPREY_PACK_BYTES) Pack {
    uint32_t word[kPackWords];
};

// How much larger a message is in its slot, if each pack there holds kBytes of it.
template <uint32_t kBytes>
constexpr uint32_t kSpreadOf = LAMPREY_PACK_BYTES / kBytes;

} // namespace lamprey
