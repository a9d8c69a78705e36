/* The values of a sample, which every rank can work out for the others. */
#ifndef LAMPREY_TOOLS_INPUTS_H
#define LAMPREY_TOOLS_INPUTS_H

#include "tools/support/sample.h"

uint64_t input_bits(const struct sample *sample, int rank, size_t index);

#endif
