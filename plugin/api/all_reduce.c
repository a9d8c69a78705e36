#include "plugin/api/member.h"

/* An all-reduce whose arguments have been checked. */
struct request {
    struct lamprey_call call;
    size_t count;
    lamprey_type_t type;
    lamprey_op_t op;
    CUstream stream;
    bool is_zero_copy;
};

static bool overlap(const void *left, const void *right, size_t bytes) {
    return (uintptr_t)left - (uintptr_t)right < bytes || (uintptr_t)right - (uintptr_t)left < bytes;
}

static lamprey_status_t describe(struct request *request) {
    struct lamprey_call *call = &request->call;
    LAMPREY_DEMAND((unsigned)request->type < LAMPREY_TYPES, "there is no type %d", request->type);
    LAMPREY_DEMAND((unsigned)request->op < LAMPREY_OPS, "there is no operation %d", request->op);
    call->type = lamprey_types_by_number[request->type];
    call->op = lamprey_ops_by_number[request->op];
    const size_t element = lamprey_types[call->type].bytes;
    LAMPREY_DEMAND(!__builtin_mul_overflow(request->count, element, &call->bytes),
                   "a count of %zu is too large", request->count);
    if (request->count == 0)
        return LAMPREY_SUCCESS;
    LAMPREY_DEMAND(call->input != NULL && call->output != NULL, "input or output is NULL");
    LAMPREY_DEMAND((((uintptr_t)call->input | (uintptr_t)call->output) & (element - 1)) == 0,
                   "input or output is not aligned to its elements of %zu bytes", element);
    const bool may_coincide = !request->is_zero_copy && call->input == call->output;
    LAMPREY_DEMAND(may_coincide || !overlap(call->input, call->output, call->bytes),
                   "the output overlaps the input");
    return LAMPREY_SUCCESS;
}

static void count_call(struct lamprey_member *member, enum lamprey_counter counter) {
    /* Pairs with the load in lamprey_team_info, and publishes nothing else. */
    atomic_fetch_add_explicit(&member->counts[counter], 1, memory_order_relaxed);
}

static lamprey_status_t status_of(CUresult result) {
    return lamprey_status_of_cuda(result, "enqueueing the all-reduce");
}

static lamprey_status_t launch_in_pieces(struct lamprey_member *member, struct lamprey_call piece,
                                         size_t count) {
    const struct lamprey_limits *limits = &member->team->plan.limits;
    while (count > 0) {
        const size_t taken = lamprey_limits_piece(limits, piece.type, count);
        piece.bytes = taken * lamprey_types[piece.type].bytes;
        LAMPREY_ENSURE(lamprey_team_error(member));
        LAMPREY_ENSURE(status_of(lamprey_batch_launch(
            member->team, lamprey_limits_route(limits, piece.type, piece.bytes), &piece)));
        piece.input = (const char *)piece.input + piece.bytes;
        piece.output = (char *)piece.output + piece.bytes;
        count -= taken;
    }
    return LAMPREY_SUCCESS;
}

static lamprey_status_t fall_back(struct lamprey_member *member, const struct request *request) {
    const int result =
        member->fallback(member->fallback_context, request->call.input, request->call.output,
                         request->count, request->type, request->op, request->stream);
    if (result != 0)
        return lamprey_status_fail(LAMPREY_ERROR_CALLBACK, "the fallback returned %d", result);
    count_call(member, LAMPREY_COUNT_FALLBACK);
    return LAMPREY_SUCCESS;
}

static lamprey_status_t decline(struct lamprey_member *member, const struct request *request) {
    count_call(member, LAMPREY_COUNT_NOT_SERVED);
    if (member->team == NULL)
        return lamprey_status_fail(LAMPREY_NOT_SERVED,
                                   "the team has no fallback, and is not accelerated: %s",
                                   member->why_off.text);
    return lamprey_status_fail(LAMPREY_NOT_SERVED,
                               "the team has no fallback, and %zu bytes are above its limit",
                               request->call.bytes);
}

enum way { PULLED, STAGED, IN_PIECES, NOT_OURS };

