#ifndef LAMPREY_CORE_HASH_H
#define LAMPREY_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define LAMPREY_HASH_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a. Pass an earlier result as `hash` to cover several pieces. */
static inline uint64_t lamprey_hash(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t lamprey_hash_word(uint64_t hash, uint64_t word) {
    for (size_t i = 0; i < sizeof word; i++)
        hash = lamprey_hash(hash, &(unsigned char){(unsigned char)(word >> 8 * i)}, 1);
    return hash;
}

#endif
