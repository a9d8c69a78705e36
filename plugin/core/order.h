/*
 * Keeps a team's operations in issue order across streams, graphs and eager calls, as NCCL does.
 * Every operation, ours or not, goes between an enter and a leave. The caller serialises these
 * and has the team's context current.
 */
#ifndef LAMPREY_CORE_ORDER_H
#define LAMPREY_CORE_ORDER_H

#include <stdatomic.h>

#include "plugin/core/driver.h"

enum { LAMPREY_ORDER_CAPTURES = 16 };

/* What has been captured into one graph so far. */
struct lamprey_capture {
    bool used;
    bool holds_token;
    cuuint64_t id;
    CUgraph graph;
    CUstream side;        /* made on demand, and passed on to the capture that replaces this one */
    CUgraphNode latest;   /* the newest operation; NULL before the first */
    CUstream stream;      /* the one that `latest` was captured on */
    CUgraphNode record;   /* records `finished` after `latest`; NULL without graph events */
    CUgraphNode ours;     /* the newest kernel of our own, or NULL */
    bool ours_hands_over; /* see handover.h */
};

/* The nodes that a capturing stream's next operation will depend on. */
struct lamprey_frontier {
    const CUgraphNode *nodes;
    size_t count;
};

struct lamprey_order {
    CUevent finished; /* follows the newest operation, whether eager or replayed */
    CUevent link;
    CUstream side;      /* for eager work */
    CUuserObject token; /* held by us, and by every graph that has one of our kernels */
    _Atomic bool token_lives;
    bool graph_events;
    bool ever_captured;
    /* The stream of the newest eager operation. Its handle could be destroyed and reused. */
    unsigned long long stream_id;
    struct lamprey_capture captures[LAMPREY_ORDER_CAPTURES]; /* most recently used first */
    bool capturing; /* whether captures[0] is that of the stream last entered */
};

/*
 * Without `graph_events`, graphs get no event nodes, and the program orders replays itself.
 * `order` starts zeroed, and needs lamprey_order_release whatever the outcome.
 */
CUresult lamprey_order_init(struct lamprey_order *order, bool graph_events);
void lamprey_order_release(struct lamprey_order *order);

/* Makes `stream` wait for the previous operation. */
CUresult lamprey_order_enter(struct lamprey_order *order, CUstream stream);
/* Makes what `stream` holds the previous operation. */
CUresult lamprey_order_leave(struct lamprey_order *order, CUstream stream);

/* Makes `waiter` wait for what `source` holds now. */
CUresult lamprey_order_link(struct lamprey_order *order, CUstream source, CUstream waiter);

/* Between enter and leave: a stream on which work can run beside the entered one. */
CUresult lamprey_order_side_stream(struct lamprey_order *order, CUstream *side);

/* After an enter in a capture: says that its graph gets one of our kernels. */
CUresult lamprey_order_note_captured_launch(struct lamprey_order *order);

/* Of a capturing stream. It is empty if the program has annotated the edges. */
CUresult lamprey_order_frontier(CUstream stream, struct lamprey_frontier *frontier);

/* Whether a graph could be running that `finished` does not follow. */
bool lamprey_order_misses_replays(const struct lamprey_order *order);

/* Blocks until every operation has finished. */
void lamprey_order_await(struct lamprey_order *order);

/*
 * The same, for good. False if a graph could still launch our kernels `patience_ms` later; the
 * order and all that they use must then be kept.
 */
bool lamprey_order_drain(struct lamprey_order *order, int64_t patience_ms);

#endif
