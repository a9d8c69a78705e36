/* Float formats on the host, written from their definitions and apart from the kernels' code. */
#ifndef LAMPREY_TOOLS_NUMBERS_H
#define LAMPREY_TOOLS_NUMBERS_H

#include <nccl.h>
#include <stddef.h>
#include <stdint.h>

/* For fp32, fp16, bf16 and int32. */
size_t number_bytes(ncclDataType_t type);
const char *number_name(ncclDataType_t type);
float number_decode(ncclDataType_t type, uint32_t bits);
/* Rounds to nearest, ties to even. */
uint32_t number_encode(ncclDataType_t type, float value);

uint32_t number_load(ncclDataType_t type, const void *array, size_t index);
void number_store(ncclDataType_t type, void *array, size_t index, uint32_t bits);

#endif
