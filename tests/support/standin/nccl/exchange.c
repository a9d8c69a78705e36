#include "tests/support/standin/nccl/exchange.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tools/support/require.h"

enum { CHUNK = 64 << 10 };

/* Each counter is stored after the data that it announces, and loaded before that data. */
struct desk {
    _Atomic uint64_t barriers;
    _Atomic uint64_t meetings;
    _Atomic int addressee; /* 1 + the rank that `letter` is for, or 0 */
    uint64_t letter[CHUNK];
    uint64_t chunk[CHUNK];
};

struct exchange {
    struct desk *desks;
    int ranks;
    int rank;
    struct exchange_job *jobs;
};

static void barrier(const struct exchange *exchange) {
    const uint64_t step = ++exchange->desks[exchange->rank].barriers;
    for (int rank = 0; rank < exchange->ranks; rank++)
        while (exchange->desks[rank].barriers < step)
            lamprey_clock_nap();
}

struct exchange *exchange_open(uint64_t name, int ranks, int rank) {
    char path[64];
    snprintf(path, sizeof path, "/lamprey-standin-%016" PRIx64, name);
    const size_t bytes = (size_t)ranks * sizeof(struct desk);
    const int file = shm_open(path, O_CREAT | O_RDWR, 0600);
    struct exchange *exchange = malloc(sizeof *exchange);
    REQUIRE(exchange != NULL && file >= 0 && ftruncate(file, (off_t)bytes) == 0,
            "no shared memory");
    *exchange = (struct exchange){mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0),
                                  ranks, rank, NULL};
    close(file);
    barrier(exchange);
    shm_unlink(path);
    return exchange;
}

void exchange_close(struct exchange *exchange) {
    while (exchange->jobs != NULL) {
        struct exchange_job *job = exchange->jobs;
        exchange->jobs = job->next;
        free(job);
    }
    munmap(exchange->desks, (size_t)exchange->ranks * sizeof(struct desk));
    free(exchange);
}

void exchange_gather(struct exchange *exchange, uint64_t own, uint64_t *all) {
    exchange->desks[exchange->rank].chunk[0] = own;
    barrier(exchange);
    for (int rank = 0; rank < exchange->ranks; rank++)
        all[rank] = exchange->desks[rank].chunk[0];
    barrier(exchange);
}

void exchange_arrive(struct exchange *exchange) {
    exchange->desks[exchange->rank].meetings++;
}

bool exchange_has_met(const struct exchange *exchange) {
    bool has_met = true;
    for (int rank = 0; rank < exchange->ranks; rank++)
        has_met &= exchange->desks[rank].meetings >= exchange->desks[exchange->rank].meetings;
    return has_met;
}

struct exchange_job *exchange_keep(struct exchange *exchange, const struct exchange_job *job) {
    struct exchange_job *kept = malloc(sizeof *kept);
    REQUIRE(kept != NULL, "out of memory");
    *kept = *job;
    kept->exchange = exchange;
    kept->next = exchange->jobs;
    exchange->jobs = kept;
    return kept;
}

static void all_reduce_chunk(const struct exchange_job *job, size_t first, size_t count) {
    const struct exchange *exchange = job->exchange;
    for (size_t i = 0; i < count; i++)
        exchange->desks[exchange->rank].chunk[i] = number_load(job->type, job->input, first + i);
    barrier(exchange);
    for (size_t i = 0; i < count; i++) {
        uint64_t by_rank[EXCHANGE_MAX_RANKS];
        for (int rank = 0; rank < exchange->ranks; rank++)
            by_rank[rank] = exchange->desks[rank].chunk[i];
        number_store(job->type, job->output, first + i,
                     number_reduce(job->type, job->op, by_rank, exchange->ranks));
    }
    barrier(exchange);
}

void exchange_run(void *job_pointer) {
    const struct exchange_job *job = job_pointer;
    const struct exchange *exchange = job->exchange;
    if (job->kind == EXCHANGE_ALL_REDUCE) {
        for (size_t first = 0; first < job->count; first += CHUNK)
            all_reduce_chunk(job, first, job->count - first < CHUNK ? job->count - first : CHUNK);
        return;
    }
    const size_t bytes = job->count * number_bytes(job->type);
    REQUIRE(job->count <= CHUNK, "too long a send");
    if (job->kind == EXCHANGE_SEND) {
        struct desk *own = &exchange->desks[exchange->rank];
        memcpy(own->letter, job->input, bytes);
        own->addressee = job->peer + 1;
        while (own->addressee != 0)
            lamprey_clock_nap();
        return;
    }
    struct desk *sender = &exchange->desks[job->peer];
    while (sender->addressee != exchange->rank + 1)
        lamprey_clock_nap();
    memcpy(job->output, sender->letter, bytes);
    sender->addressee = 0;
}
