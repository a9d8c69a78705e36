#include "plugin/nccl/failure.h"

#include "plugin/nccl/messages.h"

ncclResult_t lamprey_failure_of(struct lamprey_comm *comm) {
    /* The load pairs with lamprey_comm_stop. */
    if (comm == NULL || comm->board == NULL || atomic_load(&comm->stopped))
        return ncclSuccess;
    struct lamprey_health *health = lamprey_board_health(comm->board);
    const enum lamprey_fault fault = lamprey_health_check(health, comm->seat, comm->id);
    if (fault == LAMPREY_NO_FAULT)
        return ncclSuccess;
    /* Pairs with the same exchange on other threads, so that one speaks. */
    if (!atomic_exchange(&comm->has_logged_failure, true)) {
        const struct lamprey_account account = lamprey_health_account(health);
        lamprey_message_last_error(comm->logger, account.text);
    }
    if (fault == LAMPREY_LOST_RANK)
        return ncclRemoteError;
    return fault == LAMPREY_MISUSE ? ncclInvalidUsage : ncclSystemError;
}

ncclResult_t lamprey_failure_or(struct lamprey_comm *comm, ncclResult_t otherwise) {
    const ncclResult_t failure = lamprey_failure_of(comm);
    return failure != ncclSuccess ? failure : otherwise;
}

ncclResult_t lamprey_failure_before_launch(struct lamprey_comm *comm) {
    /* Read first: a time-out fails the team before any kernel gives up. */
    const bool has_given_up = lamprey_signals_have_given_up(&comm->team->host->signals);
    const ncclResult_t failure = lamprey_failure_of(comm);
    if (failure != ncclSuccess || !has_given_up)
        return failure;
    /* Its peers may not know, so handing the call to NCCL would leave them waiting. */
    lamprey_message_given_up(comm);
    return ncclInvalidUsage;
}

ncclResult_t lamprey_failure_if_insisting(struct lamprey_comm *comm, const char *reason) {
    if (!lamprey_comm_insists(comm))
        return comm->is_required ? lamprey_message_required(comm->logger, comm->why_off.text)
                                 : ncclSuccess;
    /* The peers would wait for this rank for ever. */
    lamprey_health_fail(lamprey_board_health(comm->board), comm->seat, LAMPREY_MISUSE,
                        "%s is set, but on a rank %s",
                        comm->is_required ? "LAMPREY_REQUIRE" : "LAMPREY_DETERMINISTIC", reason);
    lamprey_failure_of(comm);
    return ncclInvalidUsage;
}
