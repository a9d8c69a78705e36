/* The host's end of the words through which it questions and stops this rank's kernels. */
#ifndef LAMPREY_CORE_SIGNALS_H
#define LAMPREY_CORE_SIGNALS_H

#include <stdatomic.h>

#include "plugin/core/call.h"

/* A struct lamprey_stop_words. All of these are safe from any thread. */
struct lamprey_signals {
    _Atomic uint32_t request;
    _Atomic uint32_t obeyed;
    _Atomic uint32_t call;
    _Atomic uint32_t bytes;
    _Atomic uint32_t kind;
    _Atomic uint32_t missed[LAMPREY_MAX_RANKS];
};

/* What a kernel was waiting for when the newest question reached it. */
struct lamprey_answer {
    unsigned missing; /* a bit for each rank; with none, the rest means nothing */
    uint32_t call;    /* from 1, in the order in which our kernels run */
    uint32_t bytes;
    enum lamprey_type type;
    enum lamprey_op op;
};

/* What a kernel repeats in its answer. */
static inline uint16_t lamprey_signals_kind(const struct lamprey_call *call) {
    return (uint16_t)(call->type * LAMPREY_OPS + call->op);
}

/* Ends the kernels' waits, present and future. */
void lamprey_signals_stop(struct lamprey_signals *signals);

/* The same, until it is taken back. The team is unharmed unless it has given up meanwhile. */
void lamprey_signals_interrupt(struct lamprey_signals *signals, bool interrupted);

bool lamprey_signals_end_waits(const struct lamprey_signals *signals);
bool lamprey_signals_have_given_up(const struct lamprey_signals *signals);

/* A kernel that is in a long wait answers within milliseconds. One thread asks and reads. */
void lamprey_signals_ask(struct lamprey_signals *signals);
struct lamprey_answer lamprey_signals_read(const struct lamprey_signals *signals);

#endif
