/* The C API's all-reduce: types, order, the fallback, and a team within one process. */
#include <stdlib.h>

#include "include/lamprey_nccl.h"
#include "tests/scenarios/crew.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours " is not " #theirs)
SAME(LAMPREY_INT8, ncclInt8);
SAME(LAMPREY_UINT8, ncclUint8);
SAME(LAMPREY_INT32, ncclInt32);
SAME(LAMPREY_UINT32, ncclUint32);
SAME(LAMPREY_INT64, ncclInt64);
SAME(LAMPREY_UINT64, ncclUint64);
SAME(LAMPREY_FLOAT16, ncclFloat16);
SAME(LAMPREY_FLOAT32, ncclFloat32);
SAME(LAMPREY_FLOAT64, ncclFloat64);
SAME(LAMPREY_BFLOAT16, ncclBfloat16);
SAME(LAMPREY_FLOAT8_E4M3, ncclFloat8e4m3);
SAME(LAMPREY_FLOAT8_E5M2, ncclFloat8e5m2);
SAME(LAMPREY_OP_SUM, ncclSum);
SAME(LAMPREY_OP_PRODUCT, ncclProd);
SAME(LAMPREY_OP_MAXIMUM, ncclMax);
SAME(LAMPREY_OP_MINIMUM, ncclMin);
SAME(LAMPREY_OP_AVERAGE, ncclAvg);

/* The staged call that follows each zero-copy one frees its half again. */
static void check_type(struct crew *crew, ncclDataType_t type, ncclRedOp_t op) {
    struct sample samples[] = {job_describe(type, 8300 / number_bytes(type), SAMPLE_ROUNDED),
                               job_describe(type, 131, SAMPLE_SPECIAL)};
    samples[0].output_shift = world.rank % 2;
    samples[1].in_place = world.rank == 0;
    for (size_t i = 0; i < LENGTH(samples); i++) {
        samples[i].op = op;
        sample_create(&samples[i]);
    }
    crew_zero_copy(crew, &samples[0], 0);
    crew_all_reduce(crew, &samples[1], crew->stream);
    crew_finish(crew, samples, LENGTH(samples));
}

void scenario_api_every_type(void) {
    for (size_t i = 0; i < LENGTH(crew_algorithms); i++) {
        struct crew crew = crew_open(crew_algorithms[i], NULL, NULL);
        for (int type = LAMPREY_INT8; type <= LAMPREY_FLOAT8_E5M2; type++)
            for (int op = LAMPREY_OP_SUM; op <= LAMPREY_OP_AVERAGE; op++)
                check_type(&crew, type, op);
        crew_close(&crew);
    }
}

/* Each call needs the one before, on another stream or in a graph, and no event joins them. */
static void check_order(struct crew *crew, size_t count) {
    struct sample chain = job_chain(count);
    CUstream other = gpu_new_stream();
    job_delay_if(0, crew->stream);
    job_delay_if(1, other);
    crew_all_reduce(crew, &chain, crew->stream);
    crew_all_reduce(crew, &chain, other);
    gpu_begin_capture(crew->stream);
    crew_all_reduce(crew, &chain, crew->stream);
    CUgraphExec graph = gpu_end_capture(crew->stream);
    MUST(cu.GraphLaunch(graph, crew->stream));
    MUST(cu.GraphLaunch(graph, crew->stream));
    crew_all_reduce(crew, &chain, other);
    MUST(cu.StreamSynchronize(other));
    sample_verify(&chain, 5);
    MUST(cu.StreamSynchronize(crew->stream));
    MUST(cu.GraphExecDestroy(graph));
    MUST(cu.StreamDestroy(other));
    sample_destroy(&chain);
}

void scenario_api_order(void) {
    struct crew crew = crew_open("auto", NULL, NULL);
    check_order(&crew, JOB_SMALL_COUNT);
    crew_close(&crew);

    crew = crew_open("auto", "LAMPREY_DETERMINISTIC", "1");
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT + 2, SAMPLE_ROUNDED);
    DIRECT(direct_all_reduce(&large, crew.team, crew.stream));
    crew.tally.fast++;
    crew_finish(&crew, &large, 1);
    crew_close(&crew);
}

