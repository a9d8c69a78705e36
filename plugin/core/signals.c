#include "plugin/core/signals.h"

_Static_assert(sizeof(struct lamprey_signals) == sizeof(struct lamprey_stop_words),
               "the kernels know the same words");

/* Every change of the request pairs with the load in the kernels' Wait::consult_host. */

void lamprey_signals_stop(struct lamprey_signals *signals) {
    atomic_fetch_or(&signals->request, LAMPREY_STOPPED);
}

void lamprey_signals_interrupt(struct lamprey_signals *signals, bool interrupted) {
    if (interrupted)
        atomic_fetch_or(&signals->request, LAMPREY_INTERRUPTED);
    else
        atomic_fetch_and(&signals->request, ~(uint32_t)LAMPREY_INTERRUPTED);
}

void lamprey_signals_ask(struct lamprey_signals *signals) {
    atomic_fetch_add(&signals->request, LAMPREY_QUESTION);
}

bool lamprey_signals_end_waits(const struct lamprey_signals *signals) {
    /* Pairs with the changes above. */
    return atomic_load(&signals->request) % LAMPREY_QUESTION != 0;
}

bool lamprey_signals_have_given_up(const struct lamprey_signals *signals) {
    /* Pairs with the store in Wait::consult_host. */
    return atomic_load(&signals->obeyed) != 0;
}

struct lamprey_answer lamprey_signals_read(const struct lamprey_signals *signals) {
    /* All pair with the stores in Wait::give, whose ranks publish the rest. */
    const uint32_t question = atomic_load(&signals->request) / LAMPREY_QUESTION * LAMPREY_QUESTION;
    unsigned missing = 0;
    for (int rank = 0; question != 0 && rank < LAMPREY_MAX_RANKS; rank++)
        missing |= (unsigned)(atomic_load(&signals->missed[rank]) == question) << rank;
    const uint32_t kind = atomic_load(&signals->kind);
    return (struct lamprey_answer){missing, atomic_load(&signals->call),
                                   atomic_load(&signals->bytes), kind / LAMPREY_OPS % LAMPREY_TYPES,
                                   kind % LAMPREY_OPS};
}
