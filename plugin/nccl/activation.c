#include "plugin/nccl/activation.h"

#include "plugin/core/muster.h"
#include "plugin/nccl/failure.h"
#include "plugin/nccl/messages.h"

#define MIX_UP "ranks of two communicators with the same id met"

void lamprey_activation_announce(struct lamprey_comm *comm) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return;
    if (comm->stage == LAMPREY_SILENT) {
        lamprey_board_arrive(team->board, team->seat, comm->rank);
        comm->stage = LAMPREY_ANNOUNCED;
    }
    lamprey_comm_unlock(comm);
}

static enum lamprey_stage assign_ranks(struct lamprey_team *team) {
    return lamprey_team_take_ranks(team) ? LAMPREY_ACTIVE : LAMPREY_REFUSED;
}

bool lamprey_activation_claim(struct lamprey_comm *comm, bool may_wait) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return false;
    if (may_wait && comm->stage == LAMPREY_ANNOUNCED) {
        /* If it runs out, the switch just comes at a later call. */
        lamprey_muster_briefly(team);
        comm->stage = LAMPREY_WAITED;
    }
    const bool claimed = lamprey_board_claim(team->board, comm->ranks, comm->eligible_calls++);
    if (claimed && comm->stage < LAMPREY_ACTIVE)
        comm->stage = assign_ranks(team);
    const enum lamprey_stage stage = comm->stage;
    lamprey_comm_unlock(comm);

    if (stage == LAMPREY_REFUSED)
        lamprey_message_off_late(comm, MIX_UP);
    return claimed && stage == LAMPREY_ACTIVE;
}

ncclResult_t lamprey_activation_insist(struct lamprey_comm *comm) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return ncclInvalidUsage; /* another thread has aborted the communicator */
    if (comm->stage < LAMPREY_ACTIVE && lamprey_muster_fully(team, comm->rank))
        comm->stage = assign_ranks(team);
    const enum lamprey_stage stage = comm->stage;
    lamprey_comm_unlock(comm);

    if (stage == LAMPREY_ACTIVE)
        return ncclSuccess;
    if (stage == LAMPREY_REFUSED)
        return lamprey_failure_if_insisting(comm, MIX_UP);
    return lamprey_failure_or(comm, ncclInvalidUsage);
}

bool lamprey_activation_has_all(struct lamprey_comm *comm) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return true;
    lamprey_muster_briefly(team);
    lamprey_comm_unlock(comm);
    return lamprey_board_all_arrived(comm->board, comm->ranks);
}
