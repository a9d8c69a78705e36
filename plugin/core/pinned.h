/*
 * Host memory that this rank's kernels reach. It is our own mapping, since the driver frees its
 * allocations at exit and at a reset, while our threads still read them.
 */
#ifndef LAMPREY_CORE_PINNED_H
#define LAMPREY_CORE_PINNED_H

#include "plugin/core/driver.h"

/* Zeroed pages for munmap to free, or NULL. */
void *lamprey_pinned_map(size_t bytes);

/* For the current context, until cuMemHostUnregister. Accepts NULL, and fails. */
CUresult lamprey_pinned_register(void *pages, size_t bytes, CUdeviceptr *on_gpu);

#endif
