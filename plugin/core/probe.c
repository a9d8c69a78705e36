#include "plugin/core/probe.h"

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

static bool run_round(struct lamprey_team *team, size_t words, int round, int64_t deadline,
                      struct lamprey_reason *why) {
    uint32_t *buffer = team->host->probe;
    for (size_t i = 0; i < words; i++)
        buffer[i] = brings(team, i, round) ? expected_word(i, round) : 0;

    void *on_gpu = (char *)(uintptr_t)team->host_on_gpu + offsetof(struct lamprey_host_page, probe);
    const struct lamprey_call call = {on_gpu, on_gpu, words * sizeof *buffer, LAMPREY_F32,
                                      LAMPREY_SUM};
    const struct lamprey_launch launch =
        lamprey_kernels_shape(&team->plan, round / LAMPREY_BANKS, &call, team->order.side);
    if (!lamprey_driver_check(lamprey_team_launch(team, &launch, &call), "launching the probe",
                              why) ||
        !await_kernel(team, deadline, why))
        return false;

    for (size_t i = 0; i < words; i++)
        if (buffer[i] != expected_word(i, round))
            return lamprey_refuse(why, "the probe's sum was wrong: peer access corrupts data");
    return true;
}

bool lamprey_probe(struct lamprey_team *team, int64_t timeout_ms, struct lamprey_reason *why) {
    const int64_t deadline = lamprey_clock_ms() + timeout_ms;
    /* These are not the program's calls, so they count in a spare word until ranks are assigned. */
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        team->args[algorithm].to_counter -= sizeof(uint32_t);
    /* One round for each bank of each algorithm in the plan. */
    for (int round = 0; round < LAMPREY_ALGORITHMS * LAMPREY_BANKS; round++) {
        const size_t limit = team->plan.limits.bytes[round / LAMPREY_BANKS];
        const size_t words =
            lamprey_smaller(lamprey_divide_up(limit, sizeof(uint32_t)), LAMPREY_PROBE_WORDS);
        if (words != 0 && !run_round(team, words, round, deadline, why))
            return false;
    }
    return true;
}
