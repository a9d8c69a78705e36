/*
 * The tuner that NCCL loads: our loader and our set-up hook. Any advice is the chained tuner's.
 * An error from any of these would fail the user's call, so only a setting that insists on
 * acceleration makes one.
 */
#include "plugin/nccl/admit.h"
#include "plugin/nccl/export.h"
#include "plugin/nccl/failure.h"
#include "plugin/nccl/messages.h"
#include "plugin/nccl/registry.h"
#include "plugin/nccl/stats_file.h"
#include "plugin/nccl/stats_lines.h"

/* From version 5 on, the context is our communicator. */

static ncclResult_t start(void **context, const struct lamprey_tuner_init *init) {
    struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    struct lamprey_comm *comm = lamprey_comm_create();
    if (comm != NULL) {
        comm->id = init->comm_id;
        comm->ranks = (int)init->ranks;
        comm->context_slot = context;
        comm->logger = init->logger;
        lamprey_admit(comm, &settings, init->nodes);
        comm->chain = lamprey_chain_open(settings.next_tuner, init);
        if (settings.stats_file[0] != '\0')
            lamprey_stats_file_add(comm, settings.stats_file);
    } else {
        lamprey_message_off(init->logger, init->comm_id, init->ranks, "out of memory", false);
    }
    lamprey_registry_add(comm);
    *context = comm;
    return ncclSuccess;
}

#define DEFINE_INIT(version)                                                                       \
    static ncclResult_t init_v##version(void **context, uint64_t id, size_t ranks, size_t nodes,   \
                                        nccl_abi_logger logger, void *domains, void *constants) {  \
        return start(context, &(struct lamprey_tuner_init){version, ranks, nodes, logger, id,      \
                                                           domains, constants});                   \
    }
DEFINE_INIT(5)
DEFINE_INIT(6)

/* NCCL has got an all-reduce behind our back. */
static ncclResult_t note_bypass(struct lamprey_comm *comm) {
    static const char reason[] = "the program's calls do not reach the plugin; it finds NCCL "
                                 "through dlsym and needs lamprey/libnccl.so.2, or was loaded "
                                 "after the communicator and needs LD_PRELOAD";
    const ncclResult_t result = lamprey_failure_if_insisting(comm, reason);
    if (result == ncclSuccess)
        lamprey_message_off_late(comm, reason);
    return result;
}

static ncclResult_t advise(void *context, int collective, size_t bytes, int pipelined,
                           float **costs, int algorithms, int protocols, int registered,
                           int *channels) {
    struct lamprey_comm *comm = context;
    if (comm == NULL)
        return ncclSuccess;
    /* Pairs with the store in lamprey_request_forward, which a call behind our back has missed. */
    const bool was_bypassed =
        collective == NCCL_ABI_ALL_REDUCE && !atomic_load(&comm->has_delegated);
    lamprey_chain_advise(comm->chain, collective, bytes, pipelined, costs, algorithms, protocols,
                         registered, channels);
    return was_bypassed ? note_bypass(comm) : ncclSuccess;
}

static ncclResult_t size_chunk(void *context, int collective, size_t bytes, int algorithm,
                               int protocol, int channels, size_t *chunk_bytes) {
    const struct lamprey_comm *comm = context;
    if (comm != NULL)
        lamprey_chain_size_chunk(comm->chain, collective, bytes, algorithm, protocol, channels,
                                 chunk_bytes);
    return ncclSuccess;
}

static ncclResult_t finalize(void *context) {
    struct lamprey_comm *comm = context;
    if (comm == NULL)
        return ncclSuccess;
    lamprey_registry_remove(comm);
    lamprey_comm_close(comm);
    lamprey_stats_print(comm);
    lamprey_stats_file_retire(comm);
    lamprey_chain_close(comm->chain);
    lamprey_comm_release(comm);
    return ncclSuccess;
}

static void report(struct lamprey_comm *comm, void *unused) {
    (void)unused;
    lamprey_stats_print(comm);
}

__attribute__((destructor)) static void report_at_exit(void) {
    lamprey_registry_try_visit(report, NULL);
}

LAMPREY_PUBLIC const struct nccl_abi_tuner_v5 ncclTunerPlugin_v5 = {LAMPREY_TUNER_NAME, init_v5,
                                                                    advise, finalize};
LAMPREY_PUBLIC const struct nccl_abi_tuner_v6 ncclTunerPlugin_v6 = {
    {LAMPREY_TUNER_NAME, init_v6, advise, finalize}, size_chunk};
