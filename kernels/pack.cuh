#pragma once

#include "kernels/args.h"

namespace lamprey {

constexpr int kPackWords = LAMPREY_PACK_BYTES / sizeof(uint32_t);

// Sixteen bytes of a message, whatever their type.
struct alignas(LAMPREY_PACK_BYTES) Pack {
    uint32_t word[kPackWords];
};

} // namespace lamprey
