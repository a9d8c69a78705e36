#include "plugin/nccl/interruption.h"

#include "plugin/core/clock.h"
#include "plugin/nccl/registry.h"
#include "plugin/nccl/relatives.h"

enum {
    /* Whoever holds the lock for this long is stuck behind a full queue of kernels. */
    BLOCKED_LAUNCH_MS = 100,
    /* Work that has not even started by then is given up in advance. */
    DRAIN_MS = 10000,
};

static bool lock_unless_blocked(struct lamprey_comm *comm) {
    const int64_t deadline = lamprey_clock_ms() + BLOCKED_LAUNCH_MS;
    while (pthread_mutex_trylock(&comm->lock) != 0) {
        if (lamprey_clock_ms() >= deadline)
            return false;
        lamprey_clock_nap();
    }
    return true;
}

static bool is_busy(struct lamprey_comm *comm, bool counts_unseen_replays) {
    if (!lock_unless_blocked(comm))
        return true;
    struct lamprey_team *team = comm->team;
    const bool busy = !lamprey_team_is_at_rest(team) ||
                      (counts_unseen_replays && lamprey_order_misses_replays(&team->order));
    lamprey_comm_unlock(comm);
    return busy;
}

static bool is_concerned(struct lamprey_comm *comm, ncclComm_t handle) {
    /* The load pairs with lamprey_comm_stop. */
    return handle != NULL && comm->team != NULL && comm->handle != NULL &&
           !atomic_load(&comm->stopped) &&
           (comm->handle == handle || lamprey_shares_abort_flag(comm, handle));
}

/* Calls keep their route, since a peer may abort at another moment, or never. */
static void stop(struct lamprey_comm *comm, void *handle) {
    if (is_concerned(comm, handle))
        lamprey_signals_stop(&comm->team->host->signals);
}

static void interrupt(struct lamprey_comm *comm, void *handle) {
    if (!is_concerned(comm, handle) || !is_busy(comm, true))
        return;
    /* Pairs with the swap in release; of two interruptions at once, the later one ends both. */
    atomic_store(&comm->interrupted_by, handle);
    lamprey_signals_interrupt(&comm->team->host->signals, true);
}

static void release(struct lamprey_comm *comm, void *handle) {
    ncclComm_t expected = handle;
    /* Pairs with the store in interrupt. */
    if (handle == NULL || !atomic_compare_exchange_strong(&comm->interrupted_by, &expected, NULL))
        return;
    const int64_t deadline = lamprey_clock_ms() + DRAIN_MS;
    bool busy;
    while ((busy = !lamprey_comm_settle(comm) || is_busy(comm, false)) &&
           lamprey_clock_ms() < deadline)
        lamprey_clock_nap();
    struct lamprey_signals *signals = &comm->team->host->signals;
    /* One that gives up after this look is found by the next launch. */
    if (busy || lamprey_signals_have_given_up(signals))
        lamprey_signals_stop(signals);
    lamprey_signals_interrupt(signals, false);
}

void lamprey_interruption_for_good(ncclComm_t handle) {
    lamprey_registry_visit(stop, handle);
}

void lamprey_interruption_begin(ncclComm_t handle) {
    lamprey_registry_visit(interrupt, handle);
}

void lamprey_interruption_end(ncclComm_t handle) {
    lamprey_registry_visit(release, handle);
}
