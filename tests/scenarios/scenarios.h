/*
 * Ordinary NCCL programs that check what they get. Every rank of the world runs the same one: under
 * Open MPI on real GPUs and NCCL, or forked on the stand-in. A failure ends the process.
 *
 * Each row is X(name, the first NCCL version that has its calls, or 0).
 */
#ifndef LAMPREY_TESTS_SCENARIOS_H
#define LAMPREY_TESTS_SCENARIOS_H

#include <stdbool.h>

/* clang-format off */

/* What programs may rely on. These also run on stock NCCL, which shows that they may. */
#define CONTRACT_SCENARIOS(X)                                                                      \
    X(every_type, 0) X(sentinel, 0) X(every_size, 0) X(buffers, 0) X(other_calls, 0)               \
    X(fast_peer, 0) X(streams, 0) X(graphs, 0) X(graphs_without_events, 0)                         \
    X(groups, 0) X(grouped_on_one_rank, 0) X(group_during_capture, 0) X(group_with_send, 0)        \
    X(groups_that_do_not_launch, 0) X(two_communicators, 0) X(non_blocking, 0)                     \
    X(split, 0) X(shrink, 0) X(grow, 22902) X(finalize, 0) X(remake, 0)                            \
    X(abort, 0) X(abort_of_a_relative, 0) X(revoke, 22807) X(shrink_with_abort, 0)                 \
    X(suspend, 22907) X(sum_in_a_resumes_group, 22907)

/* What only the plugin promises. */
#define PLUGIN_SCENARIOS(X)                                                                        \
    X(default_limits, 0) X(lamport_one_shot, 0) X(lamport_two_shot, 0)                             \
    X(barrier_one_shot, 0) X(barrier_two_shot, 0)                                                  \
    X(unhooked_rank, 0) X(late_rank, 0) X(ranks_differ, 0) X(uneven_groups, 0)                     \
    X(suspend_frees_memory, 22907) X(lazy_loading, 0) X(statistics, 0)

/* The same, for faults. These mostly wait, so they run at fewer rank counts. */
#define FAULT_SCENARIOS(X)                                                                         \
    X(timeout, 0) X(rank_leaves, 0) X(early_leaver, 0) X(mismatches, 0)                            \
    X(deterministic, 0) X(first_call_waits, 0) X(required, 0)

/* clang-format on */

/* Each for a world of its own. The first four are part of the contract. */
#define WORLD_SCENARIOS(X)                                                                         \
    X(one_thread, 0)         /* one process, which makes 2 to 4 ranks */                           \
    X(threads, 0)            /* processes of two ranks each */                                     \
    X(pipeline, 0)           /* four processes that have not used NCCL yet */                      \
    X(first_large_call, 0)   /* any number that have not */                                        \
    X(local_rank_leaves, 0)  /* one process */                                                     \
    X(many_communicators, 0) /* two processes */                                                   \
    X(paused_rank, 0)        /* processes that do not share MPS */

#define DECLARE_SCENARIO(name, least_nccl) void scenario_##name(void);
CONTRACT_SCENARIOS(DECLARE_SCENARIO)
PLUGIN_SCENARIOS(DECLARE_SCENARIO)
FAULT_SCENARIOS(DECLARE_SCENARIO)
WORLD_SCENARIOS(DECLARE_SCENARIO)

/* It leaves the plugin's GPU memory allocated, as it must. */
DECLARE_SCENARIO(replay_after_abort, 0)

struct scenario {
    const char *name;
    void (*run)(void);
    int least_nccl;
};

#define SCENARIO_ROW(name, least_nccl) {#name, scenario_##name, least_nccl},

/* Multiplies the number of repetitions: 1 on the stand-in, more on a GPU. */
extern int scenario_effort;

/* Set when the plugin is not loaded, and so has no counts to check. */
extern bool scenario_on_stock;

#endif
