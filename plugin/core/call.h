/* An all-reduce, in the core's own terms. */
#ifndef LAMPREY_CORE_CALL_H
#define LAMPREY_CORE_CALL_H

#include <stddef.h>

enum lamprey_type { LAMPREY_F32, LAMPREY_F16, LAMPREY_BF16, LAMPREY_TYPES };

/* In the order of the message sizes that they serve. */
enum lamprey_algorithm {
    LAMPREY_LAMPORT_ONE_SHOT,
    LAMPREY_BARRIER_ONE_SHOT,
    LAMPREY_BARRIER_TWO_SHOT,
    LAMPREY_ALGORITHMS
};

/* A sum of `bytes` bytes of `type`. */
struct lamprey_call {
    const void *input;
    void *output;
    size_t bytes;
    enum lamprey_type type;
};

static inline size_t lamprey_type_bytes(enum lamprey_type type) {
    return type == LAMPREY_F32 ? 4 : 2;
}

static inline size_t lamprey_divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

#endif
