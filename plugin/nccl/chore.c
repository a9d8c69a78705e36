#include "plugin/nccl/chore.h"

#include "plugin/core/clock.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/failure.h"

/* Those with a chore in this thread's open group, each with a reference. */
static _Thread_local struct lamprey_comm *deferred;

/* Pairs with the loads in lamprey_chore_prepare and lamprey_serve. */
static void set_suspended(struct lamprey_comm *comm, bool is_suspended) {
    atomic_store(&comm->is_suspended, is_suspended);
}

void lamprey_chore_prepare(struct lamprey_comm *comm, enum lamprey_chore chore) {
    lamprey_chore_poll(comm);
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return;
    /* A later call in the same group takes a suspend's place, so no rank releases anything. */
    if (comm->deferred_chore == LAMPREY_SUSPEND)
        lamprey_suspension_cancel(team);
    /* The load pairs with set_suspended. */
    if (chore == LAMPREY_SUSPEND && comm->deferred_chore != LAMPREY_RESUME &&
        !atomic_load(&comm->is_suspended))
        lamprey_suspension_prepare(team);
    else if (chore == LAMPREY_RESUME)
        lamprey_suspension_offer(team);
    lamprey_comm_unlock(comm);
}

static ncclResult_t resume(struct lamprey_comm *comm) {
    struct lamprey_reason why;
    if (lamprey_suspension_restore(comm->team, &why)) {
        set_suspended(comm, false);
        return ncclSuccess;
    }
    /* Graphs hold our kernels and the peers may be fine, so there is no going back to NCCL. */
    lamprey_health_fail(lamprey_board_health(comm->board), comm->seat, LAMPREY_LOST_SCRATCH,
                        "ncclCommResume failed on rank %d: %s", comm->rank, why.text);
    lamprey_failure_of(comm);
    return ncclSystemError;
}

/* After a failure our kernels may wait until an abort. */
static ncclResult_t drain(struct lamprey_comm *comm) {
    if (lamprey_team_is_idle(comm->team))
        return ncclSuccess;
    return lamprey_failure_or(comm, ncclInProgress);
}

/* Needs the lock and a team. NCCL's suspend and resume hold the barriers that ours need. */
static ncclResult_t attempt(struct lamprey_comm *comm, enum lamprey_chore chore) {
    if (chore == LAMPREY_DRAIN)
        return drain(comm);
    /* A failed team may lack scratch, also once a revoke has hidden the failure. */
    if (lamprey_team_fault(comm->team) != LAMPREY_NO_FAULT)
        return lamprey_failure_or(comm, ncclSystemError);
    if (chore == LAMPREY_RESUME)
        return resume(comm);
    set_suspended(comm, true);
    lamprey_suspension_release(comm->team);
    return ncclSuccess;
}

ncclResult_t lamprey_chore_conclude(struct lamprey_comm *comm, enum lamprey_chore chore,
                                    ncclResult_t answer) {
    /* The lock is dropped between attempts, so that an abort can end the wait. */
    while (lamprey_comm_lock_team(comm) != NULL) {
        ncclResult_t result = answer;
        /* The accesses to polled_chore pair with those in lamprey_chore_poll. */
        if (answer == ncclSuccess)
            result = attempt(comm, chore);
        else if (answer == ncclInProgress && atomic_load(&comm->polled_chore) == LAMPREY_NO_CHORE)
            atomic_store(&comm->polled_chore, chore);
        else if (chore == LAMPREY_SUSPEND && atomic_load(&comm->polled_chore) != LAMPREY_SUSPEND)
            lamprey_suspension_cancel(comm->team);
        lamprey_comm_unlock(comm);
        if (answer != ncclSuccess || result != ncclInProgress)
            return result;
        lamprey_clock_nap();
    }
    return answer;
}

void lamprey_chore_defer(struct lamprey_comm *comm, enum lamprey_chore chore) {
    if (comm->deferred_chore == LAMPREY_NO_CHORE) {
        lamprey_comm_retain(comm);
        comm->next_with_chore = deferred;
        deferred = comm;
    }
    /* NCCL runs a group's suspends before its resumes, in whatever order they were made. */
    if (chore != LAMPREY_SUSPEND || comm->deferred_chore != LAMPREY_RESUME)
        comm->deferred_chore = chore;
}

ncclResult_t lamprey_chore_end_group(ncclResult_t outcome) {
    ncclResult_t result = outcome;
    while (deferred != NULL) {
        struct lamprey_comm *comm = deferred;
        deferred = comm->next_with_chore;
        const ncclResult_t own = lamprey_chore_conclude(comm, comm->deferred_chore, outcome);
        result = result == ncclSuccess ? own : result;
        comm->deferred_chore = LAMPREY_NO_CHORE;
        lamprey_comm_release(comm);
    }
    return result;
}

ncclResult_t lamprey_chore_finish_group(ncclResult_t outcome) {
    if (outcome == ncclInProgress && deferred != NULL)
        outcome = lamprey_comm_await_nccl(deferred);
    return lamprey_chore_end_group(outcome);
}

/* NCCL is asked under the lock, so that the answer is about this chore and not an earlier call. */
static ncclResult_t attempt_polled(struct lamprey_comm *comm) {
    /* Both accesses pair with those in lamprey_chore_conclude. */
    const enum lamprey_chore chore = atomic_load(&comm->polled_chore);
    ncclResult_t state = ncclSuccess;
    if (chore == LAMPREY_NO_CHORE)
        return state;
    lamprey_nccl.CommGetAsyncError(comm->handle, &state);
    if (state == ncclSuccess)
        state = attempt(comm, chore);
    if (state != ncclInProgress)
        atomic_store(&comm->polled_chore, LAMPREY_NO_CHORE);
    return state;
}

ncclResult_t lamprey_chore_poll(struct lamprey_comm *comm) {
    ncclResult_t state = ncclSuccess;
    /* Pairs with the store in attempt_polled, which follows set_suspended. */
    if (atomic_load(&comm->polled_chore) != LAMPREY_NO_CHORE &&
        lamprey_comm_lock_team(comm) != NULL) {
        state = attempt_polled(comm);
        lamprey_comm_unlock(comm);
    }
    return state;
}
