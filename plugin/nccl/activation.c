#include "plugin/nccl/activation.h"

#include "plugin/core/clock.h"
#include "plugin/nccl/messages.h"

/* Covers the usual skew of a first call. If it runs out, the switch just comes at a later one. */
enum { FIRST_CALL_WAIT_MS = 1000 };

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

static void await_peers(const struct lamprey_comm *comm) {
    const int64_t deadline = lamprey_clock_ms() + FIRST_CALL_WAIT_MS;
    /* The load pairs with lamprey_comm_stop. */
    while (!lamprey_board_all_arrived(comm->team->board, comm->ranks) &&
           !atomic_load(&comm->stopped) && lamprey_clock_ms() < deadline)
        lamprey_clock_nap();
}

/* Every rank reads the same board, so all accept or all refuse. */
static enum lamprey_stage assign_ranks(struct lamprey_team *team) {
    int rank_of_seat[LAMPREY_MAX_RANKS];
    for (int seat = 0; seat < team->plan.ranks; seat++)
        rank_of_seat[seat] = lamprey_board_rank_of(team->board, seat);
    return lamprey_team_assign_ranks(team, rank_of_seat) ? LAMPREY_ACTIVE : LAMPREY_REFUSED;
}

bool lamprey_activation_claim(struct lamprey_comm *comm, bool may_wait) {
    struct lamprey_team *team = lamprey_comm_lock_team(comm);
    if (team == NULL)
        return false;
    if (may_wait && comm->stage == LAMPREY_ANNOUNCED) {
        await_peers(comm);
        comm->stage = LAMPREY_WAITED;
    }
    const bool claimed = lamprey_board_claim(team->board, comm->ranks, comm->eligible_calls++);
    if (claimed && comm->stage < LAMPREY_ACTIVE)
        comm->stage = assign_ranks(team);
    const enum lamprey_stage stage = comm->stage;
    lamprey_comm_unlock(comm);

    if (stage == LAMPREY_REFUSED)
        lamprey_message_off_late(comm, "ranks of two communicators with the same id met");
    return claimed && stage == LAMPREY_ACTIVE;
}
