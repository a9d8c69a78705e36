/* Words and quantities as users write them, in any letter case. */
#ifndef LAMPREY_CORE_TEXT_H
#define LAMPREY_CORE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* Keeps every offset into a region within the kernels' 32 bits. */
#define LAMPREY_LARGEST_MAX_BYTES (UINT64_C(64) << 20)
#define LAMPREY_EXPECTED_SIZE "a size from 0 to 64M such as 65536, 512K or 2M"

/* A list of these ends with a null text. */
struct lamprey_word {
    const char *text;
    uint64_t value;
};

/* Each sets *value only on success. */

bool lamprey_text_word(const char *text, const struct lamprey_word *words, uint64_t *value);

/* Digits, then one of `units`, whose value multiplies them. */
bool lamprey_text_quantity(const char *text, const struct lamprey_word *units, uint64_t least,
                           uint64_t most, uint64_t *value);

bool lamprey_text_number(const char *text, uint64_t least, uint64_t most, uint64_t *value);
bool lamprey_text_bytes(const char *text, uint64_t most, uint64_t *value);
/* The same for a message. */
bool lamprey_text_size(const char *text, uint64_t *value);

/* Gives an enum lamprey_algorithm. */
bool lamprey_text_algorithm(const char *text, uint64_t *value);

struct lamprey_label {
    char text[32];
};

/* Such as 512 or 8K, as settings, options and tuning files take them. */
struct lamprey_label lamprey_text_of_size(uint64_t bytes);

#endif
