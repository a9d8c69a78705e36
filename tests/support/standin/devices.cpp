// Devices and contexts.
#include <cstdio>
#include <vector>

#include "tests/support/standin/driver.hpp"

namespace standin {
namespace {

constexpr int kMpsEnabled = 133; // headers before CUDA 12.3 lack the attribute

CUctx_st contexts[kMaxGpus];
thread_local std::vector<CUcontext> context_stack;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult check_device(CUdevice device) {
    return device >= 0 && device < device_count()
               ? CUDA_SUCCESS
               : violation(CUDA_ERROR_INVALID_DEVICE, "no such device");
}

} // namespace

CUcontext current_context() {
    return context_stack.empty() ? nullptr : context_stack.back();
}

CUresult Init(unsigned /*flags*/) {
    return device_count() > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult DriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult DeviceGetCount(int *count) {
    *count = device_count();
    return CUDA_SUCCESS;
}

CUresult DeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return check_device(ordinal);
}

CUresult DeviceGetName(char *name, int length, CUdevice device) {
    const char *chosen = std::getenv("STANDIN_NAME");
    std::snprintf(name, length, "%s", chosen != nullptr ? chosen : "CPU stand-in");
    return check_device(device);
}

CUresult DeviceGetUuid(CUuuid *uuid, CUdevice device) {
    *uuid = uuid_of(gpu_of_device(device));
    return check_device(device);
}

CUresult DeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = architecture() / 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = architecture() % 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = kMultiprocessors;
    else if (attribute == kMpsEnabled)
        *value = std::getenv("CUDA_MPS_PIPE_DIRECTORY") != nullptr;
    else
        return violation(CUDA_ERROR_NOT_SUPPORTED, "an attribute that is not modelled");
    return check_device(device);
}

CUresult DeviceCanAccessPeer(int *reaches, CUdevice device, CUdevice peer) {
    LAMPREY_TRY(check_device(device));
    *reaches = device != peer && has_peer_access(gpu_of_device(device), gpu_of_device(peer));
    return check_device(peer);
}

CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    LAMPREY_TRY(check_device(device));
    contexts[device].device = device;
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

CUresult DevicePrimaryCtxRelease(CUdevice device) {
    return check_device(device);
}

CUresult CtxGetCurrent(CUcontext *context) {
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult CtxSetCurrent(CUcontext context) {
    if (!context_stack.empty())
        context_stack.pop_back();
    if (context != nullptr)
        context_stack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult CtxPushCurrent(CUcontext context) {
    context_stack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult CtxPopCurrent(CUcontext *context) {
    *context = current_context();
    LAMPREY_TRY(require_context(*context, "a pop"));
    context_stack.pop_back();
    return CUDA_SUCCESS;
}

CUresult CtxGetDevice(CUdevice *device) {
    LAMPREY_TRY(require_context(current_context(), "a query of the device"));
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    std::swap(*mode, capture_mode);
    return CUDA_SUCCESS;
}

} // namespace standin
