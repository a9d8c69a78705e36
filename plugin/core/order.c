#include "plugin/core/order.h"

#include <string.h>

#include "plugin/core/clock.h"

/* CUDA_ERROR_LOSSY_QUERY, which headers before 12.3 lack. */
#define LOSSY_QUERY ((CUresult)402)

CUresult lamprey_order_init(struct lamprey_order *order, bool graph_events) {
    order->graph_events = graph_events;
    LAMPREY_TRY(lamprey_cu.StreamCreate(&order->side, CU_STREAM_NON_BLOCKING));
    LAMPREY_TRY(lamprey_cu.EventCreate(&order->finished, CU_EVENT_DISABLE_TIMING));
    return lamprey_cu.EventCreate(&order->link, CU_EVENT_DISABLE_TIMING);
}

void lamprey_order_release(struct lamprey_order *order) {
    for (size_t i = 0; i < LAMPREY_ORDER_CAPTURES; i++)
        if (order->captures[i].side != NULL)
            lamprey_cu.StreamDestroy(order->captures[i].side);
    if (order->side != NULL)
        lamprey_cu.StreamDestroy(order->side);
    if (order->finished != NULL)
        lamprey_cu.EventDestroy(order->finished);
    if (order->link != NULL)
        lamprey_cu.EventDestroy(order->link);
}

static CUresult enter_eager(struct lamprey_order *order, CUstream stream) {
    unsigned long long id;
    LAMPREY_TRY(lamprey_cu.StreamGetId(stream, &id));
    /* Once there is a graph, a replay that we never see may be the previous operation. */
    if (order->ever_captured || id != order->stream_id)
        LAMPREY_TRY(lamprey_cu.StreamWaitEvent(stream, order->finished, CU_EVENT_WAIT_DEFAULT));
    order->stream_id = id;
    return CUDA_SUCCESS;
}

/* Brings the capture to the front. We never see one end, so a new one replaces the oldest. */
static struct lamprey_capture *find_capture(struct lamprey_order *order, cuuint64_t id) {
    size_t index = 0;
    while (index + 1 < LAMPREY_ORDER_CAPTURES &&
           !(order->captures[index].used && order->captures[index].id == id))
        index++;
    struct lamprey_capture found = order->captures[index];
    if (!found.used || found.id != id)
        found = (struct lamprey_capture){.used = true, .id = id, .side = found.side};
    memmove(&order->captures[1], &order->captures[0], index * sizeof found);
    order->captures[0] = found;
    return &order->captures[0];
}

static CUresult enter_capture(struct lamprey_order *order, CUstream stream, cuuint64_t id,
                              CUgraph graph) {
    struct lamprey_capture *capture = find_capture(order, id);
    capture->graph = graph;
    order->ever_captured = true;
    if (capture->latest == NULL)
        return order->graph_events
                   ? lamprey_cu.StreamWaitEvent(stream, order->finished, CU_EVENT_WAIT_EXTERNAL)
                   : CUDA_SUCCESS;
    /* A stream orders its own work, and a needless edge would slow the graph. */
    if (stream == capture->stream)
        return CUDA_SUCCESS;
    return lamprey_cu.StreamUpdateCaptureDependencies(stream, &capture->latest, 1,
                                                      CU_STREAM_ADD_CAPTURE_DEPENDENCIES);
}

CUresult lamprey_order_enter(struct lamprey_order *order, CUstream stream) {
    CUstreamCaptureStatus status;
    cuuint64_t id;
    CUgraph graph;
    LAMPREY_TRY(lamprey_cu.StreamGetCaptureInfo(stream, &status, &id, &graph, NULL, NULL));
    if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    order->capturing = status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return order->capturing ? enter_capture(order, stream, id, graph) : enter_eager(order, stream);
}

/* One record node per graph follows the newest operation; one per operation would be slow. */
static CUresult move_record(struct lamprey_order *order, CUgraphNode newest) {
    struct lamprey_capture *capture = &order->captures[0];
    CUgraph graph = capture->graph;
    if (capture->record == NULL)
        return lamprey_cu.GraphAddEventRecordNode(&capture->record, graph, &newest, 1,
                                                  order->finished);
    LAMPREY_TRY(lamprey_cu.GraphAddDependencies(graph, &newest, &capture->record, 1));
    /* A graph with allocation nodes refuses this. The old edge is then redundant, not wrong. */
    lamprey_cu.GraphRemoveDependencies(graph, &capture->latest, &capture->record, 1);
    return CUDA_SUCCESS;
}

