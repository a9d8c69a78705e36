/* Zero-copy calls at the edges of their tiles and grids, and the rule for reusing the buffer. */
#include <stdlib.h>

#include "tests/scenarios/crew.h"

void scenario_api_zero_copy_sizes(void) {
    static const size_t counts[] = {1,    3,    7,     127,    129,
                                    4096, 4097, 10007, 131073, JOB_MAX_BYTES / 2};
    for (size_t algorithm = 0; algorithm < LENGTH(crew_algorithms); algorithm++) {
        struct crew crew = crew_open(crew_algorithms[algorithm], NULL, NULL);
        for (size_t i = 0; i < LENGTH(counts); i++) {
            struct sample sample = job_sample(ncclBfloat16, counts[i], SAMPLE_ROUNDED);
            crew_zero_copy(&crew, &sample, (int)i % 2);
            crew_finish(&crew, &sample, 1);
        }
        crew_close(&crew);
    }
}

/*
 * Each half is written again as early as the rule allows, with other data, after a next call of
 * each kind. No rank waits for another on the host.
 */
static void issue_round(struct crew *crew, const struct sample *samples, size_t count,
                        unsigned *random) {
    for (size_t call = 0; call < count; call++) {
        if (rand_r(random) % 3 == 0)
            gpu_delay(crew->stream, (unsigned)rand_r(random) % 200);
        if (call % 6 == 3)
            crew_all_reduce(crew, &samples[call], crew->stream);
        else
            crew_zero_copy(crew, &samples[call], (int)call % 2);
    }
}

static void check_reuse(const char *algorithm) {
    static const size_t bytes[] = {100 << 10, 16, 2052, 16, 64 << 10, 400 << 10, 48};
    struct sample samples[18];
    struct crew crew = crew_open(algorithm, NULL, NULL);
    for (size_t i = 0; i < LENGTH(samples); i++) {
        const ncclDataType_t type = i % 4 == 0 ? ncclInt32 : ncclFloat32;
        samples[i] = job_describe(type, bytes[i % LENGTH(bytes)] / 4, SAMPLE_ROUNDED);
        samples[i].period = 4099;
        sample_create(&samples[i]);
    }
    unsigned random = (unsigned)world.rank;
    gpu_begin_capture(crew.stream);
    issue_round(&crew, samples, LENGTH(samples), &random);
    CUgraphExec graph = gpu_end_capture(crew.stream);

    for (int round = 0; round < 1 + scenario_effort; round++) {
        world_barrier();
        if (round % 2 == 0)
            issue_round(&crew, samples, LENGTH(samples), &random);
        else
            MUST(cu.GraphLaunch(graph, crew.stream));
        MUST(cu.StreamSynchronize(crew.stream));
        for (size_t i = 0; i < LENGTH(samples); i++) {
            sample_verify(&samples[i], 1);
            samples[i].seed++;
            sample_fill(&samples[i]);
        }
    }
    MUST(cu.GraphExecDestroy(graph));
    for (size_t i = 0; i < LENGTH(samples); i++)
        sample_destroy(&samples[i]);
    crew_close(&crew);
}

void scenario_api_zero_copy_reuse(void) {
    for (size_t algorithm = 0; algorithm < LENGTH(crew_algorithms); algorithm++)
        check_reuse(crew_algorithms[algorithm]);
}
