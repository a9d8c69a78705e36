#include "tools/support/inputs.h"

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

static uint64_t special_bits(ncclDataType_t type, uint64_t choice) {
    const uint64_t sign = number_top_bit(type);
    const uint64_t all_ones = 2 * sign - 1;
    const uint64_t largest = number_is_float(type) ? number_largest(type) : sign - 1;
    const uint64_t low_half = all_ones >> 4 * number_bytes(type);
    const uint64_t specials[] = {
        0, sign, sign | 1, 1, largest, all_ones, largest + 1, sign | (largest + 1), low_half};
    return specials[choice % (sizeof specials / sizeof specials[0])];
}

/* Any eight of these give a result that the type holds exactly, in any order. */
static double whole_value(const struct sample *sample, uint64_t random) {
    static const double factors[] = {1, -1, 2, 0.5};
    const uint64_t most = number_bytes(sample->type) == 1 ? 1 : 15;
    return sample->op == ncclProd ? factors[random % 4]
                                  : (double)(random % (2 * most + 1)) - (double)most;
}

static double rounded_value(const struct sample *sample, uint64_t random) {
    const uint64_t binades = sample->op == ncclProd ? 3 : number_bytes(sample->type) == 1 ? 10 : 12;
    return (double)(int64_t)random / 0x1p63 * (double)(1 << (random & 0xff) % binades);
}

uint64_t input_bits(const struct sample *sample, int rank, size_t index) {
    const ncclDataType_t type = sample->type;
    if (sample->values == SAMPLE_GIVEN)
        return sample->given[index % sample->given_count][rank];
    const uint64_t stream = (uint64_t)sample->seed << 32;
    const uint64_t random = mix(stream + index * 16 + (uint64_t)rank + 1);
    if (sample->values == SAMPLE_SPECIAL) {
        /* In half of the 8-byte words, every rank and element has the same value. */
        const uint64_t common = mix(stream + index * number_bytes(type) / 8 * 32);
        return special_bits(type, common % 2 == 0 ? common / 2 : random);
    }
    if (!number_is_float(type))
        return random & (2 * number_top_bit(type) - 1);
    return number_encode(type, sample->values == SAMPLE_WHOLE ? whole_value(sample, random)
                                                              : rounded_value(sample, random));
}
