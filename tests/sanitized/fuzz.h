/* What the fuzz targets share. In them, a REQUIRE that fails aborts, so that the input is kept. */
#ifndef LAMPREY_TESTS_FUZZ_H
#define LAMPREY_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#include "tools/support/require.h"

/* The two sides of the linker's --wrap=name. */
#define WRAPPER_OF(name) __asm__("__wrap_" #name)
#define ORIGINAL_OF(name) __asm__("__real_" #name)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is left of an input. Past its end come zeros. */
struct fuzz_input {
    const uint8_t *data;
    size_t size;
};

uint8_t fuzz_take_byte(struct fuzz_input *input);

int fuzz_count_open_files(void);

/* Neither empty nor terminated, so that only a real reason passes fuzz_require_reason. */
struct lamprey_reason fuzz_unset_reason(void);
void fuzz_require_reason(const struct lamprey_reason *why);

#endif
