/* Checks for tools and tests, which end the process with a message when they fail. */
#ifndef LAMPREY_TOOLS_REQUIRE_H
#define LAMPREY_TOOLS_REQUIRE_H

#include "plugin/core/report.h"

_Noreturn void fail_at(const char *file, int line, const char *format, ...) LAMPREY_PRINTF(3);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

/* For the CUDA driver and for NCCL, where 0 is success. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        const int status = (int)(call);                                                            \
        REQUIRE(status == 0, "%s returned %d", #call, status);                                     \
    } while (0)

#endif
