/* The right bits, at every size, type and alignment. */
#include <stdlib.h>

#include "tests/scenarios/job.h"

static const ncclDataType_t types[] = {ncclFloat32, ncclFloat16, ncclBfloat16, ncclInt8};

/* Ranks differ in everything that they may: alignment, in place or not, and the kind of memory. */
static void check_one(struct job *job, ncclDataType_t type, size_t count,
                      enum sample_values values) {
    static unsigned variation;
    const unsigned own = variation++ + (unsigned)world.rank;
    struct sample sample = job_describe(type, count, values);
    sample.in_place = own % 2 == 1;
    sample.input_shift = own % 3 == 1 ? own / 3 % 3 + 1 : 0;
    sample.output_shift = own % 5 == 2 ? 1 : 0;
    sample.kind = own % 7 == 3 && count < 20000 ? MEMORY_PINNED : MEMORY_PLAIN;
    sample_create(&sample);
    job_all_reduce(job, &sample, job->stream);
    job_finish(job, &sample, 1);
}

static void check_small_counts(struct job *job) {
    static const size_t counts[] = {1, 3, 7, 127, 129, 10007};
    for (size_t type = 0; type < LENGTH(types); type++) {
        for (size_t count = 0; count < LENGTH(counts); count++)
            check_one(job, types[type], counts[count], SAMPLE_ROUNDED);
        check_one(job, types[type], 4099, SAMPLE_SPECIAL);
    }
}

void scenario_every_size(void) {
    static const size_t edges[] = {32 << 10,  128 << 10, 256 << 10,
                                   384 << 10, 512 << 10, JOB_MAX_BYTES};
    struct job job = job_open();
    check_small_counts(&job);
    for (size_t edge = 0; edge < LENGTH(edges); edge++) {
        const ncclDataType_t type =
            edge == 0 ? ncclInt8 : types[(edge + (size_t)world.ranks) % LENGTH(types)];
        const size_t count = edges[edge] / number_bytes(type);
        check_one(&job, type, count - 1, SAMPLE_ROUNDED);
        check_one(&job, type, count, SAMPLE_ROUNDED);
        check_one(&job, type, count + 1,
                  edges[edge] < JOB_MAX_BYTES ? SAMPLE_ROUNDED : SAMPLE_WHOLE);
    }
    job_close(&job);
}

void scenario_default_limits(void) {
    static const size_t limits[] = {32 << 10, 1 << 20, 2 << 20};
    job_configure("auto");
    unsetenv("LAMPREY_MAX_BYTES");
    struct job job = job_adopt(world_new_comm(true));
    for (size_t limit = 0; limit < LENGTH(limits); limit++) {
        check_one(&job, ncclFloat32, limits[limit] / 4, SAMPLE_WHOLE);
        check_one(&job, ncclFloat32, limits[limit] / 4 + 1, SAMPLE_WHOLE);
    }
    MUST(cu.StreamDestroy(job.stream));

    /* Which limit applies depends on the machine's links. */
    const struct stats stats = stats_from_destroying(job.comm);
    const size_t on_nvlink = world.ranks <= 4 ? 2 << 20 : 1 << 20;
    REQUIRE(stats.max_bytes == on_nvlink || stats.max_bytes == limits[0], "%s", stats.line);
    size_t fast = 0;
    for (size_t limit = 0; limit < LENGTH(limits); limit++)
        fast += (limits[limit] <= stats.max_bytes) + (limits[limit] < stats.max_bytes);
    REQUIRE(stats.fast == fast && stats.delegated == 2 * LENGTH(limits) - fast, "%s", stats.line);
}

/* In rank order 1e8 + 1 - 1e8 + 1 is 1; in any other, 0 or 2. Further ranks add zero. */
static void check_sum_order(struct job *job, size_t count) {
    static const uint64_t terms[][SAMPLE_MAX_RANKS] = {
        {0x4cbebc20, 0x3f800000, 0xccbebc20, 0x3f800000}};
    static const float sums[] = {1e8F, 1e8F, 0, 1};
    struct sample sample = job_describe(ncclFloat32, count, SAMPLE_GIVEN);
    sample.given = terms;
    sample.given_count = 1;
    sample_create(&sample);
    job_all_reduce(job, &sample, job->stream);
    MUST(cu.StreamSynchronize(job->stream));
    float last;
    gpu_copy((uintptr_t)&last, (uintptr_t)((float *)sample.output + count - 1), sizeof last);
    REQUIRE(last == sums[world.ranks < 4 ? world.ranks - 1 : 3], "the sum is %g", last);
    job_finish(job, &sample, 1);
}

