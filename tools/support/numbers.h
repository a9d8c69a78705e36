/*
 * NCCL's types and operations on the host, written from their definitions and apart from the
 * kernels' code. An element travels as its bits.
 */
#ifndef LAMPREY_TOOLS_NUMBERS_H
#define LAMPREY_TOOLS_NUMBERS_H

#include <nccl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t number_bytes(ncclDataType_t type);
const char *number_name(ncclDataType_t type);
bool number_is_float(ncclDataType_t type);
uint64_t number_top_bit(ncclDataType_t type);
/* The bits of a float type's largest finite number. */
uint64_t number_largest(ncclDataType_t type);

/* For the float types. Encoding rounds to nearest, ties to even; finite fp8 saturates. */
double number_decode(ncclDataType_t type, uint64_t bits);
uint64_t number_encode(ncclDataType_t type, double value);

/* Equal bits, or two NaNs. */
bool number_matches(ncclDataType_t type, uint64_t left, uint64_t right);

/* What docs/arithmetic.md promises for these elements. */
uint64_t number_reduce(ncclDataType_t type, ncclRedOp_t op, const uint64_t *by_rank, int ranks);

uint64_t number_load(ncclDataType_t type, const void *array, size_t index);
void number_store(ncclDataType_t type, void *array, size_t index, uint64_t bits);

#endif
