#include "plugin/nccl/check.h"

#include <stdlib.h>

#include "plugin/nccl/failure.h"
#include "plugin/nccl/group.h"

struct held {
    struct held *next;
    struct lamprey_comm *comm; /* with a reference */
    struct lamprey_arguments arguments;
};

/* The calls of this thread's open group, oldest first. */
static _Thread_local struct held *first;
static _Thread_local struct held *last;

static void log_call(struct lamprey_comm *comm, struct lamprey_arguments arguments) {
    lamprey_board_check_call(comm->board, comm->seat, comm->rank, comm->ranks, arguments);
}

static void hold(struct lamprey_comm *comm, struct lamprey_arguments arguments) {
    struct held *held = malloc(sizeof *held);
    if (held == NULL) {
        lamprey_group_note_result(ncclSystemError);
        return;
    }
    lamprey_comm_retain(comm);
    *held = (struct held){.comm = comm, .arguments = arguments};
    *(first == NULL ? &first : &last->next) = held;
    last = held;
}

ncclResult_t lamprey_check_request(struct lamprey_comm *comm,
                                   const struct lamprey_request *request) {
    struct lamprey_arguments arguments;
    if (!comm->is_checked || !lamprey_request_describe(request, &arguments))
        return ncclSuccess;
    if (lamprey_group_is_open())
        hold(comm, arguments);
    else
        log_call(comm, arguments);
    return lamprey_failure_of(comm);
}

ncclResult_t lamprey_check_end_group(bool launches) {
    ncclResult_t refusal = ncclSuccess;
    while (first != NULL) {
        struct held *held = first;
        first = held->next;
        if (launches) {
            log_call(held->comm, held->arguments);
            const ncclResult_t failure = lamprey_failure_of(held->comm);
            refusal = refusal == ncclSuccess ? failure : refusal;
        }
        lamprey_comm_release(held->comm);
        free(held);
    }
    return refusal;
}
