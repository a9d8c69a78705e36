#include "tools/support/gpu.h"

#include <unistd.h>

#include "tools/support/require.h"

struct gpu_functions cu;

int gpu_start(struct lamprey_reason *why) {
    if (!lamprey_driver_load(why))
        return 0;
#define FIND(name, version)                                                                        \
    cu.name = (PFN_cu##name##_v##version)lamprey_driver_find("cu" #name, version);
    GPU_FUNCTIONS(FIND)

    int count = 0;
    if (lamprey_driver_check(cu.Init(0), "starting the CUDA driver", why) &&
        lamprey_driver_check(cu.DeviceGetCount(&count), "counting GPUs", why) && count == 0)
        lamprey_refuse(why, "the CUDA driver sees no GPU");
    return count;
}

void gpu_use(int ordinal) {
    CUdevice device;
    CUcontext context;
    MUST(cu.DeviceGet(&device, ordinal));
    MUST(cu.DevicePrimaryCtxRetain(&context, device));
    MUST(cu.CtxSetCurrent(context));
}

CUstream gpu_new_stream(void) {
    CUstream stream;
    MUST(cu.StreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

void gpu_copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    MUST(cu.MemcpyAsync(to, from, bytes, CU_STREAM_LEGACY));
    MUST(cu.StreamSynchronize(CU_STREAM_LEGACY));
}

static void sleep_for(void *microseconds) {
    usleep((unsigned)(uintptr_t)microseconds);
}

void gpu_delay(CUstream stream, unsigned microseconds) {
    MUST(cu.LaunchHostFunc(stream, sleep_for, (void *)(uintptr_t)microseconds));
}

void gpu_begin_capture(CUstream stream) {
    MUST(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

CUgraphExec gpu_end_capture(CUstream stream) {
    CUgraph graph;
    CUgraphExec executable;
    MUST(cu.StreamEndCapture(stream, &graph));
    MUST(cu.GraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cu.GraphDestroy(graph));
    return executable;
}
