/* As much of the CUDA runtime as the example uses, over the stand-in's driver. */
#include <cuda_runtime_api.h>

#include "tools/support/gpu.h"

cudaError_t cudaGetDeviceCount(int *count) {
    *count = gpu_start(&(struct lamprey_reason){""});
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
    gpu_use(device);
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
    return (cudaError_t)cu.StreamCreate(pStream, CU_STREAM_NON_BLOCKING);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return (cudaError_t)cu.StreamSynchronize(stream);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return (cudaError_t)cu.MemAlloc((CUdeviceptr *)devPtr, size);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    (void)kind;
    return (cudaError_t)cu.MemcpyAsync((uintptr_t)dst, (uintptr_t)src, count, stream);
}
