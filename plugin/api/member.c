#include "plugin/api/member.h"

#include <stdlib.h>

#define DEMAND_TEAM(member) LAMPREY_DEMAND((member) != NULL, "the team is NULL")

struct lamprey_member *lamprey_member_make(void) {
    struct lamprey_member *member = calloc(1, sizeof *member);
    if (member == NULL)
        return NULL;
    member->retained = -1;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&member->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return member;
}

lamprey_status_t lamprey_member_lock(struct lamprey_member *member) {
    DEMAND_TEAM(member);
    LAMPREY_DEMAND(pthread_mutex_lock(&member->lock) == 0, "a fallback cannot use its own team");
    return LAMPREY_SUCCESS;
}

void lamprey_member_unlock(struct lamprey_member *member) {
    pthread_mutex_unlock(&member->lock);
}

lamprey_status_t lamprey_team_set_fallback(lamprey_team_t team, lamprey_fallback_t fallback,
                                           void *context) {
    LAMPREY_ENSURE(lamprey_member_lock(team));
    team->fallback = fallback;
    team->fallback_context = context;
    lamprey_member_unlock(team);
    return LAMPREY_SUCCESS;
}

lamprey_status_t lamprey_team_buffer(lamprey_team_t team, void **buffer) {
    DEMAND_TEAM(team);
    LAMPREY_DEMAND(buffer != NULL, "buffer is NULL");
    LAMPREY_DEMAND(team->buffer_bytes != 0, "the team was made without config.buffer_bytes");
    *buffer = team->buffer;
    return LAMPREY_SUCCESS;
}

static lamprey_status_t failure_of(const struct lamprey_team *team) {
    static const lamprey_status_t statuses[] = {[LAMPREY_LOST_RANK] = LAMPREY_ERROR_RANK_LOST,
                                                [LAMPREY_TIMED_OUT] = LAMPREY_ERROR_TIMEOUT,
                                                [LAMPREY_LOST_SCRATCH] = LAMPREY_ERROR_SYSTEM,
                                                [LAMPREY_MISUSE] = LAMPREY_ERROR_MISMATCH,
                                                [LAMPREY_ABORTED] = LAMPREY_ERROR_ABORTED};
    const enum lamprey_fault fault = lamprey_team_fault(team);
    if (fault == LAMPREY_NO_FAULT)
        return LAMPREY_SUCCESS;
    const struct lamprey_account account =
        lamprey_health_account(lamprey_board_health(team->board));
    return lamprey_fail(statuses[fault], account.text);
}

lamprey_status_t lamprey_team_error(lamprey_team_t team) {
    DEMAND_TEAM(team);
    if (team->team != NULL)
        LAMPREY_ENSURE(failure_of(team->team));
    /* Pairs with the store in lamprey_team_abort. */
    return atomic_load(&team->is_aborted)
               ? lamprey_fail(LAMPREY_ERROR_ABORTED, "the team was aborted")
               : LAMPREY_SUCCESS;
}

lamprey_status_t lamprey_team_abort(lamprey_team_t team) {
    DEMAND_TEAM(team);
    /* Pairs with the load in lamprey_team_error. */
    atomic_store(&team->is_aborted, true);
    if (team->team == NULL)
        return LAMPREY_SUCCESS;
    /* Peers can tell before our kernels give up, and the program writes over what they pull. */
    lamprey_health_fail(lamprey_board_health(team->team->board), team->team->seat, LAMPREY_ABORTED,
                        "rank %d has aborted the team", team->rank);
    lamprey_signals_stop(&team->team->host->signals);
    return LAMPREY_SUCCESS;
}

lamprey_status_t lamprey_team_info(lamprey_team_t team, lamprey_info_t *info) {
    DEMAND_TEAM(team);
    LAMPREY_DEMAND(info != NULL && info->size >= sizeof *info,
                   "info is NULL, or its size is not set");
    const bool is_on = team->team != NULL;
    /* The loads pair with the counts of all-reduces, which publish nothing else. */
    *info =
        (lamprey_info_t){.size = sizeof *info,
                         .rank = team->rank,
                         .ranks = team->ranks,
                         .max_bytes = is_on ? lamprey_limits_largest(&team->team->plan.limits) : 0,
                         .not_accelerated = is_on ? NULL : team->why_off.text,
                         .fast = atomic_load(&team->counts[LAMPREY_COUNT_FAST]),
                         .zero_copy = atomic_load(&team->counts[LAMPREY_COUNT_ZERO_COPY]),
                         .fallback = atomic_load(&team->counts[LAMPREY_COUNT_FALLBACK]),
                         .not_served = atomic_load(&team->counts[LAMPREY_COUNT_NOT_SERVED])};
    return LAMPREY_SUCCESS;
}

static void leave(struct lamprey_team *team) {
    struct lamprey_board *board = team->board;
    /* Pairs with the load in the watch, which runs until this rank's work has ended. */
    atomic_store(&team->watch.stops_on_failure, true);
    lamprey_team_dissolve(team);
    lamprey_board_unmap(board);
}

static void free_own_buffer(const struct lamprey_member *member) {
    struct lamprey_visit visit;
    if (member->buffer == NULL || lamprey_visit_begin(member->context, &visit) != CUDA_SUCCESS)
        return;
    lamprey_cu.MemFree((uintptr_t)member->buffer);
    lamprey_visit_end(&visit);
}

lamprey_status_t lamprey_team_destroy(lamprey_team_t team) {
    if (team == NULL)
        return LAMPREY_SUCCESS;
    LAMPREY_ENSURE(lamprey_member_lock(team));
    lamprey_member_unlock(team);
    if (team->team != NULL)
        leave(team->team);
    else
        free_own_buffer(team);
    if (team->retained >= 0)
        lamprey_cu.DevicePrimaryCtxRelease(team->retained);
    pthread_mutex_destroy(&team->lock);
    free(team);
    return LAMPREY_SUCCESS;
}
