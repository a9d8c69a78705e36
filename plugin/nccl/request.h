/* One ncclAllReduce call, and whether it is of a kind that we serve. */
#ifndef LAMPREY_NCCL_REQUEST_H
#define LAMPREY_NCCL_REQUEST_H

#include "plugin/core/ledger.h"
#include "plugin/nccl/comm.h"

struct lamprey_request {
    const void *input;
    void *output;
    size_t count;
    ncclDataType_t type;
    ncclRedOp_t op;
    ncclComm_t handle;
    cudaStream_t stream;
    /* Set by lamprey_request_classify. Whoever then declines the call changes the path. */
    enum lamprey_path path;
    unsigned size_class;
    bool is_later_piece; /* of a call that has been counted */
};

/* Of a valid call, looks only at what is equal on all ranks: count, type, op and the plan. */
void lamprey_request_classify(struct lamprey_request *request, const struct lamprey_comm *comm);

/* False for a call that needs no peer: an empty one, or one that NCCL refuses. */
bool lamprey_request_describe(const struct lamprey_request *request,
                              struct lamprey_arguments *arguments);

/* Cuts off as much of a request on a fast path as one kernel takes. */
struct lamprey_request lamprey_request_take_piece(struct lamprey_request *rest,
                                                  const struct lamprey_comm *comm);

/* Adds such a piece to the team's open batch, and counts it. Needs comm->lock. */
ncclResult_t lamprey_request_launch(const struct lamprey_request *request,
                                    struct lamprey_comm *comm);

/* Counts the request under its path and hands it to NCCL. `config` and `comm` may be NULL. */
ncclResult_t lamprey_request_forward(const struct lamprey_request *request, const void *config,
                                     struct lamprey_comm *comm);

/* NCCL's code for the outcome of a driver call. A failure is also reported to the user. */
ncclResult_t lamprey_request_result(CUresult result);

#endif
