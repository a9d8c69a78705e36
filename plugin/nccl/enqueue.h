/* The calls that enqueue work: all-reduces that we serve, and all that NCCL does. */
#ifndef LAMPREY_NCCL_ENQUEUE_H
#define LAMPREY_NCCL_ENQUEUE_H

#include "plugin/nccl/request.h"

/* `config` is NCCL's per-call configuration or NULL, and `cohort` the caller's; see intercept.h. */
ncclResult_t lamprey_enqueue_all_reduce(struct lamprey_request *request, const void *config,
                                        int cohort);

#endif
