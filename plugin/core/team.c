#include "plugin/core/team.h"

#include <stdlib.h>

enum { STOPPED = 1, INTERRUPTED = 2 };

bool lamprey_team_assign_ranks(struct lamprey_team *team, const int *rank_of_seat) {
    const int ranks = team->plan.ranks;
    CUdeviceptr by_rank[LAMPREY_MAX_RANKS] = {0};
    for (int seat = 0; seat < ranks; seat++) {
        const int rank = rank_of_seat[seat];
        if (rank < 0 || rank >= ranks || by_rank[rank] != 0)
            return false;
        by_rank[rank] = team->scratch.by_seat[seat];
    }

    const int rank = rank_of_seat[team->seat];
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        const struct lamprey_region *region = &team->plan.regions[algorithm];
        struct lamprey_kernel_args *args = &team->args[algorithm];
        *args = (struct lamprey_kernel_args){
            .own_region = by_rank[rank] + region->offset,
            .stop_words = (uintptr_t)&team->host->stop,
            .bank_bytes = (uint32_t)(region->slot_bytes * (size_t)ranks),
            .rank = (uint32_t)rank,
            .ranks = (uint32_t)ranks,
            .admission = team->admits_early ? LAMPREY_ADMIT_ON_ARRIVAL : LAMPREY_ADMIT_AT_END};
        for (int peer = 0; peer + 1 < ranks; peer++)
            args->peer_regions[peer] = by_rank[(rank + 1 + peer) % ranks] + region->offset;
    }
    return true;
}

CUresult lamprey_team_launch(const struct lamprey_team *team, const struct lamprey_launch *launch,
                             const struct lamprey_call *call) {
    struct lamprey_kernel_args args = team->args[launch->algorithm];
    args.input = (uintptr_t)call->input;
    args.output = (uintptr_t)call->output;
    args.bytes = (uint32_t)call->bytes;
    args.op = call->op;
    return lamprey_kernels_launch(&team->kernels, launch, call->type, &args);
}

void lamprey_team_stop(struct lamprey_team *team) {
    /* Pairs with the load in the kernels' Region::should_stop. */
    atomic_fetch_or(&team->host->stop.requested, STOPPED);
}

void lamprey_team_interrupt(struct lamprey_team *team, bool interrupted) {
    /* Both pair with the load in the kernels' Region::should_stop. */
    if (interrupted)
        atomic_fetch_or(&team->host->stop.requested, INTERRUPTED);
    else
        atomic_fetch_and(&team->host->stop.requested, ~(uint32_t)INTERRUPTED);
}

bool lamprey_team_has_given_up(const struct lamprey_team *team) {
    /* Pairs with the store in the kernels' Region::should_stop. */
    return atomic_load(&team->host->stop.obeyed) != 0;
}

bool lamprey_team_is_idle(struct lamprey_team *team) {
    struct lamprey_visit visit;
    if (lamprey_visit_begin(team->context, &visit) != CUDA_SUCCESS)
        return true;
    const bool idle = lamprey_cu.EventQuery(team->order.finished) != CUDA_ERROR_NOT_READY;
    lamprey_visit_end(&visit);
    return idle;
}

/* False if they must be kept. */
static bool release_gpu_resources(struct lamprey_team *team) {
    struct lamprey_visit visit;
    /* This fails in an exit handler that runs after the driver's own. */
    if (lamprey_visit_begin(team->context, &visit) != CUDA_SUCCESS)
        return false;
    const bool unused = lamprey_order_drain(&team->order);
    if (unused) {
        lamprey_order_release(&team->order);
        lamprey_scratch_release(&team->scratch);
        if (team->host != NULL)
            lamprey_cu.MemFreeHost(team->host);
    }
    lamprey_visit_end(&visit);
    return unused;
}

void lamprey_team_destroy(struct lamprey_team *team) {
    lamprey_suspension_end(team);
    lamprey_board_unmap(team->board);
    free(team->batch.streams);
    if (team->context == NULL || release_gpu_resources(team))
        free(team);
}