/* The small sum needs the large one's first elements, which are on a stream that is held up. */
static void check_served_call_follows_fallback(struct crew *crew) {
    struct sample chain = job_chain(JOB_LARGE_COUNT);
    struct sample head = chain;
    struct sample tail = chain;
    head.count = JOB_SMALL_COUNT;
    tail.count -= head.count;
    tail.input = tail.output = (float *)chain.output + head.count;
    CUstream other = gpu_new_stream();
    job_delay_if(0, other);
    crew_all_reduce(crew, &chain, other);
    crew_all_reduce(crew, &head, crew->stream);
    crew_all_reduce(crew, &tail, crew->stream);
    MUST(cu.StreamSynchronize(crew->stream));
    sample_verify(&chain, 2);
    MUST(cu.StreamDestroy(other));
    sample_destroy(&chain);
}

static void check_fallback(bool blocking) {
    ncclComm_t comm = world_new_comm(blocking);
    struct crew crew = crew_open("auto", NULL, NULL);
    struct sample large = job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE);
    EXPECT(direct_all_reduce(&large, crew.team, crew.stream), LAMPREY_NOT_SERVED,
           "above its limit");
    crew.tally.not_served++;
    DIRECT(lamprey_team_use_nccl(crew.team, comm));
    crew_all_reduce(&crew, &large, crew.stream);
    crew_finish(&crew, &large, 1);
    check_served_call_follows_fallback(&crew);
    crew_close(&crew);

    /* One rank's objection leaves all on the fallback, with a buffer that works as before. */
    crew = crew_open("auto", "LAMPREY_DISABLE", world.rank == 1 ? "1" : "0");
    struct sample small = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    EXPECT(direct_all_reduce(&small, crew.team, crew.stream), LAMPREY_NOT_SERVED,
           "LAMPREY_DISABLE is set");
    DIRECT(lamprey_team_use_nccl(crew.team, comm));
    crew_zero_copy(&crew, &small, 1);
    crew.tally = (lamprey_info_t){.fallback = 1, .not_served = 1};
    crew_finish(&crew, &small, 1);
    crew_close(&crew);
    const ncclResult_t result = ncclCommDestroy(comm);
    REQUIRE(result == ncclSuccess || result == ncclInProgress, "destroy returned %d", result);
}

void scenario_api_fallback(void) {
    check_fallback(true);
    check_fallback(false);
}

/* One thread drives all ranks, with the last one's device current. */
void scenario_api_one_process(void) {
    enum { RANKS = 3 };
    const lamprey_config_t config = {sizeof config, JOB_MAX_BYTES, JOB_MAX_BYTES, 0};
    const struct sample common = job_describe(ncclBfloat16, 5001, SAMPLE_ROUNDED);
    int devices[RANKS];
    lamprey_team_t teams[RANKS];
    struct crew crews[RANKS];
    struct sample samples[RANKS][2];
    for (int rank = 0; rank < RANKS; rank++)
        devices[rank] = rank % world.gpus;
    setenv("LAMPREY_ALGO", "auto", 1);
    DIRECT(lamprey_team_create_local(&config, devices, RANKS, teams));
    for (int rank = 0; rank < RANKS; rank++) {
        gpu_use(devices[rank]);
        crews[rank] = (struct crew){.team = teams[rank], .stream = gpu_new_stream()};
        for (int call = 0; call < 2; call++) {
            struct sample *sample = &samples[rank][call];
            *sample = common;
            sample->seed += call;
            sample->rank = rank;
            sample->ranks = RANKS;
            sample_create(sample);
        }
    }
    for (int rank = 0; rank < RANKS; rank++)
        crew_all_reduce(&crews[rank], &samples[rank][0], crews[rank].stream);
    for (int rank = 0; rank < RANKS; rank++) {
        gpu_use(devices[rank]);
        crew_zero_copy(&crews[rank], &samples[rank][1], 0);
    }
    for (int rank = 0; rank < RANKS; rank++) {
        gpu_use(devices[rank]);
        crew_finish(&crews[rank], samples[rank], 2);
        crew_close(&crews[rank]);
    }
    gpu_use(0);
}
