/* Every type and operation, and the values that break other kernels. */
#include "tests/scenarios/job.h"

static const ncclDataType_t types[] = {ncclInt8,    ncclUint8,    ncclInt32,      ncclUint32,
                                       ncclInt64,   ncclUint64,   ncclFloat8e4m3, ncclFloat8e5m2,
                                       ncclFloat16, ncclBfloat16, ncclFloat32,    ncclFloat64};
static const ncclRedOp_t ops[] = {ncclSum, ncclProd, ncclMin, ncclMax, ncclAvg};

static bool is_refused(ncclDataType_t type) {
    CUdevice device;
    int generation;
    MUST(cu.CtxGetDevice(&device));
    MUST(cu.DeviceGetAttribute(&generation, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return (type == ncclFloat8e4m3 || type == ncclFloat8e5m2) && generation < 9;
}

/* Where docs/arithmetic.md differs from NCCL by more than the order of rounding. */
static bool suits_stock(struct sample *sample) {
    const bool scales_first = sample->op == ncclAvg && number_is_float(sample->type);
    if (scales_first || (sample->type == ncclFloat8e5m2 && sample->values == SAMPLE_SPECIAL))
        sample->values = SAMPLE_WHOLE;
    return !scales_first || (world.ranks & (world.ranks - 1)) == 0;
}

static void check_pair(struct job *job, ncclDataType_t type, ncclRedOp_t op, size_t bytes) {
    static const enum sample_values values[] = {SAMPLE_ROUNDED, SAMPLE_SPECIAL};
    for (size_t i = 0; i < LENGTH(values); i++) {
        struct sample sample = job_describe(type, bytes / number_bytes(type) + 3, values[i]);
        sample.op = op;
        sample.input_shift = (i + (size_t)world.rank) % 2;
        if (scenario_on_stock && !suits_stock(&sample))
            continue;
        sample_create(&sample);
        if (is_refused(type)) {
            REQUIRE(sample_all_reduce(&sample, job->comm, job->stream) == ncclInvalidArgument,
                    "fp8 was accepted before Hopper");
            job->delegated++;
            sample_destroy(&sample);
        } else {
            job_all_reduce(job, &sample, job->stream);
            job_finish(job, &sample, 1);
        }
    }
}

static void check_all_pairs(const char *algorithm, size_t bytes) {
    job_configure(algorithm);
    struct job job = job_adopt(world_new_comm(true));
    for (size_t type = 0; type < LENGTH(types); type++)
        for (size_t op = 0; op < LENGTH(ops); op++)
            check_pair(&job, types[type], ops[op], bytes);
    job_close(&job);
}

void scenario_every_type(void) {
    check_all_pairs("auto", 1 << 10);
    if (scenario_on_stock)
        return;
    check_all_pairs("barrier-one-shot", 1 << 10);
    /* Past the first rank's tile. */
    check_all_pairs("lamport-two-shot", 3 << 10);
    check_all_pairs("barrier-two-shot", 9 << 10);
}

#define ON_ALL(bits)                                                                               \
    { bits, bits, bits, bits, bits, bits, bits, bits }

/* Each row is on all ranks, or on rank 1 beside zeros. Their results are exact in any order. */
static const struct trap {
    ncclDataType_t type;
    ncclRedOp_t op;
    size_t rows;
    uint64_t by_rank[6][SAMPLE_MAX_RANKS];
} traps[] = {
    {ncclFloat32,
     ncclSum,
     6,
     {ON_ALL(0x80000000),
      ON_ALL(0x80000001),
      ON_ALL(0xffffffff),
      ON_ALL(0x7f800000),
      ON_ALL(0xff800000),
      {0, 0xffffffff}}},
    {ncclFloat16,
     ncclSum,
     6,
     {ON_ALL(0), ON_ALL(0x8000), ON_ALL(0xffff), ON_ALL(0xffff), {0, 0x7c00}, {0, 0x8001}}},
    {ncclBfloat16, ncclMin, 4, {ON_ALL(0), {0, 0x8000}, {0, 0xffff}, {0, 0xffff}}},
    {ncclFloat64,
     ncclSum,
     4,
     {{0, 0xffffffff}, {0, 0x3ff00000ffffffff}, ON_ALL(UINT64_MAX), ON_ALL(0x8000000000000000)}},
    {ncclInt32,
     ncclSum,
     4,
     {{0, 0x80000000}, ON_ALL(0x80000000), {0, 0xffffffff}, ON_ALL(0xffffffff)}},
    {ncclInt32, ncclAvg, 2, {{0, 0x80000000}, {0, 0xffffffff}}},
    {ncclUint64, ncclMax, 1, {{0, UINT64_MAX}}},
    /* The sums of these averages overflow. */
    {ncclFloat16, ncclAvg, 1, {{0x7800, 0x7800}}},
    {ncclBfloat16, ncclAvg, 1, {{0x7f00, 0x7f00}}},
    {ncclFloat32, ncclAvg, 1, {{0x7f000000, 0x7f000000}}},
};

void scenario_sentinel(void) {
    struct job job = job_open();
    for (size_t i = 0; i < LENGTH(traps); i++) {
        struct sample sample = job_describe(traps[i].type, 1200, SAMPLE_GIVEN);
        sample.op = traps[i].op;
        sample.given = traps[i].by_rank;
        sample.given_count = traps[i].rows;
        sample_create(&sample);
        job_all_reduce(&job, &sample, job.stream);
        job_finish(&job, &sample, 1);
    }
    job_close(&job);
}
