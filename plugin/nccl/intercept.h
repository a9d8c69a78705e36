/*
 * Adopts the program's NCCL and takes over the calls to it. The wrappers can forward to one NCCL
 * only: the first that comes up. Safe from any thread.
 */
#ifndef LAMPREY_NCCL_INTERCEPT_H
#define LAMPREY_NCCL_INTERCEPT_H

#include "plugin/core/report.h"

enum { LAMPREY_FIRST_NCCL_SERVED = 22803 };

/*
 * `inside_nccl` is any address in that library. On success lamprey_nccl is valid.
 *
 * The objects that one call newly rebinds form a cohort, and *cohorts is how many there are so far.
 * A communicator must not serve a later cohort: its peers may not have rebound those objects.
 */
bool lamprey_intercept(const void *inside_nccl, int *cohorts, struct lamprey_reason *why);

/* For our exports: the wrapper of `original`, NCCL's function `name`; or NULL for none. */
void *lamprey_intercept_wrapper(const void *original, const char *name);

/* An address in the adopted NCCL, or NULL. */
const void *lamprey_intercept_adopted(void);

#endif
