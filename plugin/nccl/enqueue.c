#include "plugin/nccl/enqueue.h"

#include "plugin/nccl/activation.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/chore.h"
#include "plugin/nccl/group.h"
#include "plugin/nccl/messages.h"
#include "plugin/nccl/registry.h"

/* A reference. NULL too while NCCL is busy with an earlier call, and will refuse this one. */
static struct lamprey_comm *find_ready(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    if (comm == NULL || lamprey_comm_settle(comm))
        return comm;
    lamprey_comm_release(comm);
    return NULL;
}

static CUresult open_on(struct lamprey_team *team, cudaStream_t stream) {
    LAMPREY_TRY(lamprey_batch_add_stream(team, stream));
    return lamprey_batch_open(team, false);
}

static void before_delegating(struct lamprey_comm *comm, cudaStream_t stream) {
    if (lamprey_group_is_open()) {
        lamprey_group_note_delegated(comm, stream);
        return;
    }
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return;
    /* This fails only for a stream that NCCL will fail on too, and report in its own way. */
    open_on(team, stream);
    lamprey_comm_unlock(comm);
}

/* Drops the reference, and returns what the program should see. */
static ncclResult_t after_delegating(struct lamprey_comm *comm, ncclResult_t result) {
    if (lamprey_group_is_open()) {
        lamprey_group_note_result(result);
    } else {
        const CUresult closed = lamprey_comm_finish_batch(comm, result == ncclInProgress);
        if (result == ncclSuccess)
            result = lamprey_request_result(closed);
    }
    lamprey_comm_release(comm);
    return result;
}

#define DEFINE_DELEGATING_WRAPPER(name, parameters, arguments)                                     \
    ncclResult_t lamprey_wrap_##name parameters {                                                  \
        struct lamprey_comm *ours = find_ready(comm);                                              \
        before_delegating(ours, stream);                                                           \
        return after_delegating(ours, lamprey_nccl.name arguments);                                \
    }

LAMPREY_DELEGATED_CALLS(DEFINE_DELEGATING_WRAPPER)

enum direction { SENDING, RECEIVING };

static struct lamprey_comm *before_transfer(ncclComm_t handle, cudaStream_t stream, int peer,
                                            enum direction direction) {
    struct lamprey_comm *comm = find_ready(handle);
    before_delegating(comm, stream);
    const uint64_t bit = UINT64_C(1) << (unsigned)peer % 64;
    /* Pairs with nothing; the mask publishes no other data. */
    if (comm != NULL && (atomic_fetch_or(&comm->connected_peers[direction], bit) & bit) == 0)
        lamprey_group_note_new_connection();
    return comm;
}

ncclResult_t lamprey_wrap_Send(const void *input, size_t count, ncclDataType_t type, int peer,
                               ncclComm_t comm, cudaStream_t stream) {
    struct lamprey_comm *ours = before_transfer(comm, stream, peer, SENDING);
    return after_delegating(ours, lamprey_nccl.Send(input, count, type, peer, comm, stream));
}

ncclResult_t lamprey_wrap_Recv(void *output, size_t count, ncclDataType_t type, int peer,
                               ncclComm_t comm, cudaStream_t stream) {
    struct lamprey_comm *ours = before_transfer(comm, stream, peer, RECEIVING);
    return after_delegating(ours, lamprey_nccl.Recv(output, count, type, peer, comm, stream));
}

static ncclResult_t launch_alone(struct lamprey_comm *comm, const struct lamprey_request *request) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return ncclInvalidUsage; /* another thread has aborted the communicator */
    CUresult result = open_on(team, request->stream);
    if (result == CUDA_SUCCESS)
        result = lamprey_request_launch(request, comm);
    const CUresult closed = lamprey_batch_close(team);
    lamprey_comm_unlock(comm);
    return lamprey_request_result(result != CUDA_SUCCESS ? result : closed);
}

/* False leaves the request to NCCL. */
static bool serve(struct lamprey_comm *comm, const struct lamprey_request *request,
                  ncclResult_t *result) {
    /* The loads of `stopped` pair with lamprey_comm_stop. */
    if (!lamprey_request_is_eligible(request, comm) || atomic_load(&comm->stopped))
        return false;
    /* Both loads pair with the chores' changes of phase. The poll may complete a resume. */
    if (atomic_load(&comm->phase) != LAMPREY_RUNNING) {
        *result = lamprey_chore_poll(comm);
        const enum lamprey_phase phase = atomic_load(&comm->phase);
        if (phase == LAMPREY_FAILED && lamprey_group_is_open())
            lamprey_group_note_result(*result);
        /* A peer that makes the same two calls ungrouped is running again by the second. */
        if (phase == LAMPREY_SUSPENDED && lamprey_group_is_open() &&
            comm->deferred_chore == LAMPREY_RESUME)
            lamprey_group_note_resume();
        else if (phase != LAMPREY_RUNNING)
            return phase == LAMPREY_FAILED;
    }
    if (lamprey_group_is_open()) {
        *result = lamprey_group_defer(comm, request);
        return true;
    }
    lamprey_activation_announce(comm);
    if (lamprey_activation_claim(comm, true)) {
        *result = launch_alone(comm, request);
        return true;
    }
    /* An abort that ended the claim's wait may be freeing the handle by now. */
    *result = ncclInvalidUsage;
    return atomic_load(&comm->stopped);
}

ncclResult_t lamprey_enqueue_all_reduce(const struct lamprey_request *request, const void *config,
                                        int cohort) {
    struct lamprey_comm *comm = find_ready(request->handle);
    ncclResult_t result;
    if (comm != NULL && config == NULL && cohort < comm->cohorts && serve(comm, request, &result)) {
        lamprey_comm_release(comm);
        return result;
    }
    if (comm == NULL && request->handle != NULL && lamprey_registry_is_empty())
        lamprey_message_not_the_tuner();
    before_delegating(comm, request->stream);
    return after_delegating(comm, lamprey_request_forward(request, config, comm));
}
