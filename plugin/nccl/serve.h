/* Takes an all-reduce for our kernels, if it is one for them. */
#ifndef LAMPREY_NCCL_SERVE_H
#define LAMPREY_NCCL_SERVE_H

#include "plugin/nccl/request.h"

/*
 * For a request on a fast path. False leaves it to NCCL, with the reason as its path. Otherwise
 * *result is what the program should see.
 */
bool lamprey_serve(struct lamprey_comm *comm, struct lamprey_request *request,
                   ncclResult_t *result);

#endif
