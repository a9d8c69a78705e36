#include "tests/scenarios/job.h"

#include <stdio.h>
#include <stdlib.h>

int scenario_effort = 1;
bool scenario_on_stock;

void job_configure(const char *algorithm) {
    char limit[16];
    snprintf(limit, sizeof limit, "%d", JOB_MAX_BYTES);
    setenv("LAMPREY_STATS", "1", 1);
    setenv("LAMPREY_MAX_BYTES", limit, 1);
    setenv("LAMPREY_ALGO", algorithm, 1);
}

struct job job_adopt(ncclComm_t comm) {
    return (struct job){.comm = comm, .stream = gpu_new_stream()};
}

struct job job_open_as(bool blocking) {
    job_configure("auto");
    return job_adopt(world_new_comm(blocking));
}

struct job job_open(void) {
    return job_open_as(true);
}

struct job job_open_with(const char *algorithm, const char *name, const char *value) {
    job_configure(algorithm);
    setenv(name, value, 1);
    const struct job job = job_adopt(world_new_comm(true));
    unsetenv(name);
    return job;
}

struct stats job_close(struct job *job) {
    int rank;
    int ranks;
    MUST(ncclCommUserRank(job->comm, &rank));
    MUST(ncclCommCount(job->comm, &ranks));
    MUST(cu.StreamSynchronize(job->stream));
    MUST(cu.StreamDestroy(job->stream));
    if (scenario_on_stock) {
        const ncclResult_t result = ncclCommDestroy(job->comm);
        REQUIRE(result == ncclSuccess || result == ncclInProgress, "destroy returned %d", result);
        return (struct stats){0};
    }
    const struct stats stats = stats_from_destroying(job->comm);
    REQUIRE(stats.rank == rank && stats.ranks == ranks && stats.fast == job->fast &&
                stats.delegated == job->delegated,
            "expected rank %d/%d fast=%zu delegated=%zu, but got: %s", rank, ranks, job->fast,
            job->delegated, stats.line);
    return stats;
}

struct sample job_describe(ncclDataType_t type, size_t count, enum sample_values values) {
    static uint32_t seed;
    seed += 1 << 16;
    if (scenario_on_stock && world.ranks > 2 && values != SAMPLE_GIVEN)
        values = SAMPLE_WHOLE;
    return (struct sample){.type = type,
                           .count = count,
                           .values = values,
                           .seed = seed,
                           .ranks = world.ranks,
                           .rank = world.rank};
}

struct sample job_sample(ncclDataType_t type, size_t count, enum sample_values values) {
    struct sample sample = job_describe(type, count, values);
    sample_create(&sample);
    return sample;
}

struct sample job_chain(size_t count) {
    struct sample sample = job_describe(ncclFloat32, count, SAMPLE_WHOLE);
    sample.in_place = true;
    sample_create(&sample);
    return sample;
}

void job_all_reduce(struct job *job, const struct sample *sample, CUstream stream) {
    MUST(world_await(job->comm, sample_all_reduce(sample, job->comm, stream)));
    if (sample->count * number_bytes(sample->type) <= JOB_MAX_BYTES)
        job->fast++;
    else
        job->delegated++;
}

void job_delay_if(int parity, CUstream stream) {
    if (world.rank % 2 == parity)
        gpu_delay(stream, JOB_DELAY_US);
}

CUgraphExec job_capture(struct job *job, const struct sample *sample, int calls) {
    gpu_begin_capture(job->stream);
    for (int call = 0; call < calls; call++)
        job_all_reduce(job, sample, job->stream);
    return gpu_end_capture(job->stream);
}

void job_finish(struct job *job, struct sample *samples, size_t count) {
    MUST(cu.StreamSynchronize(job->stream));
    for (size_t i = 0; i < count; i++) {
        sample_verify(&samples[i], 1);
        sample_destroy(&samples[i]);
    }
}

void job_warm_up(struct job *job) {
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_ROUNDED);
    job_all_reduce(job, &sample, job->stream);
    job_finish(job, &sample, 1);
}

void job_check_whole_sum(ncclComm_t comm, size_t count) {
    struct sample sample = job_sample(ncclFloat32, count, SAMPLE_WHOLE);
    MUST(sample_all_reduce(&sample, comm, NULL));
    job_finish(&(struct job){0}, &sample, 1);
}

void job_check_sum(struct job *job, uint32_t salt) {
    /* Not from job_describe, whose seeds must advance alike on all ranks of the world. */
    struct sample sample = {.type = ncclFloat32,
                            .count = JOB_SMALL_COUNT,
                            .values = scenario_on_stock ? SAMPLE_WHOLE : SAMPLE_ROUNDED,
                            .seed = salt + 16 * (uint32_t)job->fast};
    MUST(ncclCommUserRank(job->comm, &sample.rank));
    MUST(ncclCommCount(job->comm, &sample.ranks));
    sample_create(&sample);
    MUST(world_await(job->comm, sample_all_reduce(&sample, job->comm, job->stream)));
    *(sample.ranks > 1 ? &job->fast : &job->delegated) += 1;
    job_finish(job, &sample, 1);
}
