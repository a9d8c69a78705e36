/* Makes a team through the caller's all-gather. No rank's failure leaves another waiting. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "plugin/api/config.h"
#include "plugin/api/member.h"
#include "plugin/core/hash.h"
#include "plugin/core/muster.h"
#include "plugin/core/setup.h"

/* What each rank tells the others, before the team is formed and again after. */
struct report {
    uint64_t token; /* random; rank 0's names the team */
    uint64_t node;
    uint64_t max_bytes;
    uint64_t buffer_bytes;
    int32_t rank;
    int32_t status;
    char message[200];
};

struct creation {
    lamprey_all_gather_t all_gather;
    void *context;
    int ranks;
    struct report own;
    struct report *all;
    lamprey_config_t config;
    struct lamprey_settings settings;
    struct lamprey_member *member;
};

/* The first failure of any rank, on all of them. */
static lamprey_status_t agree(struct creation *creation, lamprey_status_t status) {
    struct report *own = &creation->own;
    own->status = (int32_t)status;
    snprintf(own->message, sizeof own->message, "%s",
             status != LAMPREY_SUCCESS ? lamprey_last_message() : "");
    const int result = creation->all_gather(creation->context, own, creation->all, sizeof *own);
    if (result != 0)
        return lamprey_status_fail(LAMPREY_ERROR_CALLBACK, "the all-gather returned %d", result);
    for (int rank = 0; rank < creation->ranks; rank++) {
        const struct report *report = &creation->all[rank];
        LAMPREY_DEMAND(report->rank == rank, "the all-gather has rank %d in the place of rank %d",
                       report->rank, rank);
        if (report->status != LAMPREY_SUCCESS)
            return lamprey_status_fail(report->status, "on rank %d: %.*s", rank,
                                       (int)sizeof report->message, report->message);
        LAMPREY_DEMAND(report->max_bytes == creation->all[0].max_bytes &&
                           report->buffer_bytes == creation->all[0].buffer_bytes,
                       "ranks 0 and %d differ in config.max_bytes or config.buffer_bytes", rank);
    }
    return status;
}

/* 0 if unknown. Ranks on other nodes would only miss each other, but after a wait. */
static uint64_t identify_node(void) {
    char text[64];
    const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const ssize_t bytes = read(file, text, sizeof text);
    close(file);
    return bytes > 0 ? lamprey_hash(LAMPREY_HASH_SEED, text, (size_t)bytes) : 0;
}

static lamprey_status_t prepare(struct creation *creation, const lamprey_config_t *config,
                                const lamprey_team_t *team) {
    struct report *own = &creation->own;
    LAMPREY_DEMAND(team != NULL, "team is NULL");
    LAMPREY_ENSURE(lamprey_config_read(config, &creation->config, &creation->settings));
    own->max_bytes = creation->config.max_bytes;
    own->buffer_bytes = creation->config.buffer_bytes;
    own->node = identify_node();
    if (getrandom(&own->token, sizeof own->token, 0) != sizeof own->token)
        return lamprey_fail(LAMPREY_ERROR_SYSTEM, "the system gives no random numbers");

    CUcontext context = NULL;
    LAMPREY_ENSURE(lamprey_status_start_driver());
    lamprey_cu.CtxGetCurrent(&context);
    LAMPREY_DEMAND(context != NULL, "no device is current; call cudaSetDevice first");
    struct lamprey_member *member = creation->member = lamprey_member_make();
    if (member == NULL)
        return lamprey_fail(LAMPREY_ERROR_SYSTEM, "out of memory");
    member->context = context;
    member->rank = own->rank;
    member->ranks = creation->ranks;
    member->buffer_bytes = own->buffer_bytes;
    member->is_checked = creation->settings.check;
    member->is_deterministic = creation->settings.deterministic;
    return LAMPREY_SUCCESS;
}

/* The same on all ranks, so that none comes to the rendezvous. */
static bool can_meet(const struct creation *creation, struct lamprey_reason *why) {
    if (creation->ranks < 2 || creation->ranks > LAMPREY_MAX_RANKS)
        return lamprey_refuse(why, "it does not have 2 to %d ranks", LAMPREY_MAX_RANKS);
    for (int rank = 1; rank < creation->ranks; rank++) {
        const uint64_t node = creation->all[rank].node;
        if (node != creation->all[0].node && node != 0 && creation->all[0].node != 0)
            return lamprey_refuse(why, "it spans several nodes");
    }
    return true;
}

static lamprey_status_t take_rank(struct lamprey_member *member) {
    struct lamprey_team *team = member->team;
    member->buffer = lamprey_team_own_buffer(team);
    lamprey_board_arrive(team->board, team->seat, member->rank);
    if (lamprey_muster_fully(team, member->rank) && lamprey_team_take_ranks(team))
        return LAMPREY_SUCCESS;
    LAMPREY_ENSURE(lamprey_team_error(member));
    return lamprey_fail(LAMPREY_ERROR_SYSTEM, "ranks of two teams met");
}

/* So that the caller needs no second way of calling for a team that is not accelerated. */
static lamprey_status_t allocate_own_buffer(struct lamprey_member *member) {
    struct lamprey_visit visit;
    CUdeviceptr buffer = 0;
    if (member->buffer_bytes == 0)
        return LAMPREY_SUCCESS;
    CUresult result = lamprey_visit_begin(member->context, &visit);
    if (result == CUDA_SUCCESS) {
        result = lamprey_cu.MemAlloc(&buffer, member->buffer_bytes);
        lamprey_visit_end(&visit);
    }
    if (result == CUDA_SUCCESS)
        member->buffer = (char *)(uintptr_t)buffer;
    return lamprey_status_of_cuda(result, "allocating the buffer");
}

static lamprey_status_t form(struct creation *creation) {
    struct lamprey_member *member = creation->member;
    const struct lamprey_setup setup = {
        .key = creation->all[0].token,
        .id = creation->all[0].token,
        .ranks = creation->ranks,
        .settings = &creation->settings,
        .buffer_bytes = member->buffer_bytes,
        .graph_events = (creation->config.flags & LAMPREY_NO_GRAPH_EVENTS) == 0,
        .admits_early = (creation->config.flags & LAMPREY_EARLY_LAUNCH) != 0,
        .objection = lamprey_settings_why_off(&creation->settings)};
    if (can_meet(creation, &member->why_off))
        member->team = lamprey_setup_team(&setup, &member->why_off);
    return member->team != NULL ? take_rank(member) : allocate_own_buffer(member);
}

lamprey_status_t lamprey_team_create(const lamprey_config_t *config, int rank, int ranks,
                                     lamprey_all_gather_t all_gather, void *context,
                                     lamprey_team_t *team) {
    LAMPREY_DEMAND(ranks >= 1, "ranks is %d", ranks);
    LAMPREY_DEMAND(all_gather != NULL, "all_gather is NULL");
    struct creation creation = {.all_gather = all_gather,
                                .context = context,
                                .ranks = ranks,
                                .own = {.rank = rank},
                                .all = calloc((size_t)ranks, sizeof(struct report))};
    if (creation.all == NULL)
        return lamprey_fail(LAMPREY_ERROR_SYSTEM, "out of memory");
    lamprey_status_t status = agree(&creation, prepare(&creation, config, team));
    if (status == LAMPREY_SUCCESS)
        status = agree(&creation, form(&creation));
    if (status == LAMPREY_SUCCESS)
        *team = creation.member;
    else
        lamprey_team_destroy(creation.member);
    free(creation.all);
    return status;
}
