/* The forms that results take. */
#ifndef LAMPREY_TOOLS_OUTPUT_H
#define LAMPREY_TOOLS_OUTPUT_H

#include <stdio.h>

#include "tools/measure/trial.h"

/* On stdout, for one trial. */
void table_print_bench(const struct options *options, const struct trial *trial);
void table_print_tune(const struct options *options, const struct trial *trial);

void json_write(FILE *file, const struct results *results);
void svg_write(FILE *file, const struct results *results);
void tuning_write(FILE *file, const struct results *results);

/* From a trial of the forced algorithms. A size at which NCCL wins is beyond the limits. */
struct lamprey_limits tuning_choose(const struct options *options, const struct trial *trial);

#endif
