/* Finds the NCCL that loaded us and takes over the program's calls to it. Safe from any thread. */
#ifndef LAMPREY_NCCL_INTERCEPT_H
#define LAMPREY_NCCL_INTERCEPT_H

#include "plugin/core/report.h"

/*
 * `inside_nccl` is any address in that library. On success lamprey_nccl is valid.
 *
 * The objects that one call newly rebinds form a cohort, and *cohorts is how many there are so far.
 * A communicator must not serve a later cohort: its peers may not have rebound those objects.
 */
bool lamprey_intercept(const void *inside_nccl, int *cohorts, struct lamprey_reason *why);

#endif
