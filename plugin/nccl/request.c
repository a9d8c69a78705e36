#include "plugin/nccl/request.h"

#include "plugin/nccl/api.h"

static const enum lamprey_type *const types = lamprey_types_by_number;
static const enum lamprey_op *const ops = lamprey_ops_by_number;

/* Beyond the tables lie user-made operations, invalid values and those of later NCCLs. */
static bool has_known_type(const struct lamprey_request *request) {
    return (size_t)request->type < LAMPREY_TYPES;
}

bool lamprey_request_describe(const struct lamprey_request *request,
                              struct lamprey_arguments *arguments) {
    if (!has_known_type(request) || (int)request->op < 0)
        return false;
    *arguments = (struct lamprey_arguments){
        request->count, types[request->type],
        (size_t)request->op < LAMPREY_OPS ? ops[request->op] : LAMPREY_OPS, 0};
    /* The buffers can differ between ranks, but no call with a null one completes on NCCL. */
    return request->count > 0 && request->input != NULL && request->output != NULL;
}

static enum lamprey_path path_of(const struct lamprey_request *request, size_t bytes,
                                 const struct lamprey_comm *comm) {
    struct lamprey_arguments arguments;
    if (comm->board == NULL)
        return LAMPREY_NO_TEAM;
    if (!lamprey_request_describe(request, &arguments))
        return LAMPREY_EMPTY_OR_INVALID;
    if (arguments.op == LAMPREY_OPS)
        return LAMPREY_CUSTOM_OP;
    if (!comm->has_fp8 && (arguments.type == LAMPREY_E4M3 || arguments.type == LAMPREY_E5M2))
        return LAMPREY_NO_FP8;
    const enum lamprey_algorithm algorithm =
        lamprey_limits_route(&comm->limits, arguments.type, bytes);
    if (algorithm < LAMPREY_ALGORITHMS)
        return (enum lamprey_path)algorithm;
    return comm->is_deterministic && lamprey_limits_can_split(&comm->limits, arguments.type)
               ? LAMPREY_IN_PIECES
               : LAMPREY_TOO_LARGE;
}

void lamprey_request_classify(struct lamprey_request *request, const struct lamprey_comm *comm) {
    size_t bytes = 0;
    if (has_known_type(request) &&
        __builtin_mul_overflow(request->count, lamprey_types[types[request->type]].bytes, &bytes))
        bytes = SIZE_MAX;
    request->size_class = lamprey_size_class_of(bytes);
    request->path = path_of(request, bytes, comm);
}

struct lamprey_request lamprey_request_take_piece(struct lamprey_request *rest,
                                                  const struct lamprey_comm *comm) {
    const enum lamprey_type type = types[rest->type];
    const size_t element = lamprey_types[type].bytes;
    struct lamprey_request piece = *rest;
    if (rest->path == LAMPREY_IN_PIECES)
        piece.count = lamprey_limits_piece(&comm->limits, type, rest->count);
    rest->input = (const char *)rest->input + piece.count * element;
    rest->output = (char *)rest->output + piece.count * element;
    rest->count -= piece.count;
    rest->is_later_piece = true;
    return piece;
}

/* `team` may be NULL, and otherwise needs comm->lock. */
static void count(const struct lamprey_request *request, struct lamprey_comm *comm,
                  struct lamprey_team *team) {
    if (request->is_later_piece)
        return;
    const unsigned cell = lamprey_tally_cell(request->path, request->size_class);
    /* Pairs with the load in lamprey_summary_take, and publishes no other data. */
    atomic_fetch_add_explicit(&comm->issued[cell], 1, memory_order_relaxed);
    if (team != NULL)
        lamprey_replays_note(&team->replays, cell);
}

ncclResult_t lamprey_request_launch(const struct lamprey_request *request,
                                    struct lamprey_comm *comm) {
    const enum lamprey_type type = types[request->type];
    const struct lamprey_call call = {request->input, request->output,
                                      request->count * lamprey_types[type].bytes, type,
                                      ops[request->op]};
    const enum lamprey_algorithm algorithm =
        request->path == LAMPREY_IN_PIECES ? lamprey_limits_route(&comm->limits, type, call.bytes)
                                           : (enum lamprey_algorithm)request->path;
    const CUresult result = lamprey_batch_launch(comm->team, algorithm, &call);
    if (result == CUDA_SUCCESS)
        count(request, comm, comm->team);
    return lamprey_request_result(result);
}

static void count_delegated(const struct lamprey_request *request, struct lamprey_comm *comm) {
    /* Pairs with the load in the tuner's get_coll_info, which NCCL orders after this call. */
    atomic_store_explicit(&comm->has_delegated, true, memory_order_relaxed);
    struct lamprey_team *team = comm->replays != NULL ? lamprey_comm_lock_team(comm) : NULL;
    count(request, comm, team);
    if (team != NULL)
        lamprey_comm_unlock(comm);
}

ncclResult_t lamprey_request_forward(const struct lamprey_request *request, const void *config,
                                     struct lamprey_comm *comm) {
    if (comm != NULL)
        count_delegated(request, comm);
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
