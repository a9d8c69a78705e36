/*
 * The CUDA driver for tools and tests. It is loaded at run time like the plugin's, so a program
 * starts on a machine without one, and runs unchanged on the stand-in.
 */
#ifndef LAMPREY_TOOLS_GPU_H
#define LAMPREY_TOOLS_GPU_H

#include "plugin/core/driver.h"

/* What programs need beyond the plugin's own functions. */
#define GPU_CLIENT_FUNCTIONS(X)                                                                    \
    X(CtxSetCurrent, 4000)                                                                         \
    X(MemAllocHost, 3020)                                                                          \
    X(MemHostAlloc, 2020)                                                                          \
    X(MemFreeHost, 2000)                                                                           \
    X(MemGetInfo, 3020)                                                                            \
    X(MemAllocAsync, 11020)                                                                        \
    X(MemFreeAsync, 11020)                                                                         \
    X(MemcpyAsync, 4000)                                                                           \
    X(LaunchHostFunc, 10000)                                                                       \
    X(EventElapsedTime, 2000)                                                                      \
    X(StreamBeginCapture, 10010)                                                                   \
    X(StreamEndCapture, 10000)                                                                     \
    X(GraphInstantiateWithFlags, 11040)                                                            \
    X(GraphLaunch, 10000)                                                                          \
    X(GraphDestroy, 10000)                                                                         \
    X(GraphExecDestroy, 10000)

#define GPU_FUNCTIONS(X) LAMPREY_DRIVER_FUNCTIONS(X) GPU_CLIENT_FUNCTIONS(X)

struct gpu_functions {
    GPU_FUNCTIONS(LAMPREY_DRIVER_FIELD)
};

extern struct gpu_functions cu;

/* Fills `cu` and returns the number of GPUs; with none, *why says why. */
int gpu_start(struct lamprey_reason *why);

/* Makes the primary context of this device current. */
void gpu_use(int ordinal);

CUstream gpu_new_stream(void);

/* Between any two kinds of memory, without waiting for other streams. */
void gpu_copy(CUdeviceptr to, CUdeviceptr from, size_t bytes);

/* Holds the stream up. */
void gpu_delay(CUstream stream, unsigned microseconds);

void gpu_begin_capture(CUstream stream);
CUgraphExec gpu_end_capture(CUstream stream);

#endif
