#include "plugin/nccl/comm.h"

#include <stdlib.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/failure.h"

struct lamprey_comm *lamprey_comm_create(void) {
    struct lamprey_comm *comm = calloc(1, sizeof *comm);
    if (comm == NULL)
        return NULL;
    comm->device = -1;
    comm->rank = -1;
    comm->process = getpid();
    atomic_init(&comm->references, 1);
    pthread_mutex_init(&comm->lock, NULL);
    return comm;
}

void lamprey_comm_retain(struct lamprey_comm *comm) {
    /* Pairs with nothing: the caller already reaches `comm` through a reference. */
    atomic_fetch_add_explicit(&comm->references, 1, memory_order_relaxed);
}

void lamprey_comm_release(struct lamprey_comm *comm) {
    /* Pairs with the other releases, so that the last one sees all their writes. */
    if (comm == NULL || atomic_fetch_sub(&comm->references, 1) != 1)
        return;
    lamprey_board_unmap(comm->board);
    lamprey_replays_release(comm->replays);
    pthread_mutex_destroy(&comm->lock);
    free(comm);
}

struct lamprey_team *lamprey_comm_lock_team(struct lamprey_comm *comm) {
    if (comm == NULL || comm->board == NULL)
        return NULL;
    pthread_mutex_lock(&comm->lock);
    struct lamprey_team *team = comm->team;
    if (team == NULL)
        pthread_mutex_unlock(&comm->lock);
    return team;
}

void lamprey_comm_unlock(struct lamprey_comm *comm) {
    pthread_mutex_unlock(&comm->lock);
}

void lamprey_comm_stop(struct lamprey_comm *comm) {
    /* Pairs with the loads that route a call and that end the wait for activation. */
    atomic_store(&comm->stopped, true);
    /* The team is freed only by a destroy or abort, which may not overlap this call. */
    if (comm->team != NULL)
        lamprey_signals_stop(&comm->team->host->signals);
}

void lamprey_comm_close(struct lamprey_comm *comm) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return;
    comm->team = NULL;
    lamprey_comm_unlock(comm);
    lamprey_team_dissolve(team);
}

bool lamprey_comm_settle(struct lamprey_comm *comm) {
    /* Pairs with the stores below, made by the issuing thread or by one that polls. */
    if (!atomic_load(&comm->in_progress))
        return true;
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return true;
    /* Asked under the lock, so that the answer is about this batch and not an earlier one. */
    ncclResult_t state = ncclSuccess;
    if (atomic_load(&comm->in_progress)) {
        lamprey_nccl.CommGetAsyncError(comm->handle, &state);
        if (state != ncclInProgress) {
            lamprey_batch_close(team);
            atomic_store(&comm->in_progress, false);
        }
    }
    lamprey_comm_unlock(comm);
    return state != ncclInProgress;
}

ncclResult_t lamprey_comm_await_nccl(struct lamprey_comm *comm) {
    /* The load pairs with lamprey_comm_stop: an abort may be freeing the handle by now. */
    while (!atomic_load(&comm->stopped)) {
        ncclResult_t state;
        const ncclResult_t result = lamprey_nccl.CommGetAsyncError(comm->handle, &state);
        if (result != ncclSuccess || state != ncclInProgress)
            return result != ncclSuccess ? result : state;
        if ((state = lamprey_failure_of(comm)) != ncclSuccess)
            return state;
        lamprey_clock_nap();
    }
    return ncclInvalidUsage;
}

CUresult lamprey_comm_finish_batch(struct lamprey_comm *comm, bool nccl_in_progress) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return CUDA_SUCCESS;
    const CUresult result = nccl_in_progress ? CUDA_SUCCESS : lamprey_batch_close(team);
    /* Pairs with the loads in lamprey_comm_settle. */
    atomic_store(&comm->in_progress, nccl_in_progress);
    lamprey_comm_unlock(comm);
    return result;
}
