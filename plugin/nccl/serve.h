/* Takes an all-reduce for our kernels, if it is one for them. */
#ifndef LAMPREY_NCCL_SERVE_H
#define LAMPREY_NCCL_SERVE_H

#include "plugin/nccl/request.h"

/* False leaves the request to NCCL. Otherwise *result is what the program should see. */
bool lamprey_serve(struct lamprey_comm *comm, const struct lamprey_request *request,
                   ncclResult_t *result);

#endif
