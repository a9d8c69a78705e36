/* One all-reduce's buffers on one rank, with inputs that every rank can work out for the others. */
#ifndef LAMPREY_TOOLS_SAMPLE_H
#define LAMPREY_TOOLS_SAMPLE_H

#include "tools/support/gpu.h"
#include "tools/support/numbers.h"

enum sample_values {
    SAMPLE_WHOLE,   /* small whole numbers, whose sum is exact in any order, so also in NCCL's */
    SAMPLE_ROUNDED, /* a wide range, whose sum depends on order and on rounding only once */
    SAMPLE_SPECIAL, /* signed zeros, subnormals, infinities, NaNs and all-ones words */
};

struct sample {
    /* Equal on all ranks. */
    size_t count;
    ncclDataType_t type;
    enum sample_values values;
    uint32_t seed;
    int ranks;

    /* This rank's own choices. */
    int rank;
    bool in_place;
    bool in_host_memory;
    size_t input_shift; /* elements past a 16-byte boundary */
    size_t output_shift;

    /* Set by sample_create. */
    void *input;
    void *output;
    CUdeviceptr memory;
};

/* Allocates and fills. */
void sample_create(struct sample *sample);
void sample_destroy(struct sample *sample);

/* Writes the inputs for the current seed, and poisons the output and the guards around both. */
void sample_fill(const struct sample *sample);

ncclResult_t sample_all_reduce(const struct sample *sample, ncclComm_t comm, CUstream stream);

/*
 * Ends the process unless the output is bit for bit the sum in rank order (any NaN for a NaN), and
 * all other bytes are as they were filled. After an in-place sample has been reduced `times` times,
 * the sum is that much larger.
 */
void sample_verify(const struct sample *sample, int times);

#endif
