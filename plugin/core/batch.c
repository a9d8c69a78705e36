#include "plugin/core/batch.h"

#include <stdlib.h>

#include "plugin/core/handover.h"

bool lamprey_batch_reserve(struct lamprey_batch *batch) {
    const size_t capacity = 2 * batch->capacity + LAMPREY_MAX_RANKS;
    CUstream *streams = reallocarray(batch->streams, capacity, sizeof(CUstream));
    if (streams == NULL)
        return false;
    batch->streams = streams;
    batch->capacity = capacity;
    return true;
}

CUresult lamprey_batch_add_stream(struct lamprey_team *team, CUstream stream) {
    struct lamprey_batch *batch = &team->batch;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->streams[i] == stream)
            return CUDA_SUCCESS;
    if (batch->count == batch->capacity && !lamprey_batch_reserve(batch))
        return CUDA_ERROR_OUT_OF_MEMORY;
    batch->streams[batch->count++] = stream;
    return CUDA_SUCCESS;
}

static CUresult lead_awaits_others(struct lamprey_team *team) {
    for (size_t i = 1; i < team->batch.count; i++)
        LAMPREY_TRY(
            lamprey_order_link(&team->order, team->batch.streams[i], team->batch.streams[0]));
    return CUDA_SUCCESS;
}

static CUresult others_await_lead(struct lamprey_team *team) {
    for (size_t i = 1; i < team->batch.count; i++)
        LAMPREY_TRY(
            lamprey_order_link(&team->order, team->batch.streams[0], team->batch.streams[i]));
    return CUDA_SUCCESS;
}

static CUresult open_in_context(struct lamprey_team *team, bool fork) {
    struct lamprey_batch *batch = &team->batch;
    LAMPREY_TRY(lamprey_order_enter(&team->order, batch->streams[0]));
    LAMPREY_TRY(lead_awaits_others(team));
    LAMPREY_TRY(others_await_lead(team));
    batch->runner = batch->streams[0];
    if (fork) {
        LAMPREY_TRY(lamprey_order_side_stream(&team->order, &batch->runner));
        LAMPREY_TRY(lamprey_order_link(&team->order, batch->streams[0], batch->runner));
    }
    batch->opened = true;
    return CUDA_SUCCESS;
}

static CUresult close_in_context(struct lamprey_team *team) {
    const struct lamprey_batch *batch = &team->batch;
    if (batch->runner != batch->streams[0])
        LAMPREY_TRY(lamprey_order_link(&team->order, batch->runner, batch->streams[0]));
    LAMPREY_TRY(lead_awaits_others(team));
    LAMPREY_TRY(lamprey_order_leave(&team->order, batch->streams[0]));
    /* Only that shows that the capture has not ended while NCCL's thread had the batch. */
    lamprey_replays_capture(&team->replays, &team->order);
    return others_await_lead(team);
}

CUresult lamprey_batch_open(struct lamprey_team *team, bool fork) {
    bool switched;
    LAMPREY_TRY(lamprey_context_enter(team->context, &switched));
    const CUresult result = open_in_context(team, fork);
    lamprey_context_leave(switched);
    return result;
}

CUresult lamprey_batch_open_on(struct lamprey_team *team, CUstream stream) {
    LAMPREY_TRY(lamprey_batch_add_stream(team, stream));
    return lamprey_batch_open(team, false);
}

static CUresult launch_in_context(struct lamprey_team *team, enum lamprey_algorithm algorithm,
                                  const struct lamprey_call *call) {
    const struct lamprey_launch launch =
        lamprey_kernels_shape(&team->plan, algorithm, call, team->batch.runner);
    if (!team->order.capturing)
        return lamprey_team_launch(team, &launch, call);
    LAMPREY_TRY(lamprey_order_note_captured_launch(&team->order));
    return lamprey_handover_launch(team, launch, call);
}

CUresult lamprey_batch_launch(struct lamprey_team *team, enum lamprey_algorithm algorithm,
                              const struct lamprey_call *call) {
    bool switched;
    LAMPREY_TRY(lamprey_context_enter(team->context, &switched));
    const CUresult result = launch_in_context(team, algorithm, call);
    lamprey_context_leave(switched);
    return result;
}

CUresult lamprey_batch_close(struct lamprey_team *team) {
    CUresult result = CUDA_SUCCESS;
    if (team->batch.opened) {
        bool switched;
        result = lamprey_context_enter(team->context, &switched);
        if (result == CUDA_SUCCESS)
            result = close_in_context(team);
        lamprey_context_leave(switched);
    }
    lamprey_replays_forget_batch(&team->replays);
    team->batch.count = 0;
    team->batch.opened = false;
    return result;
}
