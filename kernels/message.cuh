// The caller's buffers as packs. Offsets count from the start of the message, never from an
// aligned address, so a rank's alignment changes only how it loads and stores.
#pragma once

#include "kernels/words.cuh"

namespace lamprey {

LAMPREY_DEVICE bool is_whole_pack(uint64_t buffer, uint32_t bytes_left) {
    return __builtin_expect(buffer % LAMPREY_PACK_BYTES == 0 && bytes_left >= LAMPREY_PACK_BYTES,
                            1);
}

// Past the end of the message a pack is zero.
template <typename Type>
LAMPREY_DEVICE Pack load_input(const lamprey_kernel_args &args, uint32_t offset) {
    using Bits = typename Type::Bits;
    const uint32_t bytes_left = args.bytes - offset;
    if (is_whole_pack(args.input, bytes_left))
        return load_private<Pack>(args.input + offset);

    // Two scalars, since indexing an array at run time would move it out of registers.
    uint64_t low = 0;
    uint64_t high = 0;
    LAMPREY_NO_UNROLL
    for (uint32_t at = 0; at < LAMPREY_PACK_BYTES && at < bytes_left; at += sizeof(Bits)) {
        const uint64_t bits = uint64_t{load_private<Bits>(args.input + offset + at)} << at % 8 * 8;
        low |= at < 8 ? bits : 0;
        high |= at < 8 ? 0 : bits;
    }
    return {{uint32_t(low), uint32_t(low >> 32), uint32_t(high), uint32_t(high >> 32)}};
}

template <typename Type>
LAMPREY_DEVICE void store_output(const lamprey_kernel_args &args, uint32_t offset, Pack pack) {
    using Bits = typename Type::Bits;
    const uint32_t bytes_left = args.bytes - offset;
    if (is_whole_pack(args.output, bytes_left)) {
        store_private(args.output + offset, pack);
        return;
    }

    const uint64_t low = word_of<uint64_t>(pack, 0);
    const uint64_t high = word_of<uint64_t>(pack, 1);
    LAMPREY_NO_UNROLL
    for (uint32_t at = 0; at < LAMPREY_PACK_BYTES && at < bytes_left; at += sizeof(Bits))
        store_private(args.output + offset + at, Bits((at < 8 ? low : high) >> at % 8 * 8));
}

} // namespace lamprey
