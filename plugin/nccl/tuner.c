/* The tuner that NCCL loads. It gives no advice: it is our loader and our set-up hook. */
#include "plugin/core/hash.h"
#include "plugin/core/setup.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/environment.h"
#include "plugin/nccl/intercept.h"
#include "plugin/nccl/messages.h"
#include "plugin/nccl/registry.h"
#include "plugin/nccl/shrink.h"

#define EXPORT __attribute__((visibility("default")))

/* Why nobody would expect this communicator to be accelerated, or NULL. */
static const char *expected_reason(const struct lamprey_settings *settings, size_t ranks,
                                   size_t nodes) {
    if (settings->disable)
        return "LAMPREY_DISABLE is set";
    if (settings->max_bytes == 0)
        return "LAMPREY_MAX_BYTES is 0";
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
        .ranks = comm->ranks,
        .settings = settings,
        .graph_events = lamprey_environment_allows_graph_events(),
        .admits_early = objection == NULL && nccl_kernels_wait(),
        .objection = objection != NULL ? objection : lamprey_environment_objection()};
    comm->team = lamprey_setup_team(&setup, &comm->why_off);
    if (comm->team != NULL)
        comm->max_bytes = comm->team->plan.max_bytes;
}

static void set_up(struct lamprey_comm *comm, size_t nodes) {
    struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    comm->prints_stats = settings.stats;
    comm->device = current_device();
    const uint64_t shrink_key = lamprey_shrink_take_note(comm->device, comm->ranks);

    /* A disabled plugin leaves the program's imports alone, unless it has calls to count. */
    struct lamprey_reason not_intercepted;
    const bool objects =
        (!settings.disable || settings.stats) &&
        !lamprey_intercept((const void *)comm->logger, &comm->cohorts, &not_intercepted);
    const char *expected = expected_reason(&settings, (size_t)comm->ranks, nodes);
    if (expected != NULL)
        lamprey_refuse(&comm->why_off, "%s", expected);
    else
        form_team(comm, &settings, shrink_key, objects ? not_intercepted.text : NULL);

    if (comm->team != NULL)
        lamprey_message_accelerated(comm);
    else
        lamprey_message_off(comm->logger, comm->id, (size_t)comm->ranks, comm->why_off.text,
                            expected != NULL);
}

/* An error from any of these would fail the user's call, so none returns one. */

static ncclResult_t tuner_init(void **context, uint64_t comm_id, size_t ranks, size_t nodes,
                               nccl_abi_logger logger, void *nvlink_domains, void *constants) {
    (void)nvlink_domains;
    (void)constants;
    struct lamprey_comm *comm = lamprey_comm_create();
    if (comm != NULL) {
        comm->id = comm_id;
        comm->ranks = (int)ranks;
        comm->context_slot = context;
        comm->logger = logger;
        set_up(comm, nodes);
    } else {
        lamprey_message_off(logger, comm_id, ranks, "out of memory", false);
    }
    lamprey_registry_add(comm);
    *context = comm;
    return ncclSuccess;
}

static ncclResult_t tuner_get_coll_info(void *context, int collective, size_t bytes, int pipelined,
                                        float **costs, int algorithms, int protocols,
                                        int registered, int *channels) {
    (void)bytes, (void)pipelined, (void)costs, (void)algorithms, (void)protocols;
    (void)registered, (void)channels;
    struct lamprey_comm *comm = context;
    /* Pairs with the count in lamprey_request_forward: at 0, NCCL got this call behind our back. */
    if (comm != NULL && collective == NCCL_ABI_ALL_REDUCE &&
        atomic_load(&comm->delegated_calls) == 0)
        lamprey_message_off_late(comm, "the program's calls do not reach the plugin; it finds "
                                       "NCCL through dlsym, or was loaded after the communicator");
    return ncclSuccess;
}

static ncclResult_t tuner_finalize(void *context) {
    struct lamprey_comm *comm = context;
    if (comm == NULL)
        return ncclSuccess;
    lamprey_registry_remove(comm);
    lamprey_comm_close(comm);
    lamprey_message_stats(comm);
    lamprey_comm_release(comm);
    return ncclSuccess;
}

__attribute__((destructor)) static void report_at_exit(void) {
    lamprey_registry_visit(lamprey_message_stats);
}

EXPORT const struct nccl_abi_tuner_v5 ncclTunerPlugin_v5 = {"lamprey", tuner_init,
                                                            tuner_get_coll_info, tuner_finalize};

/* Older releases pass no communicator id, so their ranks cannot find each other. */
static ncclResult_t old_tuner_init(size_t ranks, size_t nodes, nccl_abi_logger logger,
                                   void **context) {
    struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    const char *expected = expected_reason(&settings, ranks, nodes);
    lamprey_message_off(logger, 0, ranks, expected != NULL ? expected : "NCCL is older than 2.28.3",
                        expected != NULL);
    *context = NULL;
    return ncclSuccess;
}

static ncclResult_t old_tuner_do_nothing(void *context) {
    (void)context;
    return ncclSuccess;
}

#define OLD_TUNER                                                                                  \
    { "lamprey", old_tuner_init, old_tuner_do_nothing, old_tuner_do_nothing }

EXPORT const struct nccl_abi_tuner_v2 ncclTunerPlugin_v2 = OLD_TUNER;
EXPORT const struct nccl_abi_tuner_v2 ncclTunerPlugin_v3 = OLD_TUNER;
EXPORT const struct nccl_abi_tuner_v2 ncclTunerPlugin_v4 = OLD_TUNER;
