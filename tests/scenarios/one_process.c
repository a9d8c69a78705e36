/* One thread that drives every rank, after ncclCommInitAll. */
#include "tests/scenarios/job.h"
#include "tools/support/overhear.h"

enum { MAX_RANKS = 4 };

static void drive_all_ranks(int ranks) {
    int devices[MAX_RANKS] = {0};
    for (int rank = 0; rank < ranks; rank++)
        devices[rank] = rank % world.gpus;
    ncclComm_t comms[MAX_RANKS];
    CUstream streams[MAX_RANKS];
    struct sample samples[MAX_RANKS];
    job_configure("auto");
    MUST(ncclCommInitAll(comms, ranks, devices));
    const struct sample common = job_describe(ncclFloat16, 5000, SAMPLE_ROUNDED);
    for (int rank = 0; rank < ranks; rank++) {
        gpu_use(devices[rank]);
        streams[rank] = gpu_new_stream();
        samples[rank] = common;
        samples[rank].rank = rank;
        samples[rank].ranks = ranks;
        sample_create(&samples[rank]);
    }
    /* The last rank's device stays current throughout. */
    for (int call = 0; call < 3; call++) {
        MUST(ncclGroupStart());
        for (int rank = 0; rank < ranks; rank++)
            MUST(sample_all_reduce(&samples[rank], comms[rank], streams[rank]));
        MUST(ncclGroupEnd());
    }
    for (int rank = 0; rank < ranks; rank++) {
        gpu_use(devices[rank]);
        job_finish(&(struct job){.stream = streams[rank]}, &samples[rank], 1);
        MUST(cu.StreamDestroy(streams[rank]));
    }

    gpu_use(devices[0]);
    overhear_begin();
    for (int rank = 0; rank < ranks; rank++)
        MUST(ncclCommDestroy(comms[rank]));
    const char *text = overhear_end();
    struct stats stats;
    unsigned reported = 0;
    while ((text = stats_parse(text, &stats)) != NULL) {
        REQUIRE(stats.fast == 3 && stats.delegated == 0, "%s", stats.line);
        reported |= 1U << stats.rank;
    }
    REQUIRE(reported == (1U << ranks) - 1, "not every rank reported");
}

void scenario_one_process(void) {
    for (int ranks = 2; ranks <= MAX_RANKS; ranks++)
        drive_all_ranks(ranks);
}
