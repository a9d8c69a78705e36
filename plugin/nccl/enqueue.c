#include "plugin/nccl/enqueue.h"

#include "plugin/nccl/api.h"
#include "plugin/nccl/check.h"
#include "plugin/nccl/failure.h"
#include "plugin/nccl/group.h"
#include "plugin/nccl/messages.h"
#include "plugin/nccl/registry.h"
#include "plugin/nccl/serve.h"

/* A reference. NULL too while NCCL is busy with an earlier call, and will refuse this one. */
static struct lamprey_comm *find_ready(ncclComm_t handle) {
    struct lamprey_comm *comm = lamprey_registry_find(handle);
    if (comm == NULL || lamprey_comm_settle(comm))
        return comm;
    lamprey_comm_release(comm);
    return NULL;
}

/* Drops the reference. */
static ncclResult_t refuse(struct lamprey_comm *comm, ncclResult_t error) {
    lamprey_group_note_refusal(error);
    lamprey_comm_release(comm);
    return error;
}

/* Declares `ours`, or returns from the wrapper: a failed communicator takes no call of any kind. */
#define FIND_HEALTHY(ours, handle)                                                                 \
    struct lamprey_comm *const ours = find_ready(handle);                                          \
    const ncclResult_t failure = lamprey_failure_of(ours);                                         \
    if (failure != ncclSuccess)                                                                    \
    return refuse(ours, failure)

static void before_delegating(struct lamprey_comm *comm, cudaStream_t stream) {
    if (lamprey_group_is_open()) {
        lamprey_group_note_delegated(comm, stream);
        return;
    }
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return;
    /* This fails only for a stream that NCCL will fail on too, and report in its own way. */
    lamprey_batch_open_on(team, stream);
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
        FIND_HEALTHY(ours, comm);                                                                  \
        before_delegating(ours, stream);                                                           \
        return after_delegating(ours, lamprey_nccl.name arguments);                                \
    }

LAMPREY_DELEGATED_CALLS(DEFINE_DELEGATING_WRAPPER)

enum direction { SENDING, RECEIVING };

static void before_transfer(struct lamprey_comm *comm, cudaStream_t stream, int peer,
                            enum direction direction) {
    before_delegating(comm, stream);
    const uint64_t bit = UINT64_C(1) << (unsigned)peer % 64;
    /* Pairs with nothing; the mask publishes no other data. */
    if (comm != NULL && (atomic_fetch_or(&comm->connected_peers[direction], bit) & bit) == 0)
        lamprey_group_note_new_connection();
}

ncclResult_t lamprey_wrap_Send(const void *input, size_t count, ncclDataType_t type, int peer,
                               ncclComm_t comm, cudaStream_t stream) {
    FIND_HEALTHY(ours, comm);
    before_transfer(ours, stream, peer, SENDING);
    return after_delegating(ours, lamprey_nccl.Send(input, count, type, peer, comm, stream));
}

ncclResult_t lamprey_wrap_Recv(void *output, size_t count, ncclDataType_t type, int peer,
                               ncclComm_t comm, cudaStream_t stream) {
    FIND_HEALTHY(ours, comm);
    before_transfer(ours, stream, peer, RECEIVING);
    return after_delegating(ours, lamprey_nccl.Recv(output, count, type, peer, comm, stream));
}

/* As lamprey_serve, for any request. */
static bool answer(struct lamprey_comm *comm, struct lamprey_request *request, const void *config,
                   int cohort, ncclResult_t *result) {
    lamprey_request_classify(request, comm);
    if (comm->board != NULL && cohort >= comm->cohorts)
        request->path = LAMPREY_LATE_CALLER;
    else if (config != NULL && comm->board != NULL)
        request->path = LAMPREY_CALL_CONFIG;

    *result =
        request->path == LAMPREY_NO_TEAM || request->path == LAMPREY_LATE_CALLER
            ? lamprey_failure_if_insisting(
                  comm,
                  "the caller was loaded after the communicator was made, and needs LD_PRELOAD")
            : lamprey_check_request(comm, request);
    if (*result == ncclSuccess)
        return lamprey_path_is_fast(request->path) && lamprey_serve(comm, request, result);
    lamprey_group_note_refusal(*result);
    return true;
}

ncclResult_t lamprey_enqueue_all_reduce(struct lamprey_request *request, const void *config,
                                        int cohort) {
    FIND_HEALTHY(comm, request->handle);
    ncclResult_t result;
    if (comm != NULL && answer(comm, request, config, cohort, &result)) {
        lamprey_comm_release(comm);
        return result;
    }
    if (comm == NULL && request->handle != NULL && lamprey_registry_is_empty())
        lamprey_message_not_the_tuner();
    before_delegating(comm, request->stream);
    return after_delegating(comm, lamprey_request_forward(request, config, comm));
}
