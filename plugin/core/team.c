#include "plugin/core/team.h"

#include <stdlib.h>
#include <sys/mman.h>

/* The driver reports a destroyed graph a little later. An abort has no time to wait as long. */
enum { GRAPH_RELEASE_MS = 1000, GRAPH_RELEASE_STOPPED_MS = 100 };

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
    for (int algorithm = 0; algorithm < LAMPREY_ALL_ALGORITHMS; algorithm++) {
        const struct lamprey_region *region = &team->plan.regions[algorithm];
        struct lamprey_kernel_args *args = &team->args[algorithm];
        *args = (struct lamprey_kernel_args){
            .own_region = by_rank[rank] + region->offset,
            .to_counter = (uint32_t)region->offset,
            .stop_words = team->host_on_gpu + offsetof(struct lamprey_host_page, signals),
            .bank_bytes = (uint32_t)(region->slot_bytes * (size_t)ranks),
            .rank = (uint32_t)rank,
            .ranks = (uint8_t)ranks,
            .admission = team->admits_early ? LAMPREY_ADMIT_ON_ARRIVAL : LAMPREY_ADMIT_AT_END};
        for (int peer = 0; peer + 1 < ranks; peer++)
            args->peer_regions[peer] = by_rank[(rank + 1 + peer) % ranks] + region->offset;
    }
    return true;
}

bool lamprey_team_take_ranks(struct lamprey_team *team) {
    int rank_of_seat[LAMPREY_MAX_RANKS];
    for (int seat = 0; seat < team->plan.ranks; seat++)
        rank_of_seat[seat] = lamprey_board_rank_of(team->board, seat);
    return lamprey_team_assign_ranks(team, rank_of_seat);
}

CUresult lamprey_team_launch(const struct lamprey_team *team, const struct lamprey_launch *launch,
                             const struct lamprey_call *call) {
    struct lamprey_kernel_args args = team->args[launch->algorithm];
    args.input = (uintptr_t)call->input;
    args.output = (uintptr_t)call->output;
    args.bytes = (uint32_t)call->bytes;
    args.op = call->op;
    args.kind = lamprey_signals_kind(call);
    return lamprey_kernels_launch(&team->kernels, launch, call->type, &args);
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
    const bool is_stopped = team->host != NULL && lamprey_signals_end_waits(&team->host->signals);
    const bool unused =
        lamprey_order_drain(&team->order, is_stopped ? GRAPH_RELEASE_STOPPED_MS : GRAPH_RELEASE_MS);
    if (unused) {
        lamprey_order_release(&team->order);
        lamprey_scratch_release(&team->scratch);
        lamprey_replays_end(&team->replays);
        if (team->host_on_gpu != 0)
            lamprey_cu.MemHostUnregister(team->host);
    }
    lamprey_visit_end(&visit);
    return unused;
}

void lamprey_team_dissolve(struct lamprey_team *team) {
    lamprey_suspension_end(team);
    free(team->batch.streams);
    const bool unused = team->context == NULL || release_gpu_resources(team);
    /* Only now, since that wait may be a long one, and the peers still count on our kernels. */
    lamprey_watch_end(team);
    if (!unused)
        return;
    if (team->host != NULL)
        munmap(team->host, sizeof *team->host);
    free(team);
}
