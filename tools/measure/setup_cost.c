#include "tools/measure/setup_cost.h"

#include <math.h>
#include <stdlib.h>

#include "tools/measure/timing.h"
#include "tools/support/require.h"
#include "tools/support/world_fork.h"

enum { TRIES = 3 };

struct cost {
    double ms;
    double mib; /* on one GPU, for all of its ranks */
};

static double free_mib(void) {
    return (double)world_free_gpu_bytes() / (1 << 20);
}

/* The least of several tries, since NCCL's own share varies by more than ours amounts to. */
static void lower_cost(struct cost *least, bool is_disabled) {
    setenv("LAMPREY_DISABLE", is_disabled ? "1" : "0", 1);
    const double free_before = free_mib();
    const double start = timer_now_us();
    ncclComm_t comm = world_new_comm(true);
    least->ms = fmin(least->ms, world_max(timer_now_us() - start) / 1e3);
    least->mib = fmin(least->mib, world_max(free_before - free_mib()));
    MUST(ncclCommDestroy(comm));
}

void setup_cost_measure(struct trial *trial) {
    struct cost without = {INFINITY, INFINITY};
    struct cost with = without;
    setenv("LAMPREY_STATS", "0", 1);
    for (int try = 0; try < TRIES; try++) {
        lower_cost(&without, true);
        lower_cost(&with, false);
    }
    trial->setup_ms = with.ms - without.ms;
    trial->setup_mib =
        (with.mib - without.mib) / (double)lamprey_divide_up(trial->ranks, trial->gpus);
}
