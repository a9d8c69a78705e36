/* An all-reduce, in the core's own terms. */
#ifndef LAMPREY_CORE_CALL_H
#define LAMPREY_CORE_CALL_H

#include <stdbool.h>
#include <stddef.h>

#include "kernels/args.h"

enum lamprey_type {
    LAMPREY_I8,
    LAMPREY_U8,
    LAMPREY_I32,
    LAMPREY_U32,
    LAMPREY_I64,
    LAMPREY_U64,
    LAMPREY_E4M3,
    LAMPREY_E5M2,
    LAMPREY_F16,
    LAMPREY_BF16,
    LAMPREY_F32,
    LAMPREY_F64,
    LAMPREY_TYPES
};

struct lamprey_type_traits {
    const char *name; /* as in the kernels' names */
    size_t bytes;
    bool is_integer;
    bool has_sum_kernels; /* specialised ones, for 2, 4 and 8 ranks */
};

extern const struct lamprey_type_traits lamprey_types[LAMPREY_TYPES];

/* In the order in which they are offered a message. */
enum lamprey_algorithm {
    LAMPREY_LAMPORT_ONE_SHOT,
    LAMPREY_LAMPORT_TWO_SHOT,
    LAMPREY_BARRIER_ONE_SHOT,
    LAMPREY_BARRIER_TWO_SHOT,
    LAMPREY_ALGORITHMS,
    /* No message is routed to these: they are for inputs that lie in the team's buffer. */
    LAMPREY_ZERO_COPY_ONE_SHOT = LAMPREY_ALGORITHMS,
    LAMPREY_ZERO_COPY_TWO_SHOT,
    LAMPREY_ALL_ALGORITHMS
};

struct lamprey_algorithm_traits {
    const char *name;   /* for users */
    const char *kernel; /* as in the kernels' names */
    unsigned threads;
    unsigned banks;
    bool is_lamport;
    bool is_two_shot;
};

extern const struct lamprey_algorithm_traits lamprey_algorithms[LAMPREY_ALL_ALGORITHMS];

/* The last is for any that the program has made. */
extern const char *const lamprey_op_names[LAMPREY_OPS + 1];

/* By the numbers that NCCL and include/lamprey.h give them. */
extern const enum lamprey_type lamprey_types_by_number[LAMPREY_TYPES];
extern const enum lamprey_op lamprey_ops_by_number[LAMPREY_OPS];

struct lamprey_call {
    const void *input;
    void *output;
    size_t bytes;
    enum lamprey_type type;
    enum lamprey_op op;
};

/* How many times its size a message takes in a slot. Integers have no value for a sentinel. */
static inline size_t lamprey_algorithm_spread(enum lamprey_algorithm algorithm,
                                              enum lamprey_type type) {
    return lamprey_algorithms[algorithm].is_lamport && lamprey_types[type].is_integer
               ? LAMPREY_INTEGER_SPREAD
               : 1;
}

/* Two shots are for saving bytes, which that spread would undo. */
static inline bool lamprey_algorithm_takes(enum lamprey_algorithm algorithm,
                                           enum lamprey_type type) {
    return algorithm != LAMPREY_LAMPORT_TWO_SHOT || !lamprey_types[type].is_integer;
}

static inline size_t lamprey_smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

static inline size_t lamprey_divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

#endif
