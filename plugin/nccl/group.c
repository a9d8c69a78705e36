#include "plugin/nccl/group.h"

#include <stdlib.h>

#include "plugin/nccl/activation.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/check.h"
#include "plugin/nccl/chore.h"
#include "plugin/nccl/failure.h"

struct deferred {
    struct lamprey_comm *comm; /* NULL once handed to NCCL */
    struct lamprey_request request;
    uint64_t comm_id;
    size_t turn; /* how many of the group's calls on this handle came before it */
};

struct group {
    int depth;
    ncclResult_t error;
    ncclResult_t refusal;
    bool has_delegated;
    bool has_new_connection;
    bool needs_resume; /* one of our calls is on a communicator that this group resumes */
    struct lamprey_comm *members; /* each with a reference */
    struct lamprey_comm *witness; /* one that has a delegated call, with a reference; or NULL */
    struct deferred *calls;
    size_t count;
    size_t capacity;
    size_t decided; /* this many calls are known to be ours or NCCL's */
};

static _Thread_local struct group group;

bool lamprey_group_is_open(void) {
    return group.depth > 0;
}

void lamprey_group_note_result(ncclResult_t result) {
    if (group.error == ncclSuccess && result != ncclInProgress)
        group.error = result;
}

static void keep_refusal(ncclResult_t result) {
    if (group.refusal == ncclSuccess)
        group.refusal = result;
}

void lamprey_group_note_refusal(ncclResult_t result) {
    if (lamprey_group_is_open())
        keep_refusal(result);
}

void lamprey_group_note_new_connection(void) {
    group.has_new_connection = lamprey_group_is_open();
}

void lamprey_group_note_resume(void) {
    group.needs_resume = true;
}

static void join(struct lamprey_comm *comm, cudaStream_t stream) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return;
    if (!comm->group.joined) {
        lamprey_comm_retain(comm);
        comm->group = (struct lamprey_membership){.joined = true,
                                                  .context = team->context,
                                                  .eligible_calls_before = comm->eligible_calls,
                                                  .next = group.members};
        group.members = comm;
    }
    lamprey_group_note_result(lamprey_request_result(lamprey_batch_add_stream(team, stream)));
    lamprey_comm_unlock(comm);
}

ncclResult_t lamprey_group_defer(struct lamprey_comm *comm, const struct lamprey_request *request) {
    if (group.count == group.capacity) {
        const size_t capacity = 2 * group.capacity + LAMPREY_MAX_RANKS;
        struct deferred *calls = reallocarray(group.calls, capacity, sizeof *calls);
        if (calls == NULL) {
            lamprey_group_note_result(ncclSystemError);
            return ncclSystemError;
        }
        group.calls = calls;
        group.capacity = capacity;
    }
    join(comm, request->stream);
    if (!comm->group.joined)
        return ncclInvalidUsage; /* another thread has aborted the communicator */
    group.calls[group.count++] = (struct deferred){comm, *request, comm->id, comm->group.calls++};
    lamprey_activation_announce(comm);
    return ncclSuccess;
}

static void mark_delegated(struct lamprey_comm *comm) {
    group.has_delegated = true;
    if (comm == NULL)
        return;
    comm->group.has_delegated = true;
    if (group.witness == NULL) {
        lamprey_comm_retain(comm);
        group.witness = comm;
    }
}

static void hand_to_nccl(struct deferred *call, enum lamprey_path reason) {
    call->request.path = reason;
    mark_delegated(call->comm);
    /* Pairs with lamprey_comm_stop: an abort may be freeing the handle by now. */
    lamprey_group_note_result(atomic_load(&call->comm->stopped)
                                  ? ncclInvalidUsage
                                  : lamprey_request_forward(&call->request, NULL, call->comm));
    call->comm = NULL;
}

static void decide_calls(bool may_wait) {
    for (; group.decided < group.count; group.decided++) {
        struct deferred *call = &group.calls[group.decided];
        if (lamprey_comm_insists(call->comm) || lamprey_activation_claim(call->comm, may_wait))
            call->comm->group.has_fast = true;
        else
            hand_to_nccl(call, LAMPREY_AWAITING_RANKS);
    }
}

void lamprey_group_note_delegated(struct lamprey_comm *comm, cudaStream_t stream) {
    /* NCCL must get its calls in the program's order. No wait: this thread may drive the peers. */
    decide_calls(false);
    join(comm, stream);
    mark_delegated(comm);
}

/* NCCL sorts a group's communicators, so ranks may name them in any order, even on one stream. */
static bool shares_context(const struct lamprey_comm *comm) {
    for (const struct lamprey_comm *other = group.members; other != NULL; other = other->group.next)
        if (other != comm && other->group.context == comm->group.context)
            return true;
    return false;
}

static ncclResult_t open_batches(void) {
    CUresult result = CUDA_SUCCESS;
    for (struct lamprey_comm *comm = group.members; comm != NULL && result == CUDA_SUCCESS;
         comm = comm->group.next) {
        struct lamprey_team *team = lamprey_comm_lock_team(comm);
        if (team == NULL)
            continue;
        const bool fork = comm->group.has_fast && (group.has_delegated || shares_context(comm));
        result = lamprey_batch_open(team, fork);
        lamprey_comm_unlock(comm);
    }
    return lamprey_request_result(result);
}

static int compare_launches(const void *first, const void *second) {
    const struct deferred *left = first;
    const struct deferred *right = second;
    if (left->comm_id != right->comm_id)
        return left->comm_id < right->comm_id ? -1 : 1;
    return (left->turn > right->turn) - (left->turn < right->turn);
}

