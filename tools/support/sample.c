#include "tools/support/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/support/require.h"

enum { GUARD_BYTES = 64, POISON = 0xa5 };

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

static uint32_t special_bits(ncclDataType_t type, uint64_t choice) {
    const uint32_t sign = number_bytes(type) == 2 ? 0x8000 : 0x80000000;
    const uint32_t infinity = number_encode(type, INFINITY);
    const uint32_t specials[] = {0,        sign,         sign | 1,        1,
                                 infinity, infinity - 1, sign | infinity, sign | (sign - 1)};
    return specials[choice % (sizeof specials / sizeof specials[0])];
}

static uint32_t input_bits(const struct sample *sample, int rank, size_t index) {
    const uint64_t stream = (uint64_t)sample->seed << 32;
    const uint64_t random = mix(stream + index * 16 + (uint64_t)rank + 1);
    if (sample->values == SAMPLE_WHOLE)
        return number_encode(sample->type, (float)(random % 31) - 15);
    if (sample->values == SAMPLE_SPECIAL) {
        /* In half of the words, every rank and both halves have the same value. */
        const uint64_t common = mix(stream + index / 2 * 32);
        return special_bits(sample->type, common % 2 == 0 ? common / 2 : random);
    }
    const float fraction = (float)(int32_t)random / 0x1p31F;
    return number_encode(sample->type, fraction * (float)(1 << (random >> 32) % 12));
}

static uint32_t sum_bits(const struct sample *sample, size_t index, int times) {
    float sum = number_decode(sample->type, input_bits(sample, 0, index));
    for (int rank = 1; rank < sample->ranks; rank++)
        sum += number_decode(sample->type, input_bits(sample, rank, index));
    for (int time = 1; time < times; time++)
        sum *= (float)sample->ranks;
    return number_encode(sample->type, sum);
}

/* The memory holds the input and then the output, each between guards. */
static size_t half_bytes(const struct sample *sample) {
    return (sample->count * number_bytes(sample->type) / GUARD_BYTES + 4) * GUARD_BYTES;
}

static size_t offset_of(const struct sample *sample, const void *buffer) {
    return (uintptr_t)buffer - sample->memory;
}

/* The memory as it is filled. */
static char *new_image(const struct sample *sample) {
    char *image = malloc(2 * half_bytes(sample));
    REQUIRE(image != NULL, "out of memory");
    memset(image, POISON, 2 * half_bytes(sample));
    for (size_t i = 0; i < sample->count; i++)
        number_store(sample->type, image + offset_of(sample, sample->input), i,
                     input_bits(sample, sample->rank, i));
    return image;
}

void sample_create(struct sample *sample) {
    if (sample->in_host_memory) {
        void *host;
        MUST(cu.MemHostAlloc(&host, 2 * half_bytes(sample), CU_MEMHOSTALLOC_DEVICEMAP));
        sample->memory = (uintptr_t)host;
    } else {
        MUST(cu.MemAlloc(&sample->memory, 2 * half_bytes(sample)));
    }
    char *first = (char *)(uintptr_t)sample->memory + GUARD_BYTES;
    const size_t element = number_bytes(sample->type);
    sample->input = first + sample->input_shift * element;
    sample->output = sample->in_place ? sample->input
                                      : first + half_bytes(sample) + sample->output_shift * element;
    sample_fill(sample);
}

void sample_destroy(struct sample *sample) {
    if (sample->in_host_memory)
        MUST(cu.MemFreeHost((void *)(uintptr_t)sample->memory));
    else
        MUST(cu.MemFree(sample->memory));
}

void sample_fill(const struct sample *sample) {
    char *image = new_image(sample);
    gpu_copy(sample->memory, (uintptr_t)image, 2 * half_bytes(sample));
    free(image);
}

ncclResult_t sample_all_reduce(const struct sample *sample, ncclComm_t comm, CUstream stream) {
    return ncclAllReduce(sample->input, sample->output, sample->count, sample->type, ncclSum, comm,
                         stream);
}

void sample_verify(const struct sample *sample, int times) {
    const ncclDataType_t type = sample->type;
    const size_t bytes = 2 * half_bytes(sample);
    const size_t output = offset_of(sample, sample->output);
    char *expected = new_image(sample);
    char *actual = malloc(bytes);
    REQUIRE(actual != NULL, "out of memory");
    gpu_copy((uintptr_t)actual, sample->memory, bytes);

    for (size_t i = 0; i < sample->count; i++) {
        const uint32_t got = number_load(type, actual + output, i);
        const uint32_t sum = sum_bits(sample, i, times);
        REQUIRE(got == sum || (isnan(number_decode(type, got)) && isnan(number_decode(type, sum))),
                "rank %d of %d: element %zu of %zu %s is %#x, not %#x (seed %u)", sample->rank,
                sample->ranks, i, sample->count, number_name(type), got, sum, sample->seed);
        number_store(type, expected + output, i, got);
    }
    REQUIRE(memcmp(actual, expected, bytes) == 0, "rank %d of %d: %zu %s wrote outside the output",
            sample->rank, sample->ranks, sample->count, number_name(type));
    free(actual);
    free(expected);
}
