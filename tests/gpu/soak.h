/* What soak.c passes to its kernels. */
#ifndef LAMPREY_TESTS_GPU_SOAK_H
#define LAMPREY_TESTS_GPU_SOAK_H

#include <stdint.h>

enum { SOAK_LONGEST_DELAY_NS = 200000 };

enum soak_type {
    SOAK_F32,
    SOAK_F16,
    SOAK_BF16,
    SOAK_F64,
    SOAK_I8,
    SOAK_I32,
    SOAK_I64,
    SOAK_E4M3,
    SOAK_TYPES
};

/* In device memory. */
struct soak_tally {
    unsigned long long checked; /* calls */
    unsigned long long wrong;   /* elements */
    uint32_t round;             /* changes the data from one replay to the next */
};

struct soak_buffer {
    void *data;
    uint32_t count;
    uint32_t seed;
    enum soak_type type;
};

struct soak_step_args {
    struct soak_buffer result;
    struct soak_buffer input;
    struct soak_tally *tally;
    uint32_t rank;
    uint32_t ranks;
    uint32_t calls_per_delay;
};

#endif
