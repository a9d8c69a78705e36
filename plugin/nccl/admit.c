#include "plugin/nccl/admit.h"

#include "plugin/core/hash.h"
#include "plugin/core/setup.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/environment.h"
#include "plugin/nccl/intercept.h"
#include "plugin/nccl/messages.h"
#include "plugin/nccl/shrink.h"

/* Why nobody would expect this communicator to be accelerated, or NULL. */
static const char *expected_reason(const struct lamprey_settings *settings, size_t ranks,
                                   size_t nodes) {
    const char *why_off = lamprey_settings_why_off(settings);
    if (why_off != NULL)
        return why_off;
    if (nodes > 1)
        return "it spans several nodes";
    return ranks < 2 ? "it has a single rank" : NULL;
}

static int current_device(void) {
    struct lamprey_reason unused;
    CUdevice device;
    return lamprey_driver_load(&unused) && lamprey_cu.CtxGetDevice(&device) == CUDA_SUCCESS ? device
                                                                                            : -1;
}

/* Earlier NCCLs launch their symmetric kernels as dependents, but these never wait. */
static bool nccl_kernels_wait(void) {
    int version = 0;
    return lamprey_nccl.GetVersion(&version) == ncclSuccess && version >= 23007;
}

static void form_team(struct lamprey_comm *comm, const struct lamprey_settings *settings,
                      uint64_t shrink_key, const char *objection) {
    if (comm->ranks > LAMPREY_MAX_RANKS) {
        lamprey_refuse(&comm->why_off, "it has more than %d ranks", LAMPREY_MAX_RANKS);
        return;
    }
    if (!lamprey_environment_has_unique_ids(settings)) {
        lamprey_refuse(&comm->why_off, "under NCCL_COMM_ID two jobs can have the same id; set "
                                       "LAMPREY_JOB to a name that is unique to this job");
        return;
    }
    const uint64_t key = lamprey_hash_word(lamprey_hash_word(comm->id, settings->job), shrink_key);
    const struct lamprey_setup setup = {
        .key = key,
        .id = comm->id,
        .ranks = comm->ranks,
        .settings = settings,
        .graph_events = lamprey_environment_allows_graph_events(),
        .admits_early = objection == NULL && nccl_kernels_wait(),
        .counts_replays = settings->stats_file[0] != '\0',
        .objection = objection != NULL ? objection : lamprey_environment_objection(settings)};
    comm->team = lamprey_setup_team(&setup, &comm->why_off);
    if (comm->team == NULL)
        return;
    comm->replays = lamprey_replays_share(&comm->team->replays);
    comm->limits = comm->team->plan.limits;
    comm->board = comm->team->board;
    comm->seat = comm->team->seat;
    comm->is_checked = settings->check;
    comm->is_deterministic = settings->deterministic;
    comm->has_fp8 = comm->team->plan.has_fp8;
}

void lamprey_admit(struct lamprey_comm *comm, const struct lamprey_settings *settings,
                   size_t nodes) {
    comm->prints_stats = settings->stats;
    comm->device = current_device();
    const uint64_t shrink_key = lamprey_shrink_take_note(comm->device, comm->ranks);

    /* A disabled plugin leaves the program's imports alone, unless it has calls to count. */
    struct lamprey_reason not_intercepted;
    const bool objects =
        (!settings->disable || settings->stats || settings->stats_file[0] != '\0') &&
        !lamprey_intercept((const void *)comm->logger, &comm->cohorts, &not_intercepted);
    const char *expected = expected_reason(settings, (size_t)comm->ranks, nodes);
    comm->is_required = settings->require && expected == NULL;
    if (expected != NULL)
        lamprey_refuse(&comm->why_off, "%s", expected);
    else
        form_team(comm, settings, shrink_key, objects ? not_intercepted.text : NULL);

    if (comm->team != NULL)
        lamprey_message_accelerated(comm);
    else
        lamprey_message_off(comm->logger, comm->id, (size_t)comm->ranks, comm->why_off.text,
                            expected != NULL);
}

const char *lamprey_admit_none(const struct lamprey_settings *settings,
                               const struct lamprey_tuner_init *init) {
    const char *expected = expected_reason(settings, init->ranks, init->nodes);
    const char *reason = expected != NULL ? expected : "NCCL is older than 2.28.3";
    lamprey_message_off(init->logger, 0, init->ranks, reason, expected != NULL);
    return settings->require && expected == NULL ? reason : NULL;
}