static void launch_call(const struct deferred *call) {
    ncclResult_t refusal =
        lamprey_comm_insists(call->comm) ? lamprey_activation_insist(call->comm) : ncclSuccess;
    if (refusal == ncclSuccess && lamprey_comm_lock_team(call->comm) != NULL) {
        refusal = lamprey_failure_before_launch(call->comm);
        if (refusal == ncclSuccess)
            lamprey_group_note_result(lamprey_request_launch(&call->request, call->comm));
        lamprey_comm_unlock(call->comm);
    }
    keep_refusal(refusal);
}

/*
 * By communicator, as NCCL does, so that ranks agree even where streams share a hardware queue.
 * Then a call at a time for all local ranks, or the first could fill its queue and block the
 * thread.
 */
static void launch_calls(void) {
    if (group.count > 1)
        qsort(group.calls, group.count, sizeof *group.calls, compare_launches);
    for (size_t i = 0; i < group.count && group.error == ncclSuccess; i++)
        if (group.calls[i].comm != NULL)
            launch_call(&group.calls[i]);
}

/* Such a rank may need NCCL's share of this group before it makes its first call. */
static bool would_wait_for_a_rank(void) {
    for (struct lamprey_comm *comm = group.members; comm != NULL; comm = comm->group.next)
        if (lamprey_comm_insists(comm) && comm->group.has_fast && !lamprey_activation_has_all(comm))
            return true;
    return false;
}

/* Only calls that are launched have a number, since a peer may never have made the others. */
static void forget_numbers(void) {
    for (struct lamprey_comm *comm = group.members; comm != NULL; comm = comm->group.next) {
        if (lamprey_comm_lock_team(comm) == NULL)
            continue;
        comm->eligible_calls = comm->group.eligible_calls_before;
        lamprey_comm_unlock(comm);
    }
}

/*
 * NCCL calls a communicator done at once if all its calls were ours, so its batch cannot be left
 * open for a later poll. Nor may it be closed while NCCL's thread launches, perhaps on its stream.
 */
static void await_nccl_for_batches_it_does_not_know(void) {
    const struct lamprey_comm *comm = group.members;
    while (comm != NULL && comm->group.has_delegated)
        comm = comm->group.next;
    if (comm != NULL && group.witness != NULL)
        lamprey_comm_await_nccl(group.witness);
}

/* Closes the batches and empties the group. `ended` is what NCCL's own end returned. */
static ncclResult_t finish(ncclResult_t ended) {
    if (ended == ncclInProgress)
        await_nccl_for_batches_it_does_not_know();
    while (group.members != NULL) {
        struct lamprey_comm *comm = group.members;
        group.members = comm->group.next;
        lamprey_group_note_result(lamprey_request_result(
            lamprey_comm_finish_batch(comm, ended == ncclInProgress && comm->group.has_delegated)));
        comm->group.joined = false;
        lamprey_comm_release(comm);
    }
    lamprey_group_note_result(group.refusal);
    const bool nccl_failed = ended != ncclSuccess && ended != ncclInProgress;
    const ncclResult_t outcome = lamprey_chore_end_group(ended);
    const ncclResult_t result = nccl_failed || group.error == ncclSuccess ? outcome : group.error;
    lamprey_comm_release(group.witness);
    free(group.calls);
    group = (struct group){0};
    return result;
}

/* False for an inner end, and for one whose start came before we were loaded. */
static bool leave_level(void) {
    return group.depth > 0 && --group.depth == 0;
}

ncclResult_t lamprey_wrap_GroupStart(void) {
    const ncclResult_t result = lamprey_nccl.GroupStart();
    if (result == ncclSuccess)
        group.depth++;
    return result;
}

ncclResult_t lamprey_wrap_GroupEnd(void) {
    if (!leave_level())
        return lamprey_nccl.GroupEnd();
    keep_refusal(lamprey_check_end_group(group.error == ncclSuccess));
    if (group.error == ncclSuccess)
        decide_calls(true);
    if (group.error != ncclSuccess)
        forget_numbers();
    else
        lamprey_group_note_result(open_batches());

    /*
     * NCCL's end can block on a peer that waits for our calls, so they go first. But a transfer on
     * a new connection starts only once the GPU is idle, and the peer may need it before it joins
     * our calls. NCCL alone would launch nothing before connecting either, so then they go last.
     */
    const bool ours_go_last = group.has_new_connection || group.needs_resume ||
                              (group.has_delegated && would_wait_for_a_rank());
    if (!ours_go_last)
        launch_calls();
    const ncclResult_t ended = lamprey_nccl.GroupEnd();
    lamprey_group_note_result(group.needs_resume ? lamprey_chore_finish_group(ended) : ended);
    if (ours_go_last)
        launch_calls();
    return finish(ended);
}

ncclResult_t lamprey_wrap_GroupSimulateEnd(void *estimate) {
    if (!leave_level())
        return lamprey_nccl.GroupSimulateEnd(estimate);
    lamprey_check_end_group(false);
    /* The estimate is NCCL's, so NCCL must see the whole group. */
    for (size_t i = 0; i < group.count; i++)
        if (group.calls[i].comm != NULL)
            hand_to_nccl(&group.calls[i], LAMPREY_SIMULATED);
    forget_numbers();
    return finish(lamprey_nccl.GroupSimulateEnd(estimate));
}
