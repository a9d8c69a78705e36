#include "plugin/core/probe.h"

#include <string.h>

#include "plugin/core/clock.h"

static uint32_t scramble(size_t index, int round) {
    return (uint32_t)((index + 1 + (size_t)round * LAMPREY_PROBE_WORDS) *
                          UINT64_C(0x9e3779b97f4a7c15) >>
                      32);
}

/* A finite float. One seat brings it and the others bring zero, so no bit hides in rounding. */
static uint32_t expected_word(size_t index, int round) {
    return (scramble(index, round) & 0xbfffffffU) | 0x00800000U;
}

static bool brings(const struct lamprey_team *team, size_t index, int round) {
    return (int)((scramble(index, round) >> 16) % (uint32_t)team->plan.ranks) == team->seat;
}

static bool await_kernel(struct lamprey_team *team, int64_t deadline, struct lamprey_reason *why) {
    CUresult result;
    while ((result = lamprey_cu.StreamQuery(team->order.side)) == CUDA_ERROR_NOT_READY) {
        if (lamprey_clock_ms() > deadline || lamprey_board_is_vetoed(team->board)) {
            lamprey_signals_stop(&team->host->signals);
            lamprey_cu.StreamSynchronize(team->order.side);
            return lamprey_refuse(why, "the probe timed out: a peer's writes did not arrive");
        }
        lamprey_clock_nap();
    }
    return lamprey_driver_check(result, "the probe", why);
}

static void *probe_on_gpu(const struct lamprey_team *team) {
    return (char *)(uintptr_t)team->host_on_gpu + offsetof(struct lamprey_host_page, probe);
}

static bool run(struct lamprey_team *team, enum lamprey_algorithm algorithm,
                const struct lamprey_call *call, int64_t deadline, struct lamprey_reason *why) {
    const struct lamprey_launch launch =
        lamprey_kernels_shape(&team->plan, algorithm, call, team->order.side);
    return lamprey_driver_check(lamprey_team_launch(team, &launch, call), "launching the probe",
                                why) &&
           await_kernel(team, deadline, why);
}

/* Leaves the round's expected words at `output` on every rank. */
static bool sum_round(struct lamprey_team *team, enum lamprey_algorithm algorithm, void *output,
                      size_t words, int round, int64_t deadline, struct lamprey_reason *why) {
    for (size_t i = 0; i < words; i++)
        team->host->probe[i] = brings(team, i, round) ? expected_word(i, round) : 0;
    const struct lamprey_call call = {probe_on_gpu(team), output, words * sizeof(uint32_t),
                                      LAMPREY_F32, LAMPREY_SUM};
    return run(team, algorithm, &call, deadline, why);
}

static bool verify(const struct lamprey_team *team, size_t words, int round, uint32_t times,
                   struct lamprey_reason *why) {
    for (size_t i = 0; i < words; i++)
        if (team->host->probe[i] != times * expected_word(i, round))
            return lamprey_refuse(why, "the probe's sum was wrong: peer access corrupts data");
    return true;
}

/* One round for each bank of each algorithm in the plan. */
static bool probe_pushes(struct lamprey_team *team, int64_t deadline, struct lamprey_reason *why) {
    int round = 0;
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        const size_t words =
            lamprey_smaller(lamprey_divide_up(team->plan.limits.bytes[algorithm], sizeof(uint32_t)),
                            LAMPREY_PROBE_WORDS);
        for (unsigned bank = 0; words != 0 && bank < lamprey_algorithms[algorithm].banks; bank++) {
            if (!sum_round(team, algorithm, probe_on_gpu(team), words, round, deadline, why) ||
                !verify(team, words, round, 1, why))
                return false;
            round++;
        }
    }
    return true;
}

/* A pushed sum fills the buffers, which are then added up as integers. */
static bool probe_pulls(struct lamprey_team *team, int64_t deadline, struct lamprey_reason *why) {
    const struct lamprey_plan *plan = &team->plan;
    const size_t most = lamprey_smaller(plan->buffer_bytes, lamprey_limits_largest(&plan->limits));
    const size_t words = lamprey_smaller(most / sizeof(uint32_t), LAMPREY_PROBE_WORDS);
    const struct lamprey_call call = {lamprey_team_own_buffer(team), probe_on_gpu(team),
                                      words * sizeof(uint32_t), LAMPREY_U32, LAMPREY_SUM};
    if (words == 0 || plan->regions[LAMPREY_ZERO_COPY_ONE_SHOT].bytes == 0)
        return true;
    if (!sum_round(team, lamprey_limits_route(&plan->limits, LAMPREY_F32, call.bytes),
                   lamprey_team_own_buffer(team), words, 0, deadline, why))
        return false;
    for (int algorithm = LAMPREY_ZERO_COPY_ONE_SHOT; algorithm < LAMPREY_ALL_ALGORITHMS;
         algorithm++) {
        memset(team->host->probe, 0, call.bytes);
        if (plan->regions[algorithm].bytes != 0 &&
            !(run(team, algorithm, &call, deadline, why) &&
              verify(team, words, 0, (uint32_t)plan->ranks, why)))
            return false;
    }
    return true;
}

bool lamprey_probe(struct lamprey_team *team, int64_t timeout_ms, struct lamprey_reason *why) {
    const int64_t deadline = lamprey_clock_ms() + timeout_ms;
    /* These are not the program's calls, so they count in a spare word until ranks are assigned. */
    for (int algorithm = 0; algorithm < LAMPREY_ALL_ALGORITHMS; algorithm++)
        team->args[algorithm].to_counter -= sizeof(uint32_t);
    return probe_pushes(team, deadline, why) && probe_pulls(team, deadline, why);
}
