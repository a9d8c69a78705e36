/*
 * The tuner that we displace. NCCL has one slot, so we find the tuner that it would have loaded,
 * and pass its calls on. That tuner's errors are reported, and never fail the program's call.
 */
#ifndef LAMPREY_NCCL_CHAIN_H
#define LAMPREY_NCCL_CHAIN_H

#include <stdbool.h>

#include "include/nccl_tuner_abi.h"

#define LAMPREY_TUNER_NAME "lamprey"

/* NCCL cuts a plugin's name off here. */
enum { LAMPREY_LONGEST_TUNER_NAME = 254 };

/* What NCCL gave our init, and through which version. The last three are 0 before version 5. */
struct lamprey_tuner_init {
    int version;
    size_t ranks;
    size_t nodes;
    nccl_abi_logger logger;
    uint64_t comm_id;
    void *nvlink_domains;
    void *constants;
};

struct lamprey_chain;

/* `name` is the user's choice, or empty. NULL without a tuner; the functions below accept that. */
struct lamprey_chain *lamprey_chain_open(const char *name, const struct lamprey_tuner_init *init);
void lamprey_chain_close(struct lamprey_chain *chain);

void lamprey_chain_advise(const struct lamprey_chain *chain, int collective, size_t bytes,
                          int pipelined, float **costs, int algorithms, int protocols,
                          int registered, int *channels);

/* For a chain that was opened through version 2. */
void lamprey_chain_choose(const struct lamprey_chain *chain, int collective, size_t bytes,
                          int has_collnet, int has_nvls, int pipelined, int *algorithm,
                          int *protocol, int *channels);

void lamprey_chain_size_chunk(const struct lamprey_chain *chain, int collective, size_t bytes,
                              int algorithm, int protocol, int channels, size_t *chunk_bytes);

#endif