/* Looks only at what is equal on all ranks. */
static enum way choose(const struct lamprey_member *member, const struct request *request,
                       enum lamprey_algorithm *algorithm) {
    const struct lamprey_plan *plan = &member->team->plan;
    const struct lamprey_call *call = &request->call;
    if (request->is_zero_copy && plan->regions[LAMPREY_ZERO_COPY_ONE_SHOT].bytes != 0) {
        *algorithm = lamprey_plan_zero_copy(plan, call->bytes);
        return PULLED;
    }
    *algorithm = lamprey_limits_route(&plan->limits, call->type, call->bytes);
    if (*algorithm < LAMPREY_ALGORITHMS)
        return STAGED;
    return member->is_deterministic && lamprey_limits_can_split(&plan->limits, call->type)
               ? IN_PIECES
               : NOT_OURS;
}

/* Within the team's open batch, which orders a fallback's call like one of ours. */
static lamprey_status_t enqueue(struct lamprey_member *member, const struct request *request,
                                enum way way, enum lamprey_algorithm algorithm) {
    if (way == NOT_OURS)
        return fall_back(member, request);
    if (way == IN_PIECES)
        LAMPREY_ENSURE(launch_in_pieces(member, request->call, request->count));
    else
        LAMPREY_ENSURE(status_of(lamprey_batch_launch(member->team, algorithm, &request->call)));
    count_call(member, way == PULLED ? LAMPREY_COUNT_ZERO_COPY : LAMPREY_COUNT_FAST);
    return LAMPREY_SUCCESS;
}

static void log_arguments(const struct lamprey_member *member, const struct request *request) {
    const struct lamprey_call *call = &request->call;
    const size_t place = request->is_zero_copy ? (const char *)call->input - member->buffer + 1 : 0;
    lamprey_board_check_call(
        member->team->board, member->team->seat, member->rank, member->ranks,
        (struct lamprey_arguments){request->count, call->type, call->op, (uint32_t)place});
}

static lamprey_status_t submit_locked(struct lamprey_member *member,
                                      const struct request *request) {
    struct lamprey_team *team = member->team;
    if (team != NULL && member->is_checked && request->count != 0)
        log_arguments(member, request);
    LAMPREY_ENSURE(lamprey_team_error(member));
    if (request->count == 0)
        return LAMPREY_SUCCESS;
    enum lamprey_algorithm algorithm = LAMPREY_ALGORITHMS;
    const enum way way = team != NULL ? choose(member, request, &algorithm) : NOT_OURS;
    if (way == NOT_OURS && member->fallback == NULL)
        return decline(member, request);
    if (team == NULL)
        return fall_back(member, request);

    lamprey_status_t status = status_of(lamprey_batch_open_on(team, request->stream));
    if (status == LAMPREY_SUCCESS)
        status = enqueue(member, request, way, algorithm);
    const CUresult closed = lamprey_batch_close(team);
    return status != LAMPREY_SUCCESS ? status : status_of(closed);
}

static lamprey_status_t submit(struct lamprey_member *member, const struct request *request) {
    LAMPREY_ENSURE(lamprey_member_lock(member));
    const lamprey_status_t status = submit_locked(member, request);
    lamprey_member_unlock(member);
    return status;
}

lamprey_status_t lamprey_all_reduce(lamprey_team_t team, const void *input, void *output,
                                    size_t count, lamprey_type_t type, lamprey_op_t op,
                                    lamprey_stream_t stream) {
    struct request request = {{.input = input, .output = output}, count, type, op, stream, false};
    LAMPREY_ENSURE(describe(&request));
    return submit(team, &request);
}

lamprey_status_t lamprey_all_reduce_zero_copy(lamprey_team_t team, size_t offset, void *output,
                                              size_t count, lamprey_type_t type, lamprey_op_t op,
                                              lamprey_stream_t stream) {
    void *buffer;
    LAMPREY_ENSURE(lamprey_team_buffer(team, &buffer));
    LAMPREY_DEMAND(offset % LAMPREY_PACK_BYTES == 0 && offset <= team->buffer_bytes,
                   "offset %zu is not a multiple of 16 within the buffer of %zu bytes", offset,
                   team->buffer_bytes);
    struct request request = {
        {.input = (char *)buffer + offset, .output = output}, count, type, op, stream, true};
    LAMPREY_ENSURE(describe(&request));
    LAMPREY_DEMAND(request.call.bytes <= team->buffer_bytes - offset,
                   "%zu bytes at offset %zu pass the end of the buffer of %zu", request.call.bytes,
                   offset, team->buffer_bytes);
    return submit(team, &request);
}
