#include "plugin/core/muster.h"

#include <unistd.h>

#include "plugin/core/clock.h"
#include "plugin/core/stall.h"

enum { BRIEF_MS = 1000, LONG_NAP_US = 5000 };

static bool is_complete(const struct lamprey_team *team) {
    return lamprey_board_all_arrived(team->board, team->plan.ranks);
}

static bool is_over(const struct lamprey_team *team) {
    return is_complete(team) || lamprey_signals_end_waits(&team->host->signals) ||
           lamprey_team_fault(team) != LAMPREY_NO_FAULT;
}

static void await_until(const struct lamprey_team *team, int64_t deadline) {
    while (!is_over(team) && lamprey_clock_ms() < deadline)
        lamprey_clock_nap();
}

void lamprey_muster_briefly(const struct lamprey_team *team) {
    await_until(team, lamprey_clock_ms() + BRIEF_MS);
}

static void judge(const struct lamprey_team *team, struct lamprey_stall *stall) {
    unsigned missing = (1U << team->plan.ranks) - 1;
    bool is_one_gone = false;
    for (int seat = 0; seat < team->plan.ranks; seat++) {
        /* Asked first, since a rank may arrive and then leave. */
        const bool is_gone = lamprey_health_is_gone(lamprey_board_health(team->board), seat);
        if (lamprey_board_has_arrived(team->board, seat))
            missing &= ~(1U << lamprey_board_rank_of(team->board, seat) % LAMPREY_MAX_RANKS);
        else
            is_one_gone |= is_gone;
    }
    /* A seat has no rank until it arrives. */
    if (missing != 0)
        lamprey_stall_judge(team, stall, missing, is_one_gone ? missing : 0);
}

bool lamprey_muster_fully(const struct lamprey_team *team, int rank) {
    struct lamprey_stall stall = {
        .rank = rank,
        .call = "its first call, which needs every rank's to reach the plugin",
        .since_ms = lamprey_clock_ms()};
    for (await_until(team, stall.since_ms + BRIEF_MS / 10); !is_over(team); usleep(LONG_NAP_US))
        judge(team, &stall);
    return is_complete(team);
}
