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
        request_ = consult_host(args.stop_words,
                                {args.own_region, args.to_counter, args.bytes, args.kind, missing},
                                request_);
        return request_ % LAMPREY_QUESTION != 0;
    }

  private:
    using Words = lamprey_stop_words;
    // Any request that ends a wait would do, since no wait goes on after one.
    static constexpr uint32_t kUnread = LAMPREY_STOPPED;

    struct Answer {
        uint64_t own_region;
        uint32_t to_counter;
        uint32_t bytes;
        uint32_t kind;
        uint32_t missing;
    };

    // Returns the host's request. It answers only a question that came during the wait, so that
    // ordinary skew writes nothing.
    static LAMPREY_COLD uint32_t consult_host(uint64_t words, Answer answer, uint32_t previous) {
        // Pairs with the host's changes in plugin/core/signals.c.
        const uint32_t request = load_acquire(words + offsetof(Words, request));
        // The store pairs with the load in lamprey_signals_have_given_up.
        if (request % LAMPREY_QUESTION != 0)
            store_relaxed(words + offsetof(Words, obeyed), 1);
        else if (previous != kUnread && request != previous && answer.missing != 0)
            give(words, answer, request);
        return request;
    }

    static LAMPREY_DEVICE void give(uint64_t words, Answer answer, uint32_t question) {
        // The load pairs with Region::count_call, and the stores with lamprey_signals_read.
        store_relaxed(words + offsetof(Words, call),
                      load_acquire(answer.own_region - answer.to_counter));
        store_relaxed(words + offsetof(Words, bytes), answer.bytes);
        store_relaxed(words + offsetof(Words, kind), answer.kind);
        LAMPREY_NO_UNROLL
        for (uint32_t rank = 0; rank < LAMPREY_MAX_RANKS; rank++)
            // Publishes the stores above to the load of this word in lamprey_signals_read.
            if ((answer.missing >> rank) % 2 != 0)
                store_release(words + offsetof(Words, missed) + rank * sizeof(uint32_t), question);
    }

    uint32_t request_ = kUnread;
};

} // namespace lamprey
