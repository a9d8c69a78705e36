#include "plugin/nccl/messages.h"

#include <inttypes.h>
#include <stdio.h>

#include "config.h"

#define SUBJECT "communicator %016" PRIx64 " (%zu ranks)"
#define LOG_INFO(logger, format, ...)                                                              \
    (logger)(NCCL_ABI_LOG_INFO, NCCL_ABI_SUBSYSTEM_INIT, __func__, __LINE__,                       \
             "lamprey " PACKAGE_VERSION ": " format, __VA_ARGS__)

void lamprey_message_accelerated(const struct lamprey_comm *comm) {
    static const char *const links[] = {[LAMPREY_LINK_SAME_GPU] = "on one GPU",
                                        [LAMPREY_LINK_NVLINK] = "over NVLink",
                                        [LAMPREY_LINK_PCIE] = "over PCIe"};
    LOG_INFO(comm->logger, SUBJECT " is accelerated %s, up to %zu bytes", comm->id,
             (size_t)comm->ranks, links[comm->team->link], lamprey_limits_largest(&comm->limits));
}

void lamprey_message_chained(nccl_abi_logger logger, const char *tuner, int version) {
    LOG_INFO(logger, "NCCL's own calls are tuned by %s (v%d)", tuner, version);
}

void lamprey_message_off(nccl_abi_logger logger, uint64_t id, size_t ranks, const char *reason,
                         bool expected) {
    LOG_INFO(logger, SUBJECT " is not accelerated: %s", id, ranks, reason);
    if (!expected && lamprey_report_is_new(reason))
        lamprey_report(SUBJECT " is not accelerated: %s", id, ranks, reason);
}

void lamprey_message_off_late(struct lamprey_comm *comm, const char *reason) {
    const char *none = NULL;
    /* Pairs with the same swap on other threads, and with the load in lamprey_summary_take. */
    if (comm->board != NULL && atomic_compare_exchange_strong(&comm->why_unserved, &none, reason))
        lamprey_message_off(comm->logger, comm->id, (size_t)comm->ranks, reason, false);
}

void lamprey_message_last_error(nccl_abi_logger logger, const char *text) {
    logger(NCCL_ABI_LOG_WARN, NCCL_ABI_SUBSYSTEM_ALL, __func__, __LINE__, "lamprey: %s", text);
}

static void explain_refusal(nccl_abi_logger logger, const char *text) {
    lamprey_message_last_error(logger, text);
    if (lamprey_report_is_new(text))
        lamprey_report("%s", text);
}

void lamprey_message_given_up(const struct lamprey_comm *comm) {
    explain_refusal(
        comm->logger,
        "an abort or a shrink has cut short a call on this communicator, so it takes no more");
}

ncclResult_t lamprey_message_required(nccl_abi_logger logger, const char *reason) {
    struct lamprey_account account;
    snprintf(account.text, sizeof account.text,
             "LAMPREY_REQUIRE is set, but the communicator is not accelerated: %s", reason);
    explain_refusal(logger, account.text);
    return ncclInvalidUsage;
}

void lamprey_message_not_the_tuner(void) {
    if (lamprey_report_is_new(__func__))
        lamprey_report("nothing is accelerated, since NCCL has not loaded the plugin as its tuner; "
                       "set NCCL_TUNER_PLUGIN=lamprey before the program's first communicator");
}
