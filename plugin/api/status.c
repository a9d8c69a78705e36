#include "plugin/api/status.h"

#include <stdarg.h>
#include <stdio.h>

#include "plugin/core/health.h"

static _Thread_local struct lamprey_account last;

const char *lamprey_last_message(void) {
    return last.text;
}

lamprey_status_t lamprey_status_fail(lamprey_status_t status, const char *format, ...) {
    struct lamprey_account message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    last = message;
    return status;
}

lamprey_status_t lamprey_fail(lamprey_status_t status, const char *message) {
    return lamprey_status_fail(status, "%s", message != NULL ? message : "");
}

lamprey_status_t lamprey_status_of_cuda(CUresult result, const char *action) {
    struct lamprey_reason why;
    return lamprey_driver_check(result, action, &why) ? LAMPREY_SUCCESS
                                                      : lamprey_fail(LAMPREY_ERROR_CUDA, why.text);
}

lamprey_status_t lamprey_status_start_driver(void) {
    struct lamprey_reason why;
    if (!lamprey_driver_load(&why))
        return lamprey_fail(LAMPREY_ERROR_CUDA, why.text);
    return lamprey_status_of_cuda(lamprey_cu.Init(0), "starting the CUDA driver");
}

lamprey_status_t lamprey_status_find_device(int ordinal, CUdevice *device) {
    int count = 0;
    LAMPREY_ENSURE(lamprey_status_start_driver());
    LAMPREY_ENSURE(lamprey_status_of_cuda(lamprey_cu.DeviceGetCount(&count), "counting GPUs"));
    LAMPREY_DEMAND(ordinal >= 0 && ordinal < count, "there is no device %d; this process sees %d",
                   ordinal, count);
    return lamprey_status_of_cuda(lamprey_cu.DeviceGet(device, ordinal), "finding the GPU");
}
