#include "plugin/core/setup.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/core/pinned.h"
#include "plugin/core/probe.h"
#include "plugin/core/tuned.h"

/* What each rank tells the others about itself. */
struct card {
    uint64_t fingerprint;
    uint64_t max_bytes;
    uint64_t algorithm;
    uint64_t pcie;
    uint64_t check;
    uint64_t deterministic;
    uint64_t require;
    CUuuid gpu;
    int32_t generation;
    int32_t multiprocessors;
};

/* A set-up under way. */
struct attempt {
    const struct lamprey_setup *setup;
    struct lamprey_meeting meeting;
    struct lamprey_team *team;
    CUdevice device;
    struct card cards[LAMPREY_MAX_RANKS];
    struct lamprey_reason *why;
};

static CUresult describe_gpu(struct attempt *attempt, struct card *card) {
    LAMPREY_TRY(lamprey_cu.CtxGetCurrent(&attempt->team->context));
    LAMPREY_TRY(lamprey_cu.CtxGetDevice(&attempt->device));
    LAMPREY_TRY(lamprey_cu.DeviceGetUuid(&card->gpu, attempt->device));
    LAMPREY_TRY(lamprey_cu.DeviceGetAttribute(
        &card->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, attempt->device));
    return lamprey_cu.DeviceGetAttribute(
        &card->generation, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, attempt->device);
}

static const char *difference(const struct card *left, const struct card *right) {
    if (left->fingerprint != right->fingerprint)
        return "the Lamprey build";
    if (left->max_bytes != right->max_bytes)
        return "LAMPREY_MAX_BYTES";
    if (left->algorithm != right->algorithm)
        return "LAMPREY_ALGO";
    if (left->check != right->check)
        return "LAMPREY_CHECK";
    if (left->deterministic != right->deterministic)
        return "LAMPREY_DETERMINISTIC";
    if (left->require != right->require)
        return "LAMPREY_REQUIRE";
    return left->pcie != right->pcie ? "LAMPREY_PCIE" : NULL;
}

static bool compare_cards(struct attempt *attempt) {
    const struct lamprey_settings *settings = attempt->setup->settings;
    struct card own = {.fingerprint = lamprey_kernels_fingerprint(),
                       .max_bytes = settings->max_bytes,
                       .algorithm = settings->algorithm,
                       .pcie = settings->pcie,
                       .check = settings->check,
                       .deterministic = settings->deterministic,
                       .require = settings->require};
    if (!lamprey_driver_check(describe_gpu(attempt, &own), "querying the GPU", attempt->why) ||
        !lamprey_meeting_gather(&attempt->meeting, &own, sizeof own, attempt->cards, attempt->why))
        return false;
    for (int seat = 1; seat < attempt->setup->ranks; seat++) {
        const char *differing = difference(&attempt->cards[0], &attempt->cards[seat]);
        if (differing != NULL)
            return lamprey_refuse(attempt->why, "%s differs between ranks", differing);
    }
    return true;
}

static bool agree_on_link(struct attempt *attempt) {
    struct lamprey_team *team = attempt->team;
    const int ranks = attempt->setup->ranks;
    CUuuid gpus[LAMPREY_MAX_RANKS];
    for (int seat = 0; seat < ranks; seat++)
        gpus[seat] = attempt->cards[seat].gpu;

    const enum lamprey_link own =
        lamprey_links_worst(attempt->device, &gpus[team->seat], gpus, ranks);
    enum lamprey_link links[LAMPREY_MAX_RANKS];
    if (!lamprey_meeting_gather(&attempt->meeting, &own, sizeof own, links, attempt->why))
        return false;
    for (int seat = 0; seat < ranks; seat++)
        team->link = links[seat] > team->link ? links[seat] : team->link;

    if (team->link >= LAMPREY_LINK_NONE)
        return lamprey_refuse(attempt->why, "the GPUs have no peer access");
    if (team->link == LAMPREY_LINK_PCIE && !attempt->setup->settings->pcie)
        return lamprey_refuse(attempt->why, "not all GPUs are joined by NVLink; set LAMPREY_PCIE=1 "
                                            "to use PCIe peer access");
    return true;
}

static struct lamprey_hardware common_hardware(const struct card *cards, int ranks) {
    struct lamprey_hardware common = {INT_MAX, UINT_MAX};
    for (const struct card *card = cards; card < cards + ranks; card++) {
        int sharers = 0;
        for (int seat = 0; seat < ranks; seat++)
            sharers += memcmp(&cards[seat].gpu, &card->gpu, sizeof card->gpu) == 0;
        common.room =
            lamprey_smaller(common.room, lamprey_plan_room(card->multiprocessors, sharers));
        if (card->generation < common.generation)
            common.generation = card->generation;
    }
    return common;
}

