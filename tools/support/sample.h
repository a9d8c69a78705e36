/* One all-reduce's buffers on one rank, with inputs that every rank can work out for the others. */
#ifndef LAMPREY_TOOLS_SAMPLE_H
#define LAMPREY_TOOLS_SAMPLE_H

#include "tools/support/memory.h"
#include "tools/support/numbers.h"

enum { SAMPLE_MAX_RANKS = 16 };

/* Integers take any value under the first two. */
enum sample_values {
    SAMPLE_WHOLE,   /* small numbers, whose result is exact in any order, so also in NCCL's */
    SAMPLE_ROUNDED, /* a wide range, whose result depends on order and on rounding only once */
    SAMPLE_SPECIAL, /* signed zeros, subnormals, extremes, infinities, NaNs and all-ones words */
    SAMPLE_GIVEN,   /* the rows of `given`, over and over */
};

struct sample {
    /* Equal on all ranks. */
    size_t count;
    ncclDataType_t type;
    ncclRedOp_t op;
    const uint64_t (*given)[SAMPLE_MAX_RANKS]; /* a row holds one element's bits by rank */
    size_t given_count;
    size_t period; /* if set, the values repeat after this many, which is quicker to check */
    enum sample_values values;
    uint32_t seed;
    int ranks;

    /* This rank's own choices. */
    int rank;
    enum memory_kind kind;
    bool in_place;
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

/* Fills sample_bytes of the caller's memory instead. */
void sample_place(struct sample *sample, CUdeviceptr memory);
size_t sample_bytes(const struct sample *sample);

/* Writes the inputs for the current seed, and poisons the output and the guards around both. */
void sample_fill(const struct sample *sample);

/* Moves a MEMORY_MAPPED sample to other physical memory, and fills that. */
void sample_remap(const struct sample *sample);

ncclResult_t sample_all_reduce(const struct sample *sample, ncclComm_t comm, CUstream stream);

/*
 * Ends the process unless the output matches number_reduce, and all other bytes are as they were
 * filled. An in-place sample may have been reduced several `times`.
 */
void sample_verify(const struct sample *sample, int times);

#endif
