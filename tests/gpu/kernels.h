/* Launches the kernels of kernels.cu. */
#ifndef LAMPREY_TESTS_GPU_KERNELS_H
#define LAMPREY_TESTS_GPU_KERNELS_H

#include "tools/support/gpu.h"

struct test_launch {
    CUfunction function;
    CUstream stream;
    unsigned blocks;
    unsigned threads;
    unsigned shared_bytes;
    bool is_dependent; /* where the GPU has such launches */
};

/* Call before any kernel waits for a peer, since loading can wait for the GPU. */
CUfunction test_kernel(const char *name);

void test_launch(struct test_launch launch, void **parameters);

int test_gpu_attribute(CUdevice_attribute attribute);

#endif