static bool make_plan(struct attempt *attempt) {
    const struct lamprey_setup *setup = attempt->setup;
    struct lamprey_team *team = attempt->team;
    const struct lamprey_hardware hardware = common_hardware(attempt->cards, setup->ranks);
    struct lamprey_limits limits =
        lamprey_limits_built_in(setup->ranks, hardware.generation, team->link);
    if (!lamprey_tuned_agree(&attempt->meeting, setup->settings->tuning, attempt->device,
                             team->link, &limits, attempt->why))
        return false;
    lamprey_limits_apply(&limits, setup->settings);
    lamprey_plan_make(setup->ranks, hardware, &limits, &team->plan);
    lamprey_plan_add_buffer(&team->plan, setup->buffer_bytes, team->link);
    const size_t largest = lamprey_limits_largest(&limits);
    if (largest == 0)
        return lamprey_refuse(attempt->why, "LAMPREY_TUNING leaves every size to NCCL");
    return !setup->settings->deterministic || largest >= LAMPREY_PACK_BYTES ||
           lamprey_refuse(attempt->why, "LAMPREY_DETERMINISTIC needs a limit of 16 bytes or more");
}

static CUresult create_local_resources(struct lamprey_team *team,
                                       const struct lamprey_setup *setup) {
    if (!lamprey_batch_reserve(&team->batch))
        return CUDA_ERROR_OUT_OF_MEMORY;
    LAMPREY_TRY(lamprey_order_init(&team->order, setup->graph_events));
    team->host = lamprey_pinned_map(sizeof *team->host);
    return lamprey_pinned_register(team->host, sizeof *team->host, &team->host_on_gpu);
}

static bool prepare_on_gpu(struct attempt *attempt) {
    struct lamprey_team *team = attempt->team;
    struct lamprey_reason *why = attempt->why;
    if (!compare_cards(attempt) || !agree_on_link(attempt) || !make_plan(attempt))
        return false;
    team->scratch.device = attempt->device;
    if (!lamprey_scratch_reserve(&team->scratch, &team->plan, attempt->setup->settings->max_memory,
                                 why) ||
        !lamprey_driver_check(create_local_resources(team, attempt->setup),
                              "creating a stream, events and pinned memory", why) ||
        !lamprey_watch_start(team, why) ||
        !lamprey_kernels_load(&team->plan, &team->kernels, why) ||
        (attempt->setup->counts_replays &&
         !lamprey_driver_check(lamprey_replays_start(&team->replays), "preparing to count replays",
                               why)) ||
        !lamprey_scratch_share(&team->scratch, &team->plan, team->order.side, &attempt->meeting,
                               why))
        return false;

    /*
     * Seats stand in for ranks, which may be assigned only once more: a push of the probe's can
     * stay behind in the slot that then becomes this rank's own.
     */
    static const int seat_order[LAMPREY_MAX_RANKS] = {0, 1, 2, 3, 4, 5, 6, 7};
    lamprey_team_assign_ranks(team, seat_order);
    /* No kernel spins until every rank is past the driver calls that could wait for it. */
    return lamprey_meeting_barrier(&attempt->meeting, why) &&
           lamprey_probe(team, attempt->meeting.timeout_ms, why);
}

static bool prepare(struct attempt *attempt) {
    if (attempt->setup->objection != NULL)
        return lamprey_refuse(attempt->why, "%s", attempt->setup->objection);
    if (!lamprey_driver_load(attempt->why))
        return false;
    /* A capture on another thread would otherwise forbid these calls, and be ruined by them. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    lamprey_cu.ThreadExchangeStreamCaptureMode(&mode);
    const bool prepared = prepare_on_gpu(attempt);
    lamprey_cu.ThreadExchangeStreamCaptureMode(&mode);
    return prepared;
}

struct lamprey_team *lamprey_setup_team(const struct lamprey_setup *setup,
                                        struct lamprey_reason *why) {
    struct lamprey_team *team = calloc(1, sizeof *team);
    if (team == NULL) {
        lamprey_refuse(why, "out of memory");
        return NULL;
    }
    team->id = setup->id;
    team->timeout_ms = (int64_t)setup->settings->timeout_ms;
    team->admits_early = setup->admits_early;
    struct attempt attempt = {.setup = setup, .team = team, .why = why};
    if (lamprey_meeting_open(setup->key, setup->ranks, (int64_t)setup->settings->setup_timeout_ms,
                             &attempt.meeting, why)) {
        team->seat = attempt.meeting.seat;
        team->board = attempt.meeting.board;
        if (lamprey_meeting_conclude(&attempt.meeting, prepare(&attempt), why))
            return team;
    }
    lamprey_team_dissolve(team);
    lamprey_board_unmap(attempt.meeting.board);
    return NULL;
}
