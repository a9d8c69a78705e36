/* The tuner for NCCL 2.21 to 2.27, where we stay off. */
#include <stdlib.h>

#include "plugin/nccl/admit.h"
#include "plugin/nccl/export.h"
#include "plugin/nccl/messages.h"

/* The context; NULL if there was no memory for it. */
struct bystander {
    struct lamprey_chain *chain;
    nccl_abi_logger logger;
    const char *refusal; /* why all-reduces fail under LAMPREY_REQUIRE, or NULL */
};

static struct lamprey_chain *chain_of(const struct bystander *bystander) {
    return bystander != NULL ? bystander->chain : NULL;
}

static ncclResult_t outcome(const struct bystander *bystander, int collective) {
    return bystander != NULL && bystander->refusal != NULL && collective == NCCL_ABI_ALL_REDUCE
               ? lamprey_message_required(bystander->logger, bystander->refusal)
               : ncclSuccess;
}

static ncclResult_t start(void **context, const struct lamprey_tuner_init *init) {
    struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    const char *refusal = lamprey_admit_none(&settings, init);
    struct bystander *bystander = malloc(sizeof *bystander);
    if (bystander != NULL)
        *bystander = (struct bystander){lamprey_chain_open(settings.next_tuner, init), init->logger,
                                        refusal};
    *context = bystander;
    return ncclSuccess;
}

#define DEFINE_INIT(version)                                                                       \
    static ncclResult_t init_v##version(size_t ranks, size_t nodes, nccl_abi_logger logger,        \
                                        void **context) {                                          \
        return start(context,                                                                      \
                     &(struct lamprey_tuner_init){version, ranks, nodes, logger, 0, NULL, NULL});  \
    }
DEFINE_INIT(2)
DEFINE_INIT(3)
DEFINE_INIT(4)

static ncclResult_t advise_v2(void *context, int collective, size_t bytes, int has_collnet,
                              int has_nvls, int pipelined, int *algorithm, int *protocol,
                              int *channels) {
    lamprey_chain_choose(chain_of(context), collective, bytes, has_collnet, has_nvls, pipelined,
                         algorithm, protocol, channels);
    return outcome(context, collective);
}

static ncclResult_t advise_v4(void *context, int collective, size_t bytes, int pipelined,
                              float **costs, int algorithms, int protocols, int registered,
                              int *channels) {
    lamprey_chain_advise(chain_of(context), collective, bytes, pipelined, costs, algorithms,
                         protocols, registered, channels);
    return outcome(context, collective);
}

static ncclResult_t advise_v3(void *context, int collective, size_t bytes, int pipelined,
                              float **costs, int algorithms, int protocols, int *channels) {
    return advise_v4(context, collective, bytes, pipelined, costs, algorithms, protocols, 0,
                     channels);
}

static ncclResult_t finalize(void *context) {
    lamprey_chain_close(chain_of(context));
    free(context);
    return ncclSuccess;
}

LAMPREY_PUBLIC const struct nccl_abi_tuner_v2 ncclTunerPlugin_v2 = {LAMPREY_TUNER_NAME, init_v2,
                                                                    advise_v2, finalize};
LAMPREY_PUBLIC const struct nccl_abi_tuner_v3 ncclTunerPlugin_v3 = {LAMPREY_TUNER_NAME, init_v3,
                                                                    advise_v3, finalize};
LAMPREY_PUBLIC const struct nccl_abi_tuner_v4 ncclTunerPlugin_v4 = {LAMPREY_TUNER_NAME, init_v4,
                                                                    advise_v4, finalize};
