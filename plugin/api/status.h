/* Statuses with their messages, which are kept for each thread. */
#ifndef LAMPREY_API_STATUS_H
#define LAMPREY_API_STATUS_H

#include "include/lamprey.h"
#include "plugin/core/driver.h"

/* For `return lamprey_status_fail(...)`. The arguments may quote the previous message. */
lamprey_status_t lamprey_status_fail(lamprey_status_t status, const char *format, ...)
    LAMPREY_PRINTF(2);

lamprey_status_t lamprey_status_of_cuda(CUresult result, const char *action);

/* Loads and starts the driver. */
lamprey_status_t lamprey_status_start_driver(void);

lamprey_status_t lamprey_status_find_device(int ordinal, CUdevice *device);

/* Returns from the calling function unless the call succeeds. */
#define LAMPREY_ENSURE(call)                                                                       \
    do {                                                                                           \
        const lamprey_status_t ensured = (call);                                                   \
        if (ensured != LAMPREY_SUCCESS)                                                            \
            return ensured;                                                                        \
    } while (0)

/* The same for a condition on the arguments. */
#define LAMPREY_DEMAND(condition, ...)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            lamprey_status_fail(LAMPREY_ERROR_ARGUMENT, __VA_ARGS__);                              \
            return LAMPREY_ERROR_ARGUMENT;                                                         \
        }                                                                                          \
    } while (0)

#endif