static void check_algorithm(const char *algorithm) {
    job_configure(algorithm);
    struct job job = job_adopt(world_new_comm(true));
    check_small_counts(&job);
    check_sum_order(&job, 1);
    check_sum_order(&job, JOB_MAX_BYTES / 4);
    check_one(&job, ncclBfloat16, JOB_MAX_BYTES / 2 - 3, SAMPLE_ROUNDED);
    check_one(&job, ncclFloat32, JOB_MAX_BYTES / 4, SAMPLE_SPECIAL);
    job_close(&job);
}

void scenario_lamport_one_shot(void) {
    check_algorithm("lamport-one-shot");
}

void scenario_lamport_two_shot(void) {
    check_algorithm("lamport-two-shot");
}

void scenario_barrier_one_shot(void) {
    check_algorithm("barrier-one-shot");
}

void scenario_barrier_two_shot(void) {
    check_algorithm("barrier-two-shot");
}

void scenario_other_calls(void) {
    struct job job = job_open();
    job_warm_up(&job);

    struct sample sample = job_sample(ncclFloat32, 1000, SAMPLE_WHOLE);
    void *input = sample.input;
    void *output = sample.output;
    ncclRedOp_t own_sum;
    MUST(ncclRedOpCreatePreMulSum(&own_sum, &(float){1}, ncclFloat32, ncclScalarHostImmediate,
                                  job.comm));
    MUST(ncclAllReduce(input, output, sample.count, ncclFloat32, own_sum, job.comm, job.stream));
    MUST(ncclRedOpDestroy(own_sum, job.comm));
    MUST(ncclAllReduce(input, output, 0, ncclFloat32, ncclSum, job.comm, job.stream));
    REQUIRE(ncclAllReduce(input, output, 1, ncclNumTypes, ncclSum, job.comm, job.stream) ==
                ncclInvalidArgument,
            "a bad type was accepted");
    REQUIRE(ncclAllReduce(input, output, 1, ncclFloat32, (ncclRedOp_t)-1, job.comm, job.stream) ==
                ncclInvalidArgument,
            "a bad operation was accepted");
    job_finish(&job, &sample, 1);
    job.delegated += 4;
    job_warm_up(&job);
    job_close(&job);
}

/* No rank waits for another on the host, so the kernels alone keep scratch from being overrun. */
void scenario_fast_peer(void) {
    static const size_t bytes[] = {64 << 10, 16, 16, 16, 64 << 10, 300 << 10, 2052, 600 << 10, 16};
    struct sample samples[2 * LENGTH(bytes)];
    struct job job = job_open();
    for (size_t i = 0; i < LENGTH(samples); i++) {
        const ncclDataType_t type = types[i % LENGTH(types)];
        samples[i] =
            job_sample(type, bytes[i % LENGTH(bytes)] / number_bytes(type), SAMPLE_ROUNDED);
    }
    /* Filling those takes long enough on a busy host to outlast the first call's wait. */
    world_barrier();
    unsigned random = (unsigned)world.rank;
    for (int round = 0; round < 2; round++) {
        /* Calls that share a slot carry different data, so a stale or early pack shows. */
        for (size_t call = 0; call < LENGTH(samples) * (size_t)scenario_effort; call++) {
            if (rand_r(&random) % 8 == 0)
                gpu_delay(job.stream, (unsigned)rand_r(&random) % 200);
            job_all_reduce(&job, &samples[call % LENGTH(samples)], job.stream);
        }
        MUST(cu.StreamSynchronize(job.stream));
        for (size_t i = 0; i < LENGTH(samples); i++) {
            sample_verify(&samples[i], 1);
            samples[i].seed++;
            sample_fill(&samples[i]);
        }
    }
    for (size_t i = 0; i < LENGTH(samples); i++)
        sample_destroy(&samples[i]);
    job_close(&job);
}
