/*
 * One rank's part of a team: ranks on one host that share scratch and run our kernels together.
 * The caller serialises everything on a team except stopping and interrupting it.
 */
#ifndef LAMPREY_CORE_TEAM_H
#define LAMPREY_CORE_TEAM_H

#include <stdatomic.h>

#include "plugin/core/batch.h"
#include "plugin/core/kernels.h"
#include "plugin/core/scratch.h"
#include "plugin/core/suspension.h"

/* Enough for a two-shot tile on each of eight ranks. */
enum { LAMPREY_PROBE_WORDS = LAMPREY_MAX_RANKS * LAMPREY_BARRIER_THREADS * LAMPREY_PACK_BYTES / 4 };

/* Pinned host memory that this rank's kernels reach. */
struct lamprey_host_page {
    uint32_t probe[LAMPREY_PROBE_WORDS];
    struct {
        _Atomic uint32_t requested;
        _Atomic uint32_t obeyed;
    } stop; /* a struct lamprey_stop_words */
};

struct lamprey_team {
    int seat;
    enum lamprey_link link;
    bool admits_early; /* whether a dependent kernel may start before ours has ended */
    CUcontext context;
    struct lamprey_plan plan;
    struct lamprey_kernels kernels;
    struct lamprey_scratch scratch;
    struct lamprey_kernel_args args[LAMPREY_ALGORITHMS]; /* all but the call's own fields */
    struct lamprey_order order;
    struct lamprey_batch batch;
    struct lamprey_suspension suspension;
    struct lamprey_board *board;
    struct lamprey_host_page *host;
};

/* Sets the order in which sums are formed. False unless `rank_of_seat` is a permutation. */
bool lamprey_team_assign_ranks(struct lamprey_team *team, const int *rank_of_seat);

/* The call must fit the algorithm's region and the team's context be current. Orders nothing. */
CUresult lamprey_team_launch(const struct lamprey_team *team, const struct lamprey_launch *launch,
                             const struct lamprey_call *call);

/* Ends the waits of this rank's kernels, present and future. Safe from any thread. */
void lamprey_team_stop(struct lamprey_team *team);

/* The same, until it is taken back. The team is unharmed unless it has given up meanwhile. */
void lamprey_team_interrupt(struct lamprey_team *team, bool interrupted);
bool lamprey_team_has_given_up(const struct lamprey_team *team);

/* Whether this rank's work has finished, apart from replays that the order cannot see. */
bool lamprey_team_is_idle(struct lamprey_team *team);

/*
 * Waits for this rank's work, then frees the team, however far its set-up got. If a graph still
 * holds our kernels, the team is kept instead, so that a replay does not fault.
 */
void lamprey_team_destroy(struct lamprey_team *team);

#endif
