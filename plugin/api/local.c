/* A team within one process. Each rank is made on a thread of its own, like any other. */
#include <string.h>

#include "plugin/api/member.h"
#include "plugin/core/thread.h"

struct circle {
    const lamprey_config_t *config;
    int count;
    pthread_mutex_t gate; /* held until all threads exist, or one cannot */
    bool is_complete;
    pthread_barrier_t barrier;
    const void *parts[LAMPREY_MAX_RANKS];
};

struct local_rank {
    struct circle *circle;
    CUcontext context;
    pthread_t thread;
    lamprey_team_t team;
    int rank;
    CUdevice device;
    lamprey_status_t status;
    struct lamprey_account message;
};

static int all_gather(void *context, const void *own, void *all, size_t bytes) {
    const struct local_rank *local = context;
    struct circle *circle = local->circle;
    circle->parts[local->rank] = own;
    pthread_barrier_wait(&circle->barrier);
    for (int rank = 0; rank < circle->count; rank++)
        memcpy((char *)all + rank * bytes, circle->parts[rank], bytes);
    pthread_barrier_wait(&circle->barrier);
    return 0;
}

static void *make_rank(void *argument) {
    struct local_rank *local = argument;
    struct circle *circle = local->circle;
    pthread_mutex_lock(&circle->gate);
    pthread_mutex_unlock(&circle->gate);
    if (!circle->is_complete)
        return NULL;
    /* If this fails there is no context, which all ranks then hear of. */
    bool switched;
    lamprey_context_enter(local->context, &switched);
    local->status = lamprey_team_create(circle->config, local->rank, circle->count, all_gather,
                                        local, &local->team);
    memccpy(local->message.text, lamprey_last_message(), '\0', sizeof local->message.text);
    lamprey_context_leave(switched);
    return NULL;
}

static lamprey_status_t make_ranks(struct circle *circle, struct local_rank *locals) {
    int started = 0;
    pthread_barrier_init(&circle->barrier, NULL, (unsigned)circle->count);
    pthread_mutex_lock(&circle->gate);
    while (started < circle->count &&
           lamprey_thread_start(&locals[started].thread, make_rank, &locals[started]))
        started++;
    circle->is_complete = started == circle->count;
    pthread_mutex_unlock(&circle->gate);
    for (int rank = 0; rank < started; rank++)
        pthread_join(locals[rank].thread, NULL);
    pthread_barrier_destroy(&circle->barrier);

    if (!circle->is_complete)
        return lamprey_fail(LAMPREY_ERROR_SYSTEM, "starting a thread failed");
    /* The ranks have agreed on it. */
    return locals[0].status == LAMPREY_SUCCESS
               ? LAMPREY_SUCCESS
               : lamprey_fail(locals[0].status, locals[0].message.text);
}

static lamprey_status_t retain(struct local_rank *local, int ordinal) {
    LAMPREY_ENSURE(lamprey_status_find_device(ordinal, &local->device));
    return lamprey_status_of_cuda(lamprey_cu.DevicePrimaryCtxRetain(&local->context, local->device),
                                  "creating a context");
}

lamprey_status_t lamprey_team_create_local(const lamprey_config_t *config, const int *devices,
                                           int count, lamprey_team_t *teams) {
    LAMPREY_DEMAND(devices != NULL && teams != NULL, "devices or teams is NULL");
    LAMPREY_DEMAND(count >= 1 && count <= LAMPREY_MAX_RANKS, "count is %d, not 1 to %d", count,
                   LAMPREY_MAX_RANKS);
    struct circle circle = {.config = config, .count = count, .gate = PTHREAD_MUTEX_INITIALIZER};
    struct local_rank locals[LAMPREY_MAX_RANKS];
    lamprey_status_t status = LAMPREY_SUCCESS;
    int retained = 0;
    while (status == LAMPREY_SUCCESS && retained < count) {
        locals[retained] = (struct local_rank){.circle = &circle, .rank = retained};
        status = retain(&locals[retained], devices[retained]);
        retained += status == LAMPREY_SUCCESS;
    }
    if (status == LAMPREY_SUCCESS)
        status = make_ranks(&circle, locals);

    for (int rank = 0; rank < retained; rank++) {
        if (status == LAMPREY_SUCCESS) {
            teams[rank] = locals[rank].team;
            teams[rank]->retained = locals[rank].device;
        } else {
            lamprey_cu.DevicePrimaryCtxRelease(locals[rank].device);
        }
    }
    return status;
}
