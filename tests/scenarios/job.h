/* A communicator whose calls are tallied, so that closing it asserts which path each one took. */
#ifndef LAMPREY_TESTS_JOB_H
#define LAMPREY_TESTS_JOB_H

#include <dlfcn.h>

#include "tests/scenarios/scenarios.h"
#include "tools/support/require.h"
#include "tools/support/sample.h"
#include "tools/support/stats.h"
#include "tools/support/world.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* NCCL's own function, as a program that uses dlsym gets it. */
#define UNWRAPPED(function) ((__typeof__(function) *)dlsym(RTLD_DEFAULT, #function))

/* Past every one-shot limit at 3 ranks and more. In fp32 elements, one more is delegated. */
enum { JOB_MAX_BYTES = 640 << 10, JOB_LARGE_COUNT = JOB_MAX_BYTES / 4 + 1 };

enum { JOB_SMALL_COUNT = 500 };

/* Long enough for work that does not wait to overtake. */
enum { JOB_DELAY_US = 20000 };

struct job {
    ncclComm_t comm;
    CUstream stream;
    size_t fast;
    size_t delegated;
};

/* Sets the variables for the next communicator: statistics on, and JOB_MAX_BYTES as the limit. */
void job_configure(const char *algorithm);

/* Takes over a communicator that was made under those variables. */
struct job job_adopt(ncclComm_t comm);

/* A new communicator of all ranks, with automatic routes. That of job_open is blocking. */
struct job job_open_as(bool blocking);
struct job job_open(void);

/* A blocking one with this algorithm, made while one more variable is set. */
struct job job_open_with(const char *algorithm, const char *name, const char *value);

/* Requires the plugin's counts to equal the tally. */
struct stats job_close(struct job *job);

/*
 * With a new seed and this rank's place filled in, but not created. Stock NCCL has its own order
 * from three ranks on, and there gets whole numbers.
 */
struct sample job_describe(ncclDataType_t type, size_t count, enum sample_values values);
struct sample job_sample(ncclDataType_t type, size_t count, enum sample_values values);

/* In place and whole-numbered, so that it can be reduced again and again, in order. */
struct sample job_chain(size_t count);

/* Enqueues the all-reduce, and tallies it by its size. */
void job_all_reduce(struct job *job, const struct sample *sample, CUstream stream);

/* Holds `stream` up on every other rank, so that the ranks disagree on which stream is ready. */
void job_delay_if(int parity, CUstream stream);

/* A graph of that call, repeated. */
CUgraphExec job_capture(struct job *job, const struct sample *sample, int calls);

/* Waits for the job's stream, then verifies and destroys the samples. */
void job_finish(struct job *job, struct sample *samples, size_t count);

/* One small call, so that later ones do not meet activation. */
void job_warm_up(struct job *job);

/* A sum over all ranks, on the default stream and untallied. It is exact on either path. */
void job_check_whole_sum(ncclComm_t comm, size_t count);

/* One small call on a communicator of only some ranks. `salt` tells it from others made at once. */
void job_check_sum(struct job *job, uint32_t salt);

#endif