CUresult lamprey_order_frontier(CUstream stream, struct lamprey_frontier *frontier) {
    CUstreamCaptureStatus status;
    const CUresult result = lamprey_cu.StreamGetCaptureInfo(stream, &status, NULL, NULL,
                                                            &frontier->nodes, &frontier->count);
    if (result == LOSSY_QUERY) {
        frontier->count = 0;
        return CUDA_SUCCESS;
    }
    LAMPREY_TRY(result);
    return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? CUDA_SUCCESS
                                                     : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

static CUresult leave_capture(struct lamprey_order *order, CUstream stream) {
    struct lamprey_capture *capture = &order->captures[0];
    struct lamprey_frontier frontier;
    LAMPREY_TRY(lamprey_order_frontier(stream, &frontier));
    /* The operation captured nothing. */
    if (frontier.count == 0)
        return CUDA_SUCCESS;

    CUgraphNode newest = frontier.nodes[0];
    if (frontier.count > 1) {
        LAMPREY_TRY(
            lamprey_cu.GraphAddEmptyNode(&newest, capture->graph, frontier.nodes, frontier.count));
        /* On the stream's own path, so that its later operations follow this node too. */
        LAMPREY_TRY(lamprey_cu.StreamUpdateCaptureDependencies(stream, &newest, 1,
                                                               CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    }
    if (order->graph_events && newest != capture->latest)
        LAMPREY_TRY(move_record(order, newest));
    capture->latest = newest;
    capture->stream = stream;
    return CUDA_SUCCESS;
}

CUresult lamprey_order_leave(struct lamprey_order *order, CUstream stream) {
    return order->capturing ? leave_capture(order, stream)
                            : lamprey_cu.EventRecord(order->finished, stream);
}

CUresult lamprey_order_link(struct lamprey_order *order, CUstream source, CUstream waiter) {
    LAMPREY_TRY(lamprey_cu.EventRecord(order->link, source));
    return lamprey_cu.StreamWaitEvent(waiter, order->link, CU_EVENT_WAIT_DEFAULT);
}

CUresult lamprey_order_side_stream(struct lamprey_order *order, CUstream *side) {
    /* A stream that joins a capture belongs to it until it ends, so each needs its own. */
    CUstream *own = order->capturing ? &order->captures[0].side : &order->side;
    if (*own == NULL)
        LAMPREY_TRY(lamprey_cu.StreamCreate(own, CU_STREAM_NON_BLOCKING));
    *side = *own;
    return CUDA_SUCCESS;
}

static void forget_graphs(void *order) {
    /* Pairs with the load in lamprey_order_drain. */
    atomic_store(&((struct lamprey_order *)order)->token_lives, false);
}

static CUresult make_token(struct lamprey_order *order) {
    LAMPREY_TRY(lamprey_cu.UserObjectCreate(&order->token, order, forget_graphs, 1,
                                            CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    /* Pairs with forget_graphs, which cannot run before the drain has dropped our reference. */
    atomic_store(&order->token_lives, true);
    return CUDA_SUCCESS;
}

CUresult lamprey_order_note_captured_launch(struct lamprey_order *order) {
    struct lamprey_capture *capture = &order->captures[0];
    if (capture->holds_token)
        return CUDA_SUCCESS;
    if (order->token == NULL)
        LAMPREY_TRY(make_token(order));
    LAMPREY_TRY(lamprey_cu.GraphRetainUserObject(capture->graph, order->token, 1, 0));
    capture->holds_token = true;
    return CUDA_SUCCESS;
}

bool lamprey_order_misses_replays(const struct lamprey_order *order) {
    return order->ever_captured && !order->graph_events;
}

void lamprey_order_await(struct lamprey_order *order) {
    if (lamprey_order_misses_replays(order))
        lamprey_cu.CtxSynchronize();
    else if (order->finished != NULL)
        lamprey_cu.EventSynchronize(order->finished);
}

bool lamprey_order_drain(struct lamprey_order *order, int64_t patience_ms) {
    lamprey_order_await(order);
    if (order->token != NULL)
        lamprey_cu.UserObjectRelease(order->token, 1);
    const int64_t deadline = lamprey_clock_ms() + patience_ms;
    /* Pairs with forget_graphs. */
    while (atomic_load(&order->token_lives)) {
        if (lamprey_clock_ms() > deadline)
            return false;
        lamprey_clock_nap();
    }
    return true;
}
