// A wait for peers, which the host can question and end.
#pragma once

#include <stddef.h>

#include "kernels/args.h"

namespace lamprey {

class Wait {
  public:
    // The host's words are across PCIe, so only a long wait reads them.
    static constexpr uint32_t kPollsPerCheck = 1024;

    // After each round of that many failed polls. `missing` has a bit for each rank that has not
    // arrived.
    LAMPREY_DEVICE bool should_stop(const lamprey_kernel_args &args, uint32_t missing) {
        request_ = consult_host(args, request_, missing);
        return request_ % LAMPREY_QUESTION != 0;
    }

  private:
    using Words = lamprey_stop_words;
    // Any request that ends a wait would do, since no wait goes on after one.
    static constexpr uint32_t kUnread = LAMPREY_STOPPED;

    // Returns the host's request. It answers only a question that came during the wait, so that
    // ordinary skew writes nothing.
    static LAMPREY_COLD uint32_t consult_host(const lamprey_kernel_args &args, uint32_t previous,
                                              uint32_t missing) {
        // Pairs with the host's changes in plugin/core/signals.c.
        const uint32_t request = load_acquire(args.stop_words + offsetof(Words, request));
        // The store pairs with the load in lamprey_signals_have_given_up.
        if (request % LAMPREY_QUESTION != 0)
            store_relaxed(args.stop_words + offsetof(Words, obeyed), 1);
        else if (previous != kUnread && request != previous && missing != 0)
            answer(args, request, missing);
        return request;
    }

    static LAMPREY_DEVICE void answer(const lamprey_kernel_args &args, uint32_t question,
                                      uint32_t missing) {
        const uint64_t words = args.stop_words;
        // The load pairs with Region::count_call, and the stores with lamprey_signals_read.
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

    uint32_t request_ = kUnread;
};

} // namespace lamprey
