/*
 * Ordinary NCCL programs that check what they get. Every rank of the world runs the same one: under
 * Open MPI on real GPUs and NCCL, or forked on the stand-in. A failure ends the process.
 */
#ifndef LAMPREY_TESTS_SCENARIOS_H
#define LAMPREY_TESTS_SCENARIOS_H

#define SCENARIOS(X)                                                                               \
    X(default_limits)                                                                              \
    X(every_size)                                                                                  \
    X(lamport_one_shot)                                                                            \
    X(barrier_one_shot)                                                                            \
    X(barrier_two_shot)                                                                            \
    X(other_calls)                                                                                 \
    X(fast_peer)                                                                                   \
    X(streams)                                                                                     \
    X(graphs)                                                                                      \
    X(graphs_without_events)                                                                       \
    X(groups)                                                                                      \
    X(group_with_send)                                                                             \
    X(groups_that_do_not_launch)                                                                   \
    X(two_communicators)                                                                           \
    X(non_blocking)                                                                                \
    X(unhooked_rank)                                                                               \
    X(late_rank)                                                                                   \
    X(ranks_differ)                                                                                \
    X(abort)                                                                                       \
    X(shrink)                                                                                      \
    X(remake)

#define DECLARE_SCENARIO(name) void scenario_##name(void);
SCENARIOS(DECLARE_SCENARIO)

/* For a world of one process, which makes 2 to 4 ranks of its own. */
DECLARE_SCENARIO(one_process)

/* It leaves the plugin's GPU memory allocated, as it must. */
DECLARE_SCENARIO(replay_after_abort)

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO_ROW(name) {#name, scenario_##name},

/* Multiplies the number of repetitions: 1 on the stand-in, more on a GPU. */
extern int scenario_effort;

#endif
