#include "tools/support/sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/support/inputs.h"
#include "tools/support/require.h"

enum { GUARD_BYTES = 256, POISON = 0xa5 };

static uint64_t expected_bits(const struct sample *sample, size_t index, int times) {
    uint64_t by_rank[SAMPLE_MAX_RANKS];
    uint64_t result = 0;
    for (int time = 0; time < times; time++) {
        for (int rank = 0; rank < sample->ranks; rank++)
            by_rank[rank] = time == 0 ? input_bits(sample, rank, index) : result;
        result = number_reduce(sample->type, sample->op, by_rank, sample->ranks);
    }
    return result;
}

/* The memory holds the input and then the output, each between guards. */
static size_t half_bytes(const struct sample *sample) {
    return (sample->count * number_bytes(sample->type) / GUARD_BYTES + 4) * GUARD_BYTES;
}

size_t sample_bytes(const struct sample *sample) {
    return 2 * half_bytes(sample);
}

static size_t offset_of(const struct sample *sample, const void *buffer) {
    return (uintptr_t)buffer - sample->memory;
}

static bool is_repeat(const struct sample *sample, size_t index) {
    return sample->period != 0 && index >= sample->period;
}

/* The memory as it is filled. */
static char *new_image(const struct sample *sample) {
    char *image = malloc(sample_bytes(sample));
    REQUIRE(image != NULL, "out of memory");
    memset(image, POISON, sample_bytes(sample));
    char *input = image + offset_of(sample, sample->input);
    for (size_t i = 0; i < sample->count; i++)
        number_store(sample->type, input, i,
                     is_repeat(sample, i) ? number_load(sample->type, input, i - sample->period)
                                          : input_bits(sample, sample->rank, i));
    return image;
}

void sample_create(struct sample *sample) {
    sample_place(sample, memory_allocate(sample->kind, sample_bytes(sample)));
}

void sample_place(struct sample *sample, CUdeviceptr memory) {
    sample->memory = memory;
    char *first = (char *)(uintptr_t)sample->memory + GUARD_BYTES;
    const size_t element = number_bytes(sample->type);
    sample->input = first + sample->input_shift * element;
    sample->output = sample->in_place ? sample->input
                                      : first + half_bytes(sample) + sample->output_shift * element;
    sample_fill(sample);
}

void sample_destroy(struct sample *sample) {
    memory_free(sample->kind, sample->memory, sample_bytes(sample));
}

void sample_fill(const struct sample *sample) {
    char *image = new_image(sample);
    gpu_copy(sample->memory, (uintptr_t)image, sample_bytes(sample));
    free(image);
}

void sample_remap(const struct sample *sample) {
    memory_remap(sample->memory, sample_bytes(sample));
    sample_fill(sample);
}

ncclResult_t sample_all_reduce(const struct sample *sample, ncclComm_t comm, CUstream stream) {
    return ncclAllReduce(sample->input, sample->output, sample->count, sample->type, sample->op,
                         comm, stream);
}

void sample_verify(const struct sample *sample, int times) {
    const ncclDataType_t type = sample->type;
    const size_t bytes = sample_bytes(sample);
    const size_t output = offset_of(sample, sample->output);
    char *expected = new_image(sample);
    char *actual = malloc(bytes);
    REQUIRE(actual != NULL, "out of memory");
    gpu_copy((uintptr_t)actual, sample->memory, bytes);

    for (size_t i = 0; i < sample->count; i++) {
        const uint64_t got = number_load(type, actual + output, i);
        const uint64_t right = is_repeat(sample, i)
                                   ? number_load(type, expected + output, i - sample->period)
                                   : expected_bits(sample, i, times);
        REQUIRE(number_matches(type, got, right),
                "rank %d of %d: element %zu of %zu %s under op %d is %#" PRIx64 ", not %#" PRIx64
                " (seed %u)",
                sample->rank, sample->ranks, i, sample->count, number_name(type), sample->op, got,
                right, sample->seed);
        number_store(type, expected + output, i, got);
    }
    REQUIRE(memcmp(actual, expected, bytes) == 0, "rank %d of %d: %zu %s wrote outside the output",
            sample->rank, sample->ranks, sample->count, number_name(type));
    free(actual);
    free(expected);
}
