/* Buffers from each of the allocators that programs use. */
#ifndef LAMPREY_TOOLS_MEMORY_H
#define LAMPREY_TOOLS_MEMORY_H

#include "tools/support/gpu.h"

enum memory_kind {
    MEMORY_PLAIN,  /* as from cudaMalloc */
    MEMORY_MAPPED, /* from cuMemMap */
    MEMORY_POOLED, /* as from cudaMallocAsync */
    MEMORY_PINNED, /* on the host */
    MEMORY_KINDS
};

CUdeviceptr memory_allocate(enum memory_kind kind, size_t bytes);
void memory_free(enum memory_kind kind, CUdeviceptr address, size_t bytes);

/* Puts other physical memory behind a MEMORY_MAPPED buffer. */
void memory_remap(CUdeviceptr address, size_t bytes);

#endif
