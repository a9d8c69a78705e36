#include "plugin/nccl/chain.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "plugin/nccl/messages.h"
#include "plugin/nccl/plugins.h"

enum { OLDEST_VERSION = 2 };

union any_tuner {
    struct nccl_abi_tuner_v2 v2; /* its name and finalize are where every version has them */
    struct nccl_abi_tuner_v3 v3;
    struct nccl_abi_tuner_v4 v4;
    struct nccl_abi_tuner_v5 v5;
    struct nccl_abi_tuner_v6 v6;
};

struct lamprey_chain {
    void *library;
    const union any_tuner *tuner;
    int version;
    void *context;
};

static const char *name_of(const struct lamprey_chain *chain) {
    return chain->tuner->v2.name != NULL ? chain->tuner->v2.name : "";
}

static void complain(const char *what, const char *name, const char *detail) {
    if (lamprey_report_is_new(what))
        lamprey_report("%s \"%.200s\": %s", what, name, detail);
}

static bool succeeded(const struct lamprey_chain *chain, ncclResult_t result) {
    if (result != ncclSuccess)
        complain("ignoring an error from the tuner", name_of(chain),
                 "NCCL carries on with its own tuning");
    return result == ncclSuccess;
}

/* In NCCL's order: the named tuner, or else the default one; failing that, the net plugin. */
static void *open_library(const char *name) {
    struct lamprey_reason why;
    void *library = lamprey_plugin_open("tuner", name, false, &why);
    if (library == NULL && name[0] != '\0')
        complain("cannot load LAMPREY_NEXT_TUNER", name, why.text);
    return library != NULL ? library : lamprey_plugin_open_net();
}

/* The newest version that the NCCL which called us knows. We are never our own successor. */
static bool find_tuner(struct lamprey_chain *chain, int newest) {
    for (chain->version = newest; chain->version >= OLDEST_VERSION; chain->version--) {
        char symbol[32];
        snprintf(symbol, sizeof symbol, "ncclTunerPlugin_v%d", chain->version);
        chain->tuner = dlsym(chain->library, symbol);
        if (chain->tuner != NULL)
            return strcmp(name_of(chain), LAMPREY_TUNER_NAME) != 0;
    }
    return false;
}

static bool start(struct lamprey_chain *chain, const struct lamprey_tuner_init *init) {
    return succeeded(
        chain, chain->version < 5
                   ? chain->tuner->v2.init(init->ranks, init->nodes, init->logger, &chain->context)
                   : chain->tuner->v5.init(&chain->context, init->comm_id, init->ranks, init->nodes,
                                           init->logger, init->nvlink_domains, init->constants));
}

struct lamprey_chain *lamprey_chain_open(const char *name, const struct lamprey_tuner_init *init) {
    void *library = strcasecmp(name, "none") != 0 ? open_library(name) : NULL;
    if (library == NULL)
        return NULL;
    struct lamprey_chain *chain = calloc(1, sizeof *chain);
    if (chain == NULL)
        goto close_library;
    chain->library = library;
    if (!find_tuner(chain, init->version)) {
        if (name[0] != '\0')
            complain("ignoring LAMPREY_NEXT_TUNER", name,
                     "it has no other tuner that this NCCL can use");
        goto free_chain;
    }
    if (!start(chain, init))
        goto free_chain;
    lamprey_message_chained(init->logger, name_of(chain), chain->version);
    return chain;

free_chain:
    free(chain);
close_library:
    dlclose(library);
    return NULL;
}

void lamprey_chain_close(struct lamprey_chain *chain) {
    if (chain == NULL)
        return;
    succeeded(chain, chain->tuner->v2.finalize(chain->context));
    dlclose(chain->library);
    free(chain);
}

void lamprey_chain_choose(const struct lamprey_chain *chain, int collective, size_t bytes,
                          int has_collnet, int has_nvls, int pipelined, int *algorithm,
                          int *protocol, int *channels) {
    if (chain != NULL)
        succeeded(chain, chain->tuner->v2.get_coll_info(chain->context, collective, bytes,
                                                        has_collnet, has_nvls, pipelined, algorithm,
                                                        protocol, channels));
}

static bool is_available(const float *costs, int protocols, int algorithm, int protocol) {
    return costs[algorithm * protocols + protocol] != NCCL_ABI_UNAVAILABLE;
}

/* Version 2 names its choice, which later NCCLs want as the lowest cost. */
static void advise_by_choice(const struct lamprey_chain *chain, int collective, size_t bytes,
                             int pipelined, float *costs, int algorithms, int protocols,
                             int *channels) {
    const bool has_collnet =
        is_available(costs, protocols, NCCL_ABI_COLLNET_CHAIN, NCCL_ABI_SIMPLE);
    const bool has_nvls = is_available(costs, protocols, NCCL_ABI_NVLS, NCCL_ABI_SIMPLE) ||
                          is_available(costs, protocols, NCCL_ABI_NVLS_TREE, NCCL_ABI_SIMPLE);
    int algorithm = -1;
    int protocol = -1;
    lamprey_chain_choose(chain, collective, bytes, has_collnet, has_nvls, pipelined, &algorithm,
                         &protocol, channels);
    if (algorithm >= 0 && algorithm < algorithms && protocol >= 0 && protocol < protocols &&
        is_available(costs, protocols, algorithm, protocol))
        costs[algorithm * protocols + protocol] = 0;
}

void lamprey_chain_advise(const struct lamprey_chain *chain, int collective, size_t bytes,
                          int pipelined, float **costs, int algorithms, int protocols,
                          int registered, int *channels) {
    if (chain == NULL)
        return;
    const union any_tuner *tuner = chain->tuner;
    if (chain->version == 2) {
        advise_by_choice(chain, collective, bytes, pipelined, (float *)costs, algorithms, protocols,
                         channels);
    } else if (chain->version == 3) {
        succeeded(chain, tuner->v3.get_coll_info(chain->context, collective, bytes, pipelined,
                                                 costs, algorithms, protocols, channels));
    } else {
        nccl_abi_advise *advise =
            chain->version == 4 ? tuner->v4.get_coll_info : tuner->v5.get_coll_info;
        succeeded(chain, advise(chain->context, collective, bytes, pipelined, costs, algorithms,
                                protocols, registered, channels));
    }
}

void lamprey_chain_size_chunk(const struct lamprey_chain *chain, int collective, size_t bytes,
                              int algorithm, int protocol, int channels, size_t *chunk_bytes) {
    if (chain != NULL && chain->version >= 6 && chain->tuner->v6.get_chunk_size != NULL)
        succeeded(chain,
                  chain->tuner->v6.get_chunk_size(chain->context, collective, bytes, algorithm,
                                                  protocol, channels, chunk_bytes));
}
