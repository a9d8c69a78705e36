#include "plugin/nccl/serve.h"

#include "plugin/nccl/activation.h"
#include "plugin/nccl/chore.h"
#include "plugin/nccl/failure.h"
#include "plugin/nccl/group.h"

static ncclResult_t launch_alone(struct lamprey_comm *comm, struct lamprey_request rest) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return ncclInvalidUsage; /* another thread has aborted the communicator */
    ncclResult_t result = lamprey_request_result(lamprey_batch_open_on(team, rest.stream));
    while (result == ncclSuccess && rest.count > 0) {
        const struct lamprey_request piece = lamprey_request_take_piece(&rest, comm);
        result = lamprey_failure_before_launch(comm);
        if (result == ncclSuccess)
            result = lamprey_request_launch(&piece, comm);
    }
    const CUresult closed = lamprey_batch_close(team);
    lamprey_comm_unlock(comm);
    return result != ncclSuccess ? result : lamprey_request_result(closed);
}

/* Each piece is a call of the group, so that the ranks of one thread take turns. */
static ncclResult_t defer(struct lamprey_comm *comm, struct lamprey_request rest) {
    ncclResult_t result = ncclSuccess;
    while (result == ncclSuccess && rest.count > 0) {
        const struct lamprey_request piece = lamprey_request_take_piece(&rest, comm);
        result = lamprey_group_defer(comm, &piece);
    }
    return result;
}

/* Completes a resume that is due. */
static bool is_suspended(struct lamprey_comm *comm) {
    /* Both loads pair with the chores' set_suspended. */
    if (!atomic_load(&comm->is_suspended))
        return false;
    lamprey_chore_poll(comm);
    return atomic_load(&comm->is_suspended);
}

static bool decline(struct lamprey_request *request, enum lamprey_path reason) {
    request->path = reason;
    return false;
}

bool lamprey_serve(struct lamprey_comm *comm, struct lamprey_request *request,
                   ncclResult_t *result) {
    /* The loads of `stopped` pair with lamprey_comm_stop. */
    if (atomic_load(&comm->stopped))
        return decline(request, LAMPREY_REVOKED);
    if (is_suspended(comm)) {
        *result = lamprey_failure_of(comm);
        if (*result != ncclSuccess) {
            lamprey_group_note_refusal(*result);
            return true;
        }
        /* A peer that makes the same two calls ungrouped is running again by the second. */
        if (!lamprey_group_is_open() || comm->deferred_chore != LAMPREY_RESUME)
            return decline(request, LAMPREY_SUSPENDED);
        lamprey_group_note_resume();
    }
    if (lamprey_group_is_open()) {
        *result = defer(comm, *request);
        return true;
    }
    lamprey_activation_announce(comm);
    if (lamprey_comm_insists(comm)) {
        *result = lamprey_activation_insist(comm);
        if (*result == ncclSuccess)
            *result = launch_alone(comm, *request);
        return true;
    }
    if (lamprey_activation_claim(comm, true)) {
        *result = launch_alone(comm, *request);
        return true;
    }
    /* An abort that ended the claim's wait may be freeing the handle by now. */
    *result = ncclInvalidUsage;
    return atomic_load(&comm->stopped) || decline(request, LAMPREY_AWAITING_RANKS);
}
