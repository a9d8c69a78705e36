/*
 * One rank's part of a team: ranks on one host that share scratch and run our kernels together.
 * The caller serialises everything on a team except its signals and its board.
 */
#ifndef LAMPREY_CORE_TEAM_H
#define LAMPREY_CORE_TEAM_H

#include "plugin/core/batch.h"
#include "plugin/core/kernels.h"
#include "plugin/core/replays.h"
#include "plugin/core/scratch.h"
#include "plugin/core/signals.h"
#include "plugin/core/suspension.h"
#include "plugin/core/watch.h"

/* Enough for a two-shot tile on each of eight ranks. */
enum { LAMPREY_PROBE_WORDS = LAMPREY_MAX_RANKS * LAMPREY_BARRIER_THREADS * LAMPREY_PACK_BYTES / 4 };

/* See pinned.h. */
struct lamprey_host_page {
    uint32_t probe[LAMPREY_PROBE_WORDS];
    struct lamprey_signals signals;
};

struct lamprey_team {
    uint64_t id;        /* names the team in messages */
    int64_t timeout_ms; /* 0 for none */
    int seat;
    enum lamprey_link link;
    bool admits_early; /* whether a dependent kernel may start before ours has ended */
    CUcontext context;
    struct lamprey_plan plan;
    struct lamprey_kernels kernels;
    struct lamprey_scratch scratch;
    struct lamprey_kernel_args args[LAMPREY_ALL_ALGORITHMS]; /* all but the call's own fields */
    struct lamprey_order order;
    struct lamprey_batch batch;
    struct lamprey_suspension suspension;
    struct lamprey_board *board;
    struct lamprey_host_page *host;
    CUdeviceptr host_on_gpu; /* 0 until it is pinned */
    struct lamprey_watch watch;
    struct lamprey_replays replays;
};

/* Sets the order in which sums are formed. False unless `rank_of_seat` is a permutation. */
bool lamprey_team_assign_ranks(struct lamprey_team *team, const int *rank_of_seat);

/* The same with the ranks on the board, once all have arrived. Every rank gets the same answer. */
bool lamprey_team_take_ranks(struct lamprey_team *team);

/* As lamprey_health_check, for this rank. */
static inline enum lamprey_fault lamprey_team_fault(const struct lamprey_team *team) {
    return lamprey_health_check(lamprey_board_health(team->board), team->seat, team->id);
}

/* This rank's part of the plan's buffer. */
static inline char *lamprey_team_own_buffer(const struct lamprey_team *team) {
    return (char *)(uintptr_t)team->scratch.by_seat[team->seat] + team->plan.buffer_offset;
}

/* The call must fit the algorithm's region and the team's context be current. Orders nothing. */
CUresult lamprey_team_launch(const struct lamprey_team *team, const struct lamprey_launch *launch,
                             const struct lamprey_call *call);

/* Whether this rank's work has finished, apart from replays that the order cannot see. */
bool lamprey_team_is_idle(struct lamprey_team *team);

/* The same, with the kernels of an open batch, which the order does not follow yet. */
static inline bool lamprey_team_is_at_rest(struct lamprey_team *team) {
    return !team->batch.opened && lamprey_team_is_idle(team);
}

/*
 * Waits for this rank's work, then frees the team, however far its set-up got. If a graph still
 * holds our kernels, the team is kept instead, so that a replay does not fault. The board stays
 * mapped, for threads that still ask about its health.
 */
void lamprey_team_dissolve(struct lamprey_team *team);

#endif
