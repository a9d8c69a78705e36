#include "tools/support/numbers.h"

#include <math.h>
#include <string.h>

enum { NARROW_SIGN = 0x8000, NARROW_MAGNITUDE = 0x7fff };

static int fraction_bits(ncclDataType_t type) {
    return type == ncclFloat16 ? 10 : 7;
}

static int least_exponent(ncclDataType_t type) {
    return type == ncclFloat16 ? -14 : -126;
}

static uint32_t infinity_bits(ncclDataType_t type) {
    return type == ncclFloat16 ? 0x7c00 : 0x7f80;
}

size_t number_bytes(ncclDataType_t type) {
    return type == ncclFloat16 || type == ncclBfloat16 ? 2 : 4;
}

const char *number_name(ncclDataType_t type) {
    if (number_bytes(type) == 2)
        return type == ncclFloat16 ? "fp16" : "bf16";
    return type == ncclInt32 ? "int32" : "fp32";
}

float number_decode(ncclDataType_t type, uint32_t bits) {
    float value;
    if (type == ncclInt32)
        return (float)(int32_t)bits;
    if (type == ncclFloat32) {
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    const uint32_t magnitude = bits & NARROW_MAGNITUDE;
    const int width = fraction_bits(type);
    /* Subnormals share the scale of the first binade. */
    const int binade = magnitude >> width != 0 ? (int)(magnitude >> width) - 1 : 0;
    if (magnitude >= infinity_bits(type))
        value = magnitude == infinity_bits(type) ? INFINITY : NAN;
    else
        value = ldexpf((float)(magnitude - ((uint32_t)binade << width)),
                       least_exponent(type) + binade - width);
    return (bits & NARROW_SIGN) != 0 ? -value : value;
}

uint32_t number_encode(ncclDataType_t type, float value) {
    uint32_t bits;
    if (type == ncclInt32)
        return (uint32_t)(int32_t)value;
    if (type == ncclFloat32) {
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    if (isnan(value))
        return NARROW_MAGNITUDE;
    bits = infinity_bits(type);
    if (!isinf(value)) {
        const int least = least_exponent(type);
        const int width = fraction_bits(type);
        const int exponent = value != 0 && ilogbf(value) > least ? ilogbf(value) : least;
        const uint32_t rounded = ((uint32_t)(exponent - least) << width) +
                                 (uint32_t)nearbyintf(ldexpf(fabsf(value), width - exponent));
        bits = rounded < bits ? rounded : bits;
    }
    return signbit(value) ? bits | NARROW_SIGN : bits;
}

uint32_t number_load(ncclDataType_t type, const void *array, size_t index) {
    return number_bytes(type) == 2 ? ((const uint16_t *)array)[index]
                                   : ((const uint32_t *)array)[index];
}

void number_store(ncclDataType_t type, void *array, size_t index, uint32_t bits) {
    if (number_bytes(type) == 2)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else
        ((uint32_t *)array)[index] = bits;
}
