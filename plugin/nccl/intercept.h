/* Finds the NCCL that loaded us and takes over the program's calls to it. Safe from any thread. */
#ifndef LAMPREY_NCCL_INTERCEPT_H
#define LAMPREY_NCCL_INTERCEPT_H

#include "plugin/core/report.h"

/* `inside_nccl` is any address in that library. On success lamprey_nccl is valid. */
bool lamprey_intercept(const void *inside_nccl, struct lamprey_reason *why);

#endif
