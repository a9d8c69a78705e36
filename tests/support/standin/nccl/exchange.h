/* The stand-in NCCL's transport: host functions that meet in shared memory. */
#ifndef LAMPREY_STANDIN_EXCHANGE_H
#define LAMPREY_STANDIN_EXCHANGE_H

#include "tools/support/numbers.h"

enum { EXCHANGE_MAX_RANKS = 16 };

struct exchange;

struct exchange_job {
    enum { EXCHANGE_ALL_REDUCE, EXCHANGE_SEND, EXCHANGE_RECEIVE } kind;
    const void *input;
    void *output;
    size_t count;
    ncclDataType_t type;
    ncclRedOp_t op;
    int peer;

    /* Set by exchange_keep. */
    struct exchange *exchange;
    struct exchange_job *next;
};

/* Returns once all ranks have opened it. */
struct exchange *exchange_open(uint64_t name, int ranks, int rank);
void exchange_close(struct exchange *exchange);

/* From every rank to all, while no job runs. */
void exchange_gather(struct exchange *exchange, uint64_t own, uint64_t *all);

/* A barrier in two halves. */
void exchange_arrive(struct exchange *exchange);
bool exchange_has_met(const struct exchange *exchange);

/* A copy that lasts as long as the exchange, since a graph may run it again. */
struct exchange_job *exchange_keep(struct exchange *exchange, const struct exchange_job *job);

/* Blocks until the peers have done their part; a send, until it has been received. */
void exchange_run(void *job_pointer);

#endif
