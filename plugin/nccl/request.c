#include "plugin/nccl/request.h"

#include "plugin/nccl/api.h"

/* LAMPREY_TYPES for one that we do not serve. */
static enum lamprey_type type_of(const struct lamprey_request *request) {
    switch (request->type) {
    case ncclFloat32:
        return LAMPREY_F32;
    case ncclFloat16:
        return LAMPREY_F16;
    case ncclBfloat16:
        return LAMPREY_BF16;
    default:
        return LAMPREY_TYPES;
    }
}

bool lamprey_request_is_eligible(const struct lamprey_request *request, size_t max_bytes) {
    const enum lamprey_type type = type_of(request);
    return type != LAMPREY_TYPES && request->op == ncclSum && request->count > 0 &&
           request->count <= max_bytes / lamprey_type_bytes(type);
}

CUresult lamprey_request_launch(const struct lamprey_request *request, struct lamprey_comm *comm) {
    const enum lamprey_type type = type_of(request);
    const struct lamprey_call call = {request->input, request->output,
                                      request->count * lamprey_type_bytes(type), type};
    LAMPREY_TRY(lamprey_batch_launch(comm->team, &call));
    /* Pairs with nothing; a counter publishes no other data. */
    atomic_fetch_add_explicit(&comm->fast_calls, 1, memory_order_relaxed);
    return CUDA_SUCCESS;
}

ncclResult_t lamprey_request_forward(const struct lamprey_request *request, const void *config,
                                     struct lamprey_comm *comm) {
    /* Pairs with the load in the tuner's get_coll_info, which NCCL orders after this call. */
    if (comm != NULL)
        atomic_fetch_add_explicit(&comm->delegated_calls, 1, memory_order_relaxed);
    if (config != NULL)
        return lamprey_nccl.AllReduceConfig(request->input, request->output, request->count,
                                            request->type, request->op, request->handle,
                                            request->stream, config);
    return lamprey_nccl.AllReduce(request->input, request->output, request->count, request->type,
                                  request->op, request->handle, request->stream);
}

ncclResult_t lamprey_request_result(CUresult result) {
    struct lamprey_reason why;
    if (lamprey_driver_check(result, "enqueueing an operation", &why))
        return ncclSuccess;
    if (lamprey_report_is_new(why.text))
        lamprey_report("%s", why.text);
    return ncclUnhandledCudaError;
}
