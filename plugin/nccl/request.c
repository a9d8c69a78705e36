#include "plugin/nccl/request.h"

#include "plugin/nccl/api.h"

static const enum lamprey_type types[] = {
    [ncclInt8] = LAMPREY_I8,         [ncclUint8] = LAMPREY_U8,        [ncclInt32] = LAMPREY_I32,
    [ncclUint32] = LAMPREY_U32,      [ncclInt64] = LAMPREY_I64,       [ncclUint64] = LAMPREY_U64,
    [ncclFloat8e4m3] = LAMPREY_E4M3, [ncclFloat8e5m2] = LAMPREY_E5M2, [ncclFloat16] = LAMPREY_F16,
    [ncclBfloat16] = LAMPREY_BF16,   [ncclFloat32] = LAMPREY_F32,     [ncclFloat64] = LAMPREY_F64};

static const enum lamprey_op ops[] = {[ncclSum] = LAMPREY_SUM,
                                      [ncclProd] = LAMPREY_PRODUCT,
                                      [ncclMin] = LAMPREY_MINIMUM,
                                      [ncclMax] = LAMPREY_MAXIMUM,
                                      [ncclAvg] = LAMPREY_AVERAGE};

bool lamprey_request_is_eligible(const struct lamprey_request *request,
                                 const struct lamprey_comm *comm) {
    /* Beyond the tables lie user-made operations, invalid values and those of later NCCLs. */
    if ((size_t)request->type >= sizeof types / sizeof types[0] ||
        (size_t)request->op >= sizeof ops / sizeof ops[0])
        return false;
    /* This can differ between ranks, but no call with a null buffer completes on NCCL either. */
    if (request->input == NULL || request->output == NULL)
        return false;
    const enum lamprey_type type = types[request->type];
    return (comm->has_fp8 || (type != LAMPREY_E4M3 && type != LAMPREY_E5M2)) &&
           request->count > 0 && request->count <= comm->max_bytes &&
           lamprey_limits_route(&comm->limits, type, request->count * lamprey_types[type].bytes) !=
               LAMPREY_ALGORITHMS;
}

CUresult lamprey_request_launch(const struct lamprey_request *request, struct lamprey_comm *comm) {
    const enum lamprey_type type = types[request->type];
    const struct lamprey_call call = {request->input, request->output,
                                      request->count * lamprey_types[type].bytes, type,
                                      ops[request->op]};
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
