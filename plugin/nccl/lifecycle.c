/* Wrappers of the calls that poll, stop, suspend or end a communicator. */
#include "plugin/nccl/api.h"
#include "plugin/nccl/chore.h"
#include "plugin/nccl/failure.h"
#include "plugin/nccl/group.h"
#include "plugin/nccl/interruption.h"
#include "plugin/nccl/proxy.h"
#include "plugin/nccl/registry.h"
#include "plugin/nccl/shrink.h"

enum { SHRINK_ABORT = 0x01, SUSPEND_MEMORY = 0x01 };

/* Finishes what we can of earlier calls, and gives our side of the communicator's state. */
static ncclResult_t settle(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    if (comm == NULL)
        return ncclSuccess;
    /* First, since the rest can need the lock, which a launch behind a stuck kernel holds. */
    ncclResult_t state = lamprey_failure_of(comm);
    if (state == ncclSuccess)
        state = lamprey_comm_settle(comm) ? lamprey_chore_poll(comm) : ncclInProgress;
    lamprey_comm_release(comm);
    return state;
}

/* A reference, or NULL where there is nothing for us to do. */
static struct lamprey_comm *begin_chore(ncclComm_t handle, enum lamprey_chore chore) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    if (comm == NULL || comm->board == NULL) {
        lamprey_comm_release(comm);
        return NULL;
    }
    lamprey_comm_settle(comm);
    lamprey_chore_prepare(comm, chore);
    return comm;
}

/* Drops the reference, and returns what the program should see. */
static ncclResult_t end_chore(struct lamprey_comm *comm, enum lamprey_chore chore,
                              ncclResult_t answer) {
    if (comm == NULL)
        return answer;
    if (lamprey_group_is_open() && answer == ncclSuccess)
        lamprey_chore_defer(comm, chore);
    else
        answer = lamprey_chore_conclude(comm, chore, answer);
    lamprey_comm_release(comm);
    return answer;
}

/* NCCL's thread may be stuck on the same rank as our kernel, or behind that kernel. */
static ncclResult_t failure_or_progress(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    const ncclResult_t state = lamprey_failure_or(comm, ncclInProgress);
    lamprey_comm_release(comm);
    return state;
}

/* NCCL ends the tuners of a process's ranks only with the last of them, too late for its peers. */
static void retire(const struct lamprey_comm *comm) {
    if (comm->board != NULL)
        lamprey_health_retire(lamprey_board_health(comm->board), comm->seat);
}

static void retire_if_idle(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team != NULL) {
        if (!lamprey_order_misses_replays(&team->order) && lamprey_team_is_at_rest(team))
            retire(comm);
        lamprey_comm_unlock(comm);
    }
    lamprey_comm_release(comm);
}

ncclResult_t lamprey_wrap_CommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    const ncclResult_t result = lamprey_nccl.CommGetAsyncError(comm, state);
    /* Once the program hears of success, it may use the stream: our part must be done by then. */
    if (result == ncclSuccess && *state == ncclSuccess)
        *state = settle(comm);
    else if (result == ncclSuccess && *state == ncclInProgress)
        *state = failure_or_progress(comm);
    return result;
}

ncclResult_t lamprey_wrap_CommFinalize(ncclComm_t comm) {
    struct lamprey_comm *ours = begin_chore(comm, LAMPREY_DRAIN);
    const ncclResult_t answer = lamprey_nccl.CommFinalize(comm);
    /* Pairs with the load in lamprey_wrap_CommRevoke. */
    if (ours != NULL && (answer == ncclSuccess || answer == ncclInProgress))
        atomic_store(&ours->is_finalized, true);
    return end_chore(ours, LAMPREY_DRAIN, answer);
}

ncclResult_t lamprey_wrap_CommDestroy(ncclComm_t comm) {
    /* A communicator that was never used learns its rank here, for its line of statistics. */
    settle(comm);
    retire_if_idle(comm);
    return lamprey_nccl.CommDestroy(comm);
}

/* NCCL stops its kernels through a private flag, then waits for streams that ours hold up. */

ncclResult_t lamprey_wrap_CommAbort(ncclComm_t comm) {
    struct lamprey_comm *ours = lamprey_registry_find(comm);
    if (ours != NULL) {
        lamprey_comm_stop(ours);
        retire(ours);
        lamprey_proxy_hurry();
    }
    lamprey_comm_release(ours);
    lamprey_interruption_for_good(comm);
    return lamprey_nccl.CommAbort(comm);
}

ncclResult_t lamprey_wrap_CommRevoke(ncclComm_t comm, int flags) {
    struct lamprey_comm *ours = lamprey_registry_find(comm);
    /* NCCL refuses otherwise, and its kernels carry on. Pairs with lamprey_wrap_CommFinalize. */
    if (flags == 0 && (ours == NULL || !atomic_load(&ours->is_finalized))) {
        if (ours != NULL)
            lamprey_comm_stop(ours);
        lamprey_interruption_begin(comm);
    }
    const ncclResult_t answer = lamprey_nccl.CommRevoke(comm, flags);
    lamprey_interruption_end(comm);
    return end_chore(ours, LAMPREY_DRAIN, answer);
}

ncclResult_t lamprey_wrap_CommShrink(ncclComm_t comm, int *excluded, int count, ncclComm_t *child,
                                     void *config, int flags) {
    struct lamprey_comm *parent = lamprey_registry_find(comm);
    const bool noted =
        parent == NULL || excluded == NULL || lamprey_shrink_leave_note(parent, excluded, count);
    lamprey_comm_release(parent);
    if (!noted)
        return ncclSystemError;
    if ((flags & SHRINK_ABORT) != 0)
        lamprey_interruption_begin(comm);
    const ncclResult_t answer =
        lamprey_nccl.CommShrink(comm, excluded, count, child, config, flags);
    /* NCCL has waited for its own kernels by now, also in a group and when non-blocking. */
    lamprey_interruption_end(comm);
    return answer;
}

ncclResult_t lamprey_wrap_CommSuspend(ncclComm_t comm, int flags) {
    struct lamprey_comm *ours =
        (flags & SUSPEND_MEMORY) != 0 ? begin_chore(comm, LAMPREY_SUSPEND) : NULL;
    return end_chore(ours, LAMPREY_SUSPEND, lamprey_nccl.CommSuspend(comm, flags));
}

ncclResult_t lamprey_wrap_CommResume(ncclComm_t comm) {
    struct lamprey_comm *ours = begin_chore(comm, LAMPREY_RESUME);
    return end_chore(ours, LAMPREY_RESUME, lamprey_nccl.CommResume(comm));
}
