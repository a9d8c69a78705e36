#include "tests/gpu/kernels.h"

#include "tools/support/require.h"

extern const unsigned char test_fatbin[];

CUfunction test_kernel(const char *name) {
    static CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    if (library == NULL)
        MUST(cu.LibraryLoadData(&library, test_fatbin, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cu.LibraryGetKernel(&kernel, library, name));
    MUST(cu.KernelGetFunction(&function, kernel));
    return function;
}

int test_gpu_attribute(CUdevice_attribute attribute) {
    CUdevice device;
    int value;
    MUST(cu.CtxGetDevice(&device));
    MUST(cu.DeviceGetAttribute(&value, attribute, device));
    return value;
}

void test_launch(struct test_launch launch, void **parameters) {
    CUlaunchAttribute dependent = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {
        .gridDimX = launch.blocks,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = launch.threads,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = launch.shared_bytes,
        .hStream = launch.stream,
        .attrs = &dependent,
        .numAttrs = launch.is_dependent &&
                    test_gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9};
    if (launch.shared_bytes != 0) {
        const PFN_cuFuncSetAttribute_v9000 set = lamprey_driver_find("cuFuncSetAttribute", 9000);
        MUST(set(launch.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 (int)launch.shared_bytes));
    }
    MUST(cu.LaunchKernelEx(&config, launch.function, parameters, NULL));
}
