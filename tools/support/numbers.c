#include "tools/support/numbers.h"

#include <math.h>
#include <string.h>

static const struct format {
    const char *name;
    size_t bytes;
    enum { UNSIGNED, SIGNED, FLOATING } kind;
    int fraction_bits;
    int least_exponent;
    uint64_t largest;
} formats[] = {
    [ncclInt8] = {"int8", 1, SIGNED, 0, 0, 0},
    [ncclUint8] = {"uint8", 1, UNSIGNED, 0, 0, 0},
    [ncclInt32] = {"int32", 4, SIGNED, 0, 0, 0},
    [ncclUint32] = {"uint32", 4, UNSIGNED, 0, 0, 0},
    [ncclInt64] = {"int64", 8, SIGNED, 0, 0, 0},
    [ncclUint64] = {"uint64", 8, UNSIGNED, 0, 0, 0},
    [ncclFloat8e4m3] = {"e4m3", 1, FLOATING, 3, -6, 0x7e},
    [ncclFloat8e5m2] = {"e5m2", 1, FLOATING, 2, -14, 0x7b},
    [ncclFloat16] = {"fp16", 2, FLOATING, 10, -14, 0x7bff},
    [ncclBfloat16] = {"bf16", 2, FLOATING, 7, -126, 0x7f7f},
    [ncclFloat32] = {"fp32", 4, FLOATING, 23, -126, 0x7f7fffff},
    [ncclFloat64] = {"fp64", 8, FLOATING, 52, -1022, 0x7fefffffffffffff},
};

size_t number_bytes(ncclDataType_t type) {
    return formats[type].bytes;
}

const char *number_name(ncclDataType_t type) {
    return formats[type].name;
}

bool number_is_float(ncclDataType_t type) {
    return formats[type].kind == FLOATING;
}

uint64_t number_top_bit(ncclDataType_t type) {
    return UINT64_C(1) << (8 * formats[type].bytes - 1);
}

uint64_t number_largest(ncclDataType_t type) {
    return formats[type].largest;
}

union single {
    float value;
    uint32_t bits;
};

union wide {
    double value;
    uint64_t bits;
};

double number_decode(ncclDataType_t type, uint64_t bits) {
    if (type == ncclFloat32)
        return (union single){.bits = (uint32_t)bits}.value;
    if (type == ncclFloat64)
        return (union wide){.bits = bits}.value;
    const struct format *format = &formats[type];
    const uint64_t magnitude = bits & ~number_top_bit(type);
    const int width = format->fraction_bits;
    /* Subnormals share the scale of the first binade. */
    const int binade = magnitude >> width != 0 ? (int)(magnitude >> width) - 1 : 0;
    double value = NAN;
    if (magnitude <= format->largest)
        value = ldexp((double)(magnitude - ((uint64_t)binade << width)),
                      format->least_exponent + binade - width);
    else if (magnitude == format->largest + 1 && type != ncclFloat8e4m3)
        value = INFINITY;
    return magnitude != bits ? -value : value;
}

uint64_t number_encode(ncclDataType_t type, double value) {
    if (type == ncclFloat32)
        return (union single){.value = (float)value}.bits;
    if (type == ncclFloat64)
        return (union wide){.value = value}.bits;
    if (isnan(value))
        return number_top_bit(type) - 1;
    const struct format *format = &formats[type];
    const bool saturates = type == ncclFloat8e4m3 || (type == ncclFloat8e5m2 && !isinf(value));
    uint64_t bits = saturates ? format->largest : format->largest + 1;
    if (!isinf(value)) {
        const int least = format->least_exponent;
        const int width = format->fraction_bits;
        const int exponent = value != 0 && ilogb(value) > least ? ilogb(value) : least;
        const uint64_t rounded = ((uint64_t)(exponent - least) << width) +
                                 (uint64_t)nearbyint(ldexp(fabs(value), width - exponent));
        bits = rounded < bits ? rounded : bits;
    }
    return signbit(value) ? bits | number_top_bit(type) : bits;
}

bool number_matches(ncclDataType_t type, uint64_t left, uint64_t right) {
    return left == right || (number_is_float(type) && isnan(number_decode(type, left)) &&
                             isnan(number_decode(type, right)));
}

static uint64_t reduce_integers(ncclDataType_t type, ncclRedOp_t op, const uint64_t *by_rank,
                                int ranks) {
    const uint64_t mask = 2 * number_top_bit(type) - 1;
    /* With this bit flipped, signed numbers sort like unsigned ones. */
    const uint64_t sign = formats[type].kind == SIGNED ? number_top_bit(type) : 0;
    uint64_t total = by_rank[0];
    for (int rank = 1; rank < ranks; rank++) {
        const uint64_t next = by_rank[rank];
        if (op == ncclMin || op == ncclMax)
            total = ((next ^ sign) < (total ^ sign)) == (op == ncclMin) ? next : total;
        else
            total = (op == ncclProd ? total * next : total + next) & mask;
    }
    if (op != ncclAvg)
        return total;
    return (total & sign) != 0 ? -((-total & mask) / (uint64_t)ranks) & mask
                               : total / (uint64_t)ranks;
}

/* A double has enough bits that rounding its result to fp32 equals working in fp32. */
static double accumulated(ncclDataType_t type, double value) {
    return type == ncclFloat64 ? value : (float)value;
}

static double combine(ncclRedOp_t op, double left, double right) {
    if (op != ncclMin && op != ncclMax)
        return op == ncclProd ? left * right : left + right;
    /* libm may return either of two zeros. */
    if (left == 0 && right == 0)
        return (signbit(left) != 0) == (op == ncclMin) ? left : right;
    /* And a NaN, if it is a signalling one. */
    if (isnan(left) || isnan(right))
        return isnan(left) ? right : left;
    return op == ncclMin ? fmin(left, right) : fmax(left, right);
}

static double fold(ncclDataType_t type, ncclRedOp_t op, const uint64_t *by_rank, int ranks,
                   double scale) {
    double total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const double next = accumulated(type, number_decode(type, by_rank[rank]) * scale);
        total = rank == 0 ? next : accumulated(type, combine(op, total, next));
    }
    return total;
}

uint64_t number_reduce(ncclDataType_t type, ncclRedOp_t op, const uint64_t *by_rank, int ranks) {
    if (!number_is_float(type))
        return reduce_integers(type, op, by_rank, ranks);
    double total = fold(type, op, by_rank, ranks, 1);
    if (op == ncclAvg)
        total = isfinite(total) ? total / ranks
                                : fold(type, op, by_rank, ranks, 0.125) / (ranks * 0.125);
    return number_encode(type, accumulated(type, total));
}

/* Every host that CUDA runs on is little-endian. */

uint64_t number_load(ncclDataType_t type, const void *array, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * number_bytes(type), number_bytes(type));
    return bits;
}

void number_store(ncclDataType_t type, void *array, size_t index, uint64_t bits) {
    memcpy((char *)array + index * number_bytes(type), &bits, number_bytes(type));
}
