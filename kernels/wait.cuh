// A wait for peers, which the host can question and end.
#pragma once

#include <stddef.h>

#include "kernels/args.h"

namespace lamprey {

class Wait {
  public:
    // Counts a failed poll and tells whether to give up. `missing` gives a bit for each rank that
    // has not arrived. The host's words are across PCIe, so only a long wait reads them.
    template <typename Missing>
    LAMPREY_DEVICE bool should_stop(const lamprey_kernel_args &args, Missing missing) {
        yield_to_others();
        if (__builtin_expect(++polls_ % kPollsPerCheck != 0, 1))
            return false;
        // Pairs with the host's changes in plugin/core/signals.c.
        const uint32_t request = load_acquire(args.stop_words + offsetof(Words, request));
        if (request % LAMPREY_QUESTION != 0) {
            // Pairs with the load in lamprey_signals_have_given_up.
            store_relaxed(args.stop_words + offsetof(Words, obeyed), 1);
            return true;
        }
        // Only a question that came during the wait, so that ordinary skew writes nothing.
        if (polls_ != kPollsPerCheck && request != question_)
            answer(args, request, missing());
        question_ = request;
        return false;
    }

  private:
    using Words = lamprey_stop_words;
    static constexpr uint32_t kPollsPerCheck = 1024;

    static LAMPREY_DEVICE void answer(const lamprey_kernel_args &args, uint32_t question,
                                      uint32_t missing) {
        const uint64_t words = args.stop_words;
        // The load pairs with count_up in Region::begin, and the stores with lamprey_signals_read.
        store_relaxed(words + offsetof(Words, call), load_acquire(args.call_counter));
        store_relaxed(words + offsetof(Words, bytes), args.bytes);
        store_relaxed(words + offsetof(Words, type), uint32_t(args.type));
        store_relaxed(words + offsetof(Words, op), args.op);
        LAMPREY_NO_UNROLL
        for (uint64_t word = words + offsetof(Words, missed); missing != 0;
             word += sizeof(uint32_t), missing >>= 1)
            // Publishes the stores above to the load of this word in lamprey_signals_read.
            if (missing % 2 != 0)
                store_release(word, question);
    }

    uint32_t polls_ = 0;
    uint32_t question_ = 0;
};

} // namespace lamprey
