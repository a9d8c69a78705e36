// The caller's buffers as packs. Offsets count from the start of the message, never from an
// aligned address, so a rank's alignment changes only how it loads and stores.
#pragma once

#include "kernels/words.cuh"

namespace lamprey {

// What a message's buffers are known to hold: anything, or, aligned, whole words or whole packs.
enum class Form { kAny, kWords, kPacks };

// A region is always aligned: it is named so that the last arguments reach the constant cache now,
// while earlier kernels may still be running.
LAMPREY_DEVICE bool has_form(const lamprey_kernel_args &args, Form form) {
    return (args.input | args.output | args.peer_regions[0]) % LAMPREY_PACK_BYTES == 0 &&
           args.bytes % (form == Form::kPacks ? sizeof(Pack) : sizeof(uint32_t)) == 0;
}

// The first kBytes of a pack, 16 or 8, hold the message.
template <typename Type, uint32_t kBytes = LAMPREY_PACK_BYTES, Form kForm = Form::kAny>
class Message {
  public:
    // Past the end of the message a pack is zero.
    static LAMPREY_DEVICE Pack load(const lamprey_kernel_args &args, uint32_t offset) {
        const uint32_t bytes_left = args.bytes - offset;
        if (is_whole(args.input, bytes_left))
            return load_whole(args.input + offset);
        return kForm == Form::kWords ? load_words(args.input + offset, bytes_left)
                                     : load_elements(args.input + offset, bytes_left);
    }

    static LAMPREY_DEVICE void store(const lamprey_kernel_args &args, uint32_t offset, Pack pack) {
        const uint32_t bytes_left = args.bytes - offset;
        if (is_whole(args.output, bytes_left))
            store_whole(args.output + offset, pack);
        else if (kForm == Form::kWords)
            store_words(args.output + offset, bytes_left, pack);
        else
            store_elements(args.output + offset, bytes_left, pack);
    }

  private:
    using Bits = typename Type::Bits;

    static LAMPREY_DEVICE bool is_whole(uint64_t buffer, uint32_t bytes_left) {
        const bool is_aligned = kForm != Form::kAny || buffer % kBytes == 0;
        return kForm == Form::kPacks || __builtin_expect(is_aligned && bytes_left >= kBytes, 1);
    }

    static LAMPREY_DEVICE Pack from_halves(uint64_t low, uint64_t high) {
        return {{uint32_t(low), uint32_t(low >> 32), uint32_t(high), uint32_t(high >> 32)}};
    }

    static LAMPREY_DEVICE Pack load_whole(uint64_t address) {
        return kBytes == sizeof(Pack) ? load_private<Pack>(address)
                                      : from_halves(load_private<uint64_t>(address), 0);
    }

    static LAMPREY_DEVICE void store_whole(uint64_t address, Pack pack) {
        if (kBytes == sizeof(Pack))
            store_private(address, pack);
        else
            store_private(address, word_of<uint64_t>(pack, 0));
    }

    static LAMPREY_DEVICE Pack load_words(uint64_t address, uint32_t bytes) {
        Pack pack{};
        LAMPREY_UNROLL
        for (uint32_t at = 0; at + sizeof(uint32_t) < kBytes; at += sizeof(uint32_t))
            if (at < bytes)
                pack.word[at / sizeof(uint32_t)] = load_private<uint32_t>(address + at);
        return pack;
    }

    static LAMPREY_DEVICE void store_words(uint64_t address, uint32_t bytes, Pack pack) {
        LAMPREY_UNROLL
        for (uint32_t at = 0; at + sizeof(uint32_t) < kBytes; at += sizeof(uint32_t))
            if (at < bytes)
                store_private(address + at, pack.word[at / sizeof(uint32_t)]);
    }

    static LAMPREY_DEVICE Pack load_elements(uint64_t address, uint32_t bytes) {
        // Two scalars, since indexing an array at run time would move it out of registers.
        uint64_t low = 0;
        uint64_t high = 0;
        LAMPREY_NO_UNROLL
        for (uint32_t at = 0; at < kBytes && at < bytes; at += sizeof(Bits)) {
            const uint64_t bits = uint64_t{load_private<Bits>(address + at)} << at % 8 * 8;
            low |= at < 8 ? bits : 0;
            high |= at < 8 ? 0 : bits;
        }
        return from_halves(low, high);
    }

    static LAMPREY_DEVICE void store_elements(uint64_t address, uint32_t bytes, Pack pack) {
        const uint64_t low = word_of<uint64_t>(pack, 0);
        const uint64_t high = word_of<uint64_t>(pack, 1);
        LAMPREY_NO_UNROLL
        for (uint32_t at = 0; at < kBytes && at < bytes; at += sizeof(Bits))
            store_private(address + at, Bits((at < 8 ? low : high) >> at % 8 * 8));
    }
};

// Gives `body` the Message to use. Whole packs need no branches, which would keep a thread's
// accesses apart. All forms make the same pushes, so each rank chooses for itself.
template <typename Type, uint32_t kRanks, typename Body>
LAMPREY_DEVICE void with_message(const lamprey_kernel_args &args, Body body) {
    if constexpr (kRanks != 0) {
        if (has_form(args, Form::kPacks)) {
            body(Message<Type, LAMPREY_PACK_BYTES, Form::kPacks>());
            return;
        }
    }
    body(Message<Type>());
}

} // namespace lamprey
